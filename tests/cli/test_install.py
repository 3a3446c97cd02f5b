"""Real installs, through the command line."""

from gpu_wizard.base.edits import write_atomically
from gpu_wizard.model.home import Home
from tests import machines


def test_a_dry_run_prints_steps_and_touches_nothing(cli, home, machine_file):
    windows = machine_file(machines.windows(machines.RTX_4090))
    steps = cli("install", "torch", "--dry-run", "--json", "--machine", windows).json["steps"]
    assert (
        str(home.envs / "torch/python.exe")
        in next(x for x in steps if x["id"] == "install:torch")["commands"][0]
    )
    assert {step["state"] for step in steps} == {"pending"}
    assert not home.root.exists()


def test_a_plan_for_another_system_is_not_installed(cli, machine_file):
    answer = cli("install", "torch", "--yes", "--machine", machine_file(machines.mac()))
    assert (answer.status, "osx-arm64" in answer.err) == (2, True)


def test_install_asks_first(cli, no_gpu, home):
    answer = cli("install", "taichi", *no_gpu)
    assert (answer.status, "--yes" in answer.err, home.root.exists()) == (2, True, False)


def test_a_conda_folder_is_never_taken_for_a_home(cli, no_gpu, home):
    (home.envs / "torch").mkdir(parents=True)
    assert cli("install", "torch", "--yes", *no_gpu).status == 2
    assert cli("uninstall", "--yes").status == 0
    assert cli("uninstall", "../envs", "--yes").status == 2
    assert (home.envs / "torch").is_dir()


def test_a_home_from_a_newer_release_is_left_alone(cli, no_gpu, home):
    write_atomically(home.marker, '{"format": 99}')
    assert "newer version of GPU Wizard" in cli("install", "taichi", "--yes", *no_gpu).err


def test_a_picked_folder_that_holds_other_things_gets_a_home_inside_it(tmp_path):
    (tmp_path / "empty").mkdir()
    assert Home.within(str(tmp_path)).root == tmp_path / "gpu-wizard"
    assert Home.within(str(tmp_path / "empty")).root == tmp_path / "empty"
