"""The files that both the wizard and the student edit, and what one environment lends another."""

from unittest.mock import Mock

import psutil
import pytest

from gpu_wizard.base import BadInput, edits, files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments import proofs, settings_edits
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.contents import Contents
from gpu_wizard.environments.relocate import Move
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.jobs import states, upkeep
from gpu_wizard.jobs.move import move
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.spec import Asked
from tests import machines
from tests.common import CATALOG, spec_of, start_job

DESKTOP = machines.linux(machines.RTX_4090)


def merged(folder, ours):
    write_atomically(folder / settings_edits.WANTED / "activate.sh", ours)
    for changed in settings_edits.merge(str(folder / "activate.sh"), str(folder)):
        edits.change(*changed)
    return (folder / "activate.sh").read_bytes()


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        (b"a\nb\nc\nif x\nthen y\nfi", b"a\nB\nc\nif x\nthen y\nfi\n"),
        (b"module load\na\nb\nc\n", b"module load\na\nB\nc\n"),
        (b"a\nb\n", b"a\nB\n"),
        (b"a\nb\nmine\n", b"a\nB\nmine\n"),
        (b"a\r\nb\r\nc\r\n\xd6\xd0\r\n", b"a\nB\nc\n\xd6\xd0\r\n"),
        (b"a\nB\nc\nmine\n", b"a\nB\nc\nmine\n"),  # a kill came between the two writes
        (b"", b"a\nB\nc\n"),
    ],
)
def test_our_lines_change_and_the_students_stay(tmp_path, edited, expected):
    merged(tmp_path, "a\nb\nc\n")
    (tmp_path / "activate.sh").write_bytes(edited)
    assert merged(tmp_path, "a\nB\nc\n") == merged(tmp_path, "a\nB\nc\n") == expected


def test_the_first_releases_script_is_told_from_the_students_lines(tmp_path):
    old = 'export PATH=/h/envs/t/bin"${PATH:+:$PATH}"\nexport CUDA_HOME=/usr/cuda\nPS1="(t) $PS1"\n'
    old += "export B=/h/envs/t/b\n"
    (tmp_path / "activate.sh").write_bytes(old.encode())
    assert list(settings_edits.edited(tmp_path)) == ["activate.sh"]
    assert merged(tmp_path, "new\n") == b"new\nexport CUDA_HOME=/usr/cuda\nexport B=/h/envs/t/b\n"


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        ("[global]\ntimeout = 9", "[global]\ntimeout = 9\n[install]\nconstraint = {}\n"),
        ("[install]\nconstraint = mine.txt\n", "[install]\nconstraint = {} mine.txt\n"),
    ],
)
def test_our_pins_join_pips_other_settings(tmp_path, theirs, expected):
    path, pins = tmp_path / "pip.conf", tmp_path / "constraints.txt"
    path.write_bytes(theirs.encode())
    ((_path, text),) = settings_edits.pip_settings(str(path), str(pins))
    assert text.decode() == expected.format(pins.as_uri())


@pytest.mark.parametrize(
    ("old", "new"), [("/h/e", "/h/e-2"), ("/h/e", "/h/e/in"), ("/h/e 2", "/h/e")]
)
def test_a_path_is_replaced_once_however_often_that_is_tried(old, new):
    move, text = Move(old, new), f"{old}/bin:/h/elsewhere".encode()
    assert move.in_text(move.in_text(text)) == f"{new}/bin:/h/elsewhere".encode()
    padded = f"{old}/lib".encode().ljust(40, b"\0") + b"next"
    assert (
        move.in_binary(move.in_binary(padded)) == f"{new}/lib".encode().ljust(40, b"\0") + b"next"
    )


def test_a_record_cannot_lead_a_removal_out_of_the_environment(tmp_path):
    write_atomically(tmp_path / "thesis.tex", "mine")
    info = tmp_path / "env/lib/python3.12/site-packages/odd-1.dist-info"
    write_atomically(info / "RECORD", f"../../../../thesis.tex,,\n{tmp_path}/thesis.tex,,\n")
    contents = Contents(tmp_path / "env")
    contents.remove(contents.wheels)
    assert (info.exists(), (tmp_path / "thesis.tex").exists()) == (False, True)


def pretend_installed(home, name):
    job = start_job(home, DESKTOP, spec_of([name]))
    made = job.environments[name]
    made.note(members=made.members)
    for path in (made.python, made.activation_script, made.site_packages / name / "__init__.py"):
        write_atomically(path, "")
    return made


def test_a_toolkit_that_comes_or_goes_later_reaches_pytorch(home):
    with home.locked():
        torch = pretend_installed(home, "torch")
        upkeep.renew(home, CATALOG)
        assert "CUDA_HOME" not in torch.activation_script.read_text()
        toolkit = pretend_installed(home, "toolkit")
        upkeep.renew(home, CATALOG)
        for path in (torch.activation_script, torch.site_packages / "gpu_wizard_environment.py"):
            assert "CUDA_HOME" in path.read_text() and "envs/toolkit/bin" in ascii(path.read_text())
        toolkit.receipt_file.unlink()
        upkeep.renew(home, CATALOG)
        assert "envs/toolkit" not in torch.activation_script.read_text()


@pytest.mark.parametrize(
    ("machine", "word"),
    [
        (DESKTOP, "unchecked"),
        (machines.linux(machines.RTX_4090, driver="470.256"), "broken"),
        (machines.linux(machines.RTX_4090, driver="535.1"), "broken"),
        (machines.linux(machines.GTX_1060), "broken"),
        (machines.linux(), "broken"),
    ],
)
def test_a_build_that_this_driver_or_card_cannot_run_is_broken(home, machine, word):
    state = states.state_of(pretend_installed(home, "torch"), machine, CATALOG)
    assert state.word == word and state.reason


def test_a_change_stays_ours_when_the_clock_is_set(home, monkeypatch):
    with home.locked():
        made = pretend_installed(home, "torch")
        files.save(made.lock_file, Lock(made.recipe, ()))
        change.begin(made, [])
    later = psutil.boot_time() + 5
    monkeypatch.setattr(psutil._psplatform, "boot_time", lambda: later)
    assert change.is_ours(change.pending(made))


def test_a_removal_that_was_cut_short_is_not_called_ok(home, monkeypatch):
    with home.locked():
        made = pretend_installed(home, "torch")
    now = proofs.circumstances(made, DESKTOP, CATALOG)
    proofs.record(made, "torch", proofs.Proof(True, now))
    assert states.state_of(made, DESKTOP, CATALOG).word == "ok"
    monkeypatch.setattr(Contents, "delete", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        uninstall(home, "torch")
    assert states.state_of(made, DESKTOP, CATALOG).word != "ok"


def test_a_move_that_was_cut_short_is_finished_by_the_same_command(home, tmp_path):
    with home.locked():
        made = pretend_installed(home, "torch")
    write_atomically(made.prefix / "bin/train", f"#!{made.python} -u\n")
    made.note(place=str(made.prefix))
    new, workspace = Home(tmp_path / "new"), Workspace(home, CATALOG)
    with pytest.raises(KeyboardInterrupt):
        move(workspace, new, Mock(side_effect=KeyboardInterrupt))
    move(workspace, new, Mock())
    assert not home.root.exists()
    assert (new.envs / "torch/bin/train").read_text() == f"#!{new.envs}/torch/bin/python -u\n"


def test_a_refusal_mentions_upgrade_only_if_an_earlier_version_is_to_blame(home):
    def refusal(*words):
        with pytest.raises(BadInput) as raised:
            start_job(home, DESKTOP, spec_of(words)).check_choice()
        return raised.value.problem.remedy

    made = pretend_installed(home, "torch")
    assert refusal("torch==2.1", "python==3.13") == ""
    made.note(asked=Asked(spec_of(["torch==2.1"]).requests))
    assert "--upgrade" in refusal("torch", "python==3.13")


def test_taking_a_change_back_leaves_no_empty_package(home):
    with home.locked():
        made = pretend_installed(home, "torch")
        files.save(made.lock_file, Lock(made.recipe, ()))
        change.begin(made, [])
        for name in ("torch-2.1.dist-info/licenses", "ghost/part"):
            (made.site_packages / name).mkdir(parents=True)
        change.take_back(made)
    assert [path.name for path in made.site_packages.iterdir()] == ["torch"]
