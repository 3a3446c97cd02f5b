"""Real repairs with uv, from a small index whose packages break as real ones do."""

import hashlib
import json
import signal
import subprocess
import sys
import time

import pytest

from gpu_wizard.base import files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments.repairing.record import histories
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.model.environment import required
from gpu_wizard.model.home import Home
from tests.broken import Venv, causes
from tests.installing.test_project import NAME, Paper
from tests.standins import campus, indexes
from tests.term import Term

NEEDS_OLD_WIRE = "import wire\nassert wire.__version__ < '2', 'wire is too new'\n"
SLEEPS_ONCE_REPAIRED = """import os, time, wire
if wire.__version__ == '1.5':
    open(os.environ['SIGN'], 'w')
    time.sleep(20)
"""
MORE = (
    *(
        indexes.wheel("wire", version, more={f"wire/in_{version[0]}/a.py": ""})
        for version in ("1.0", "1.5", "2.0")
    ),
    indexes.wheel("speaker", "1.0", requires=["wire<2"], code=NEEDS_OLD_WIRE),
    indexes.wheel("modern", "1.0", requires=["wire"]),
    indexes.wheel("modern", "2.0", requires=["wire>=2"]),
    indexes.wheel("liar", "1.0", requires=["wire<2"], code="raise RuntimeError('still broken')"),
    indexes.wheel(
        "quiet", "1.0", requires=["numpy"], code="import wire.in_2.a", more={"quiet/a.so": ""}
    ),
    indexes.wheel("stacked", "1.0", requires=["wire", "humanize"], code="import wire, humanize"),
    indexes.wheel("hopeless", "1.0", requires=["tables>9"]),
    indexes.wheel(
        "sleeper",
        "1.0",
        requires=["wire<2"],
        code=SLEEPS_ONCE_REPAIRED,
    ),
    indexes.wheel(
        "addon",
        "1.0",
        requires=["taichi"],
        more={"addon/_C.so": ""},
        code="raise ImportError('addon/_C.so: undefined symbol: _ZN3c105ErrorC2E')",
    ),
)


class Patient:
    def __init__(self, term, folder):
        self.term, self.venv = term, Venv(folder / "venv", folder / "uv")

    def install(self, *packages):
        self.venv.pip(
            "install", "--no-deps", "--default-index", f"{self.term.index.url}/simple", *packages
        )
        return self

    def doctor(self, *flags, **variables):
        return self.term.run("doctor", "--json", "--python", self.venv.python, *flags, **variables)

    def versions(self):
        return dict(line.split("==") for line in self.venv.pip("freeze").split())

    def state(self):
        """Every file's content, and every folder."""
        paths = (
            path
            for path in self.venv.python.parent.parent.rglob("*")
            if "__pycache__" not in path.parts
        )
        return {
            path: path.is_file() and hashlib.sha256(path.read_bytes()).digest() for path in paths
        }


@pytest.fixture
def ward(serve):
    return serve(campus.files(*MORE))


@pytest.fixture
def patient(ward, home, tmp_path):
    return Patient(Term(home, ward, tmp_path), tmp_path)


def test_every_fault_is_repaired_at_once_with_the_fewest_changes(patient):
    patient.install(
        "taichi==1.7.2",
        "numpy==2.2.6",
        "plugin==1.4",
        "speaker",
        "wire==2.0",
        "modern==2.0",
        "leaning",
        "humanize==1.0",
    )
    before, versions = patient.state(), patient.versions()
    fixed = patient.doctor("--fix", "--yes")
    assert (fixed.status, fixed.json["fixed"]) == (
        0,
        ["dependency-mismatch", "framework-too-old-for-code", "package-missing"],
    ), fixed.err
    assert patient.versions() == versions | {
        "wire": "1.5",
        "modern": "1.0",
        "plugin": "1.2",
        "helper": "1.0",
    }
    assert "wire 2.0 → 1.5" in fixed.err

    assert patient.term.run("uninstall").status == 2  # it would lose the saved files, and must ask
    assert patient.term.must("doctor", "--restore", "--yes") == {"restored": True}
    assert patient.state() == before


@pytest.mark.parametrize(
    "others",
    [["liar"], pytest.param(["speaker", "quiet", "numpy"], marks=pytest.mark.long)],
    ids=["no cure", "breaks another"],
)
def test_a_repair_that_fails_its_proof_leaves_everything_as_it_was(patient, others):
    before = patient.install("wire==2.0", *others).state()
    fixed = patient.doctor("--fix", "--yes")
    assert (fixed.status, fixed.json["fixed"]) == (1, [])
    assert "[Done] Apply the package changes" in fixed.err and "put back as it was" in fixed.err
    assert patient.state() == before
    assert patient.doctor("--restore", "--yes").status == 2  # nothing to restore


@pytest.mark.long
def test_a_failed_second_repair_keeps_the_first_and_its_record(patient):
    before = patient.install("leaning").state()
    assert patient.doctor("--fix", "--yes").status == 0
    between = patient.install("wire==2.0", "liar").state()
    assert patient.doctor("--fix", "--yes").status == 1 and patient.state() == between
    patient.venv.pip("uninstall", "wire", "liar")
    assert patient.doctor("--restore", "--yes").status == 0 and patient.state() == before


@pytest.mark.long
def test_what_has_no_repair_is_said_and_does_not_stop_the_rest(patient):
    patient.install(
        "taichi==1.7.2", "numpy", "addon", "hopeless", "tables==1.0", "speaker", "wire==2.0"
    )
    fixed = patient.doctor("--fix", "--yes")
    assert patient.versions()["wire"] == "1.5"
    assert causes(fixed) == ["extension-mismatch", "dependency-mismatch"]
    assert not fixed.json["findings"][0]["fixable"]
    assert any("No repair was found for tables" in text for text in fixed.json["notices"])


@pytest.fixture
def interrupted(patient, tmp_path, monkeypatch):
    """Sends a signal once the packages have changed. Returns the state before the repair."""

    def stop(number):
        before = patient.install("wire==2.0", "sleeper").state()
        monkeypatch.setenv("SIGN", str(tmp_path / "sign"))
        flags = ("--fix", "--yes", "--python", patient.venv.python, *patient.term.options())
        argv = [sys.executable, "-m", "gpu_wizard", "doctor", *map(str, flags)]
        with subprocess.Popen(argv) as wizard:
            while not (tmp_path / "sign").exists() and wizard.poll() is None:
                time.sleep(0.1)
            assert patient.versions()["wire"] == "1.5"
            (patient.venv.site / "wire/.tmpAb12Cd").touch()  # as uv leaves one when it is stopped
            wizard.send_signal(number)
        return before

    return stop


@pytest.mark.long
def test_closing_the_terminal_takes_the_repair_back(patient, interrupted):
    assert interrupted(signal.SIGHUP) == patient.state()


@pytest.mark.long
def test_a_repair_that_is_killed_is_taken_back_at_the_next_start(patient, interrupted):
    before = interrupted(signal.SIGKILL)
    assert "restored to how it was" in patient.term.run("list").err
    assert patient.state() == before


@pytest.mark.long
def test_what_the_student_installed_after_a_kill_stays(patient, interrupted):
    interrupted(signal.SIGKILL)
    theirs = patient.install("wire==1.0").state()
    assert "It has changed since" in patient.term.run("list").err
    assert patient.state() == theirs


@pytest.mark.long
def test_a_new_environment_in_the_same_folder_is_not_restored(patient, tmp_path):
    assert patient.install("wire==2.0", "speaker").doctor("--fix", "--yes").status == 0
    files.remove(tmp_path / "venv")
    patient = Patient(patient.term, tmp_path).install("wire==1.0")
    assert patient.doctor("--restore", "--yes").status == 2
    assert patient.versions() == {"wire": "1.0"}


@pytest.mark.long
def test_the_students_own_fork_is_not_replaced_by_its_namesake(patient, tmp_path):
    write_atomically(tmp_path / "fork/wire.egg-info/PKG-INFO", "Name: wire\nVersion: 2.0")
    write_atomically(tmp_path / "fork/wire.py", "__version__ = '2.0'")
    write_atomically(patient.venv.site / "easy-install.pth", str(tmp_path / "fork"))
    before = patient.install("speaker").state()
    (finding,) = patient.doctor("--fix", "--yes").json["findings"]
    assert not finding["fixable"] and patient.state() == before


@pytest.mark.long
def test_the_first_releases_record_is_found_without_its_python_being_named(patient):
    before = patient.install("wire==2.0", "speaker").state()
    assert patient.doctor("--fix", "--yes").status == 0
    (history,) = histories(patient.term.home)
    record = json.loads((history.folder / "record.json").read_text())
    del record["python"], record["birth"]
    (history.folder / "record.json").write_text(json.dumps(record))
    assert (
        patient.term.must("doctor", "--restore", "--yes")["restored"] and patient.state() == before
    )


@pytest.mark.long
def test_one_of_ours_is_repaired_like_any_change_and_its_report_follows(term, ward, tmp_path):
    (tmp_path / "course.toml").write_text('name = "Graphics"\nframework = "taichi"')
    term.install("--profile", tmp_path / "course.toml")
    term.index, python = ward, ("--python", term.python())
    term.pip("install", "--no-deps", "speaker", "wire==2.0")
    assert term.must("doctor", "--fix", "--yes", *python)["fixed"] == ["dependency-mismatch"]
    assert term.versions()["wire"] == "1.5" and term.listed()["state"] == "ok"
    ready = term.must("report")
    assert (ready["course"], ready["verdict"]["state"]) == ("Graphics", "cpu")
    assert [step["title"] for step in ready["steps"]].count("Test Taichi") == 1

    term.must("undo", "taichi", "--yes")
    assert term.versions()["wire"] == "2.0"
    term.pip("install", "--no-deps", "liar")
    assert term.run("doctor", "--fix", "--yes", *python).status == 1
    assert term.versions()["wire"] == "2.0"
    assert term.listed()["reason"] == "Some of its packages do not load."  # as before the repair

    assert term.must("report")["verdict"]["cause"] == "dependency-mismatch"
    term.pip("uninstall", "--yes", "liar", "speaker")
    assert term.listed()["state"] == "ok"
    files.remove(term.site() / "numpy/__init__.py")
    verdict = term.must("report")["verdict"]
    assert (verdict["state"], verdict["cause"]) == ("not-ready", "broken-framework")


@pytest.mark.long
def test_a_project_is_repaired_within_its_pins_and_tested_again(new_term, ward, tmp_path):
    new_term.index = ward
    paper = Paper(new_term, tmp_path / "paper")
    paper.require("stacked", "wire==1.0")
    paper.write({"train.py": "import taichi, stacked, wire"})
    paper.set_up()
    before, fix = paper.versions(), ("doctor", "--fix", "--yes", "--python", new_term.python(NAME))

    new_term.pip("uninstall", "--yes", "wire", name=NAME)
    new_term.pip("install", "--no-deps", "modern==2.0", name=NAME)  # which needs a newer wire
    fixed = new_term.run(*fix)
    assert fixed.status == 0 and "wire==1.0 will be installed." in fixed.err, fixed.err
    assert (paper.versions(), paper.state()) == (before | {"modern": "1.0"}, "ok")


@pytest.mark.long
def test_a_lost_package_comes_back_in_its_locked_version(new_term, ward, serve):
    new_term.index = ward
    new_term.install("taichi", "--with", "stacked")
    before = new_term.versions()
    new_term.index = serve(campus.files(*MORE, indexes.wheel("wire", "3.0")))
    new_term.pip("uninstall", "--yes", "wire")
    new_term.must("doctor", "--fix", "--yes", "--python", new_term.python())
    assert new_term.versions() == before


def test_a_failed_check_shows_until_it_is_fixed(term, ward):
    term.index, python = ward, ("--python", term.python())
    term.pip("install", "--no-deps", "speaker", "wire==2.0")
    checked = term.run("doctor", *python)
    assert (checked.status, term.listed()["state"]) == (1, "broken")
    assert "In a terminal" not in checked.out  # ours are started from a terminal of their own
    term.must("doctor", "--fix", "--yes", *python)
    assert term.listed()["state"] == "ok"


@pytest.mark.long
@pytest.mark.parametrize("has_moved", [False, True])
def test_the_repairs_of_one_of_ours_can_be_forgotten(term, ward, tmp_path, has_moved):
    term.index, home = ward, term.home
    assert Patient(term, tmp_path).install("leaning").doctor("--fix", "--yes").status == 0
    others = [history.folder.name for history in histories(home)]
    term.pip("install", "--no-deps", "leaning", "speaker", "wire==2.0")
    term.must("doctor", "--fix", "--yes", "--python", term.python())
    assert len(histories(home)) == 2
    if has_moved:
        home = Home(home.root.rename(tmp_path / "moved"))
        required(home, "taichi").note(place=str(home.envs / "taichi"))
    uninstall(home, "taichi")
    assert [history.folder.name for history in histories(home)] == others
