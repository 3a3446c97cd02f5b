import re

import pytest

from tests import machines
from tests.conftest import run_command
from tests.script.test_script import AWKWARD, assert_passes_shellcheck, bash, on_linux


@on_linux
@pytest.mark.long
def test_a_script_run_twice_gives_an_environment_that_verifies(tmp_path, user_folder, no_gpu):
    home, script = tmp_path / AWKWARD, tmp_path / "install.sh"
    answer = run_command("script", "taichi", "--home", home, "-o", script, "--json", *no_gpu)
    assert answer.status == 0, answer.err
    assert answer.json["script"] == script.read_text("utf-8")
    assert not home.exists()
    assert_passes_shellcheck(answer.json["script"])

    first = bash(script)
    assert first.returncode == 0, first.stderr
    prefix = home / "envs/taichi"
    (prefix / "homework.txt").touch()
    second = bash(script)
    assert second.returncode == 0, second.stderr
    assert ".whl" in first.stdout and ".whl" not in second.stdout
    assert list(user_folder.iterdir()) == []

    verified = run_command("verify", "--python", prefix / "bin/python", *no_gpu)
    assert verified.status == 0, verified.err
    activated = bash("-c", '. "$1" && command -v python', "-", prefix / "activate.sh")
    assert activated.stdout == f"{prefix}/bin/python\n"
    assert run_command("uninstall", "--yes", "--home", home).status == 0
    assert [each.name for each in prefix.iterdir()] == ["homework.txt"]

    wrong = re.sub(r"(?m)^(fetch micromamba \S+ )\w{8}", r"\g<1>00000000", answer.json["script"])
    script.write_text(wrong, "utf-8")
    stopped = bash(script, tmp_path / "another")
    assert stopped.returncode == 1 and "does not have the SHA-256" in stopped.stderr
    assert "==>" not in stopped.stdout


@on_linux
def test_a_script_for_another_machine_holds_nothing_of_this_one(machine_file, tmp_path):
    machine = machine_file(machines.linux(machines.RTX_4090, driver=None))
    answer = run_command("script", "tensorflow", "--machine", machine)
    assert answer.status == 0, answer.err
    assert_passes_shellcheck(answer.out)
    assert 'home="$HOME"/gpu-wizard' in answer.out and "! has_driver " in answer.out
    assert " link_all " in answer.out
    assert "/the home" not in answer.out and str(tmp_path) not in answer.out


def test_windows_gets_powershell(machine_file):
    answer = run_command("script", "taichi", "--machine", machine_file(machines.windows()))
    assert answer.status == 0, answer.err
    assert "Wizard-Run (Wizard-Path 'envs/taichi/python.exe')" in answer.out
    assert "('PATH+=' + (Wizard-Path 'envs/taichi/Library/bin'))" in answer.out
