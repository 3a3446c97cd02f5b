import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gpu_wizard.environments import fetch
from tests.conftest import run_command


def output_of(*argv):
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout.strip()


def test_pytorch_from_a_bare_home_to_uninstall(cli, no_gpu, home, user_folder):
    first = cli("install", "torch", "--yes", "--json", *no_gpu)
    assert first.status == 0, first.err
    assert first.json["downloaded_bytes"] > 1e8
    assert "on the CPU, not on a GPU" in first.err
    assert list(user_folder.iterdir()) == []
    python = Path(first.json["environments"]["torch"]["python"])
    assert output_of(python, "-c", "import torchvision, torchaudio, pip; print('ok')") == "ok"

    built = python.lstat().st_ctime_ns
    second = cli("install", "torch", "--yes", "--json", *no_gpu)
    assert (second.status, second.json["downloaded_bytes"]) == (0, 0)
    assert [step["id"] for step in second.json["steps"] if step["seconds"]] == ["verify:torch"]
    assert python.lstat().st_ctime_ns == built

    assert cli("uninstall", "--yes").status == 0
    assert not home.root.exists()


@pytest.mark.long
def test_an_environment_is_pinned_and_works_with_or_without_activation(
    cli, no_gpu, stocked, home, user_folder
):
    answer = cli("install", "taichi", "--yes", "--json", "--jupyter", *no_gpu)
    python, script = answer.json["environments"]["taichi"].values()

    downgrade = subprocess.run(
        [python, "-m", "pip", "install", "taichi==1.7.2"], capture_output=True, text=True
    )
    assert downgrade.returncode and "constraint" in downgrade.stdout + downgrade.stderr
    assert "taichi==1.7.4" in output_of(python, "-m", "pip", "freeze").split()
    assert output_of("bash", "-c", '. "$1"; command -v python', "_", script) == python

    shadow = user_folder / ".local/lib/python3.12/site-packages"
    shadow.mkdir(parents=True)
    (shadow / "taichi.py").write_text("raise SystemExit('the wrong taichi')")
    assert cli("verify", *no_gpu).status == 0

    kernel = user_folder / ".local/share/jupyter/kernels/gpu-wizard-taichi/kernel.json"
    assert json.loads(kernel.read_text())["argv"][0] == python
    assert output_of(python, "-m", "ipykernel_launcher", "--version")

    homework = [home.root / "notes.txt", home.envs / "taichi/homework.py"]
    for path in homework:
        path.write_text("mine")
    assert cli("uninstall", "--json").json["kept"] == [str(homework[1])]
    assert {path for path in home.root.rglob("*") if path.is_file()} == {*homework, home.marker}
    assert not kernel.parent.exists()


@pytest.mark.long
def test_another_version_replaces_the_build_and_keeps_the_students_packages(
    cli, no_gpu, stocked, home
):
    assert cli("install", "taichi", "--yes", *no_gpu).status == 0
    theirs = home.envs / "taichi/lib/python3.12/site-packages/theirs.py"
    theirs.touch()
    answer = cli("install", "taichi==1.7.2", "--yes", "--json", *no_gpu)
    assert answer.json["verification"]["frameworks"]["taichi"]["version"] == "1.7.2"
    assert theirs.exists()


@pytest.mark.long
@pytest.mark.long
def test_the_clean_up_is_offered_after_a_large_download_only(cli, no_gpu):
    assert "gpu-wizard clean" in cli("install", "taichi", "--yes", *no_gpu).out
    assert "gpu-wizard clean" not in cli("install", "taichi", "--yes", *no_gpu).out


def test_a_failed_step_is_retried_alone(cli, no_gpu, stocked, home):
    (home.envs / "taichi").mkdir(parents=True)
    (home.envs / "taichi/thesis.txt").write_text("mine")
    failed = cli("install", "taichi", "--yes", "--json", *no_gpu)
    assert (failed.status, failed.states["create:taichi"]) == (1, "failed")
    assert cli("status", "--json").states == failed.states

    (home.envs / "taichi").rename(home.root / "moved")
    retried = cli("retry", "create:taichi", "--json")
    assert (retried.status, set(retried.states.values())) == (0, {"done"})
    assert "Find the files" not in retried.err


@pytest.mark.long
def test_ctrl_c_cancels_and_retry_continues(cli, no_gpu, stocked, home):
    argv = [
        sys.executable,
        "-m",
        "gpu_wizard",
        "install",
        "taichi",
        "-y",
        "--home",
        home.root,
        *no_gpu,
    ]
    with subprocess.Popen(
        argv, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as running:
        next(line for line in running.stderr if line.startswith("[Done] Find"))
        running.send_signal(signal.SIGINT)
        running.stderr.read()
    assert running.returncode == 130
    assert cli("status", "--json").states["verify:taichi"] == "pending"
    assert cli("retry").status == 0


def test_too_little_space_stops_the_download_before_it_starts(home, no_gpu, monkeypatch, capsys):
    from gpu_wizard.cli import main

    monkeypatch.setattr(fetch.files, "free_bytes", lambda _path: 10**8)
    assert main(["install", "taichi", "-y", "--home", str(home.root), *map(str, no_gpu)], None) == 1
    assert "only 100 MB is free" in capsys.readouterr().err
    assert not home.files.exists()


@pytest.mark.long
def test_a_home_with_an_apostrophe(tmp_path, no_gpu, stocked, home):
    root = home.root.rename(tmp_path / "O'Brien")
    answer = run_command("install", "taichi", "--yes", "--home", root, *no_gpu)
    assert answer.status == 0, answer.err
    code = "import sysconfig; print(sysconfig.get_config_var('LIBDIR'))"
    printed = subprocess.check_output([root / "envs/taichi/bin/python", "-c", code], text=True)
    assert printed.strip() == str(root / "envs/taichi/lib")
    root.rename(home.root)
