"""A second install changes only what was asked, happens whole or not at all, and can be undone."""

import os
import shutil
import signal
import subprocess
import sys
import uuid

import pytest

from gpu_wizard.base.edits import write_atomically
from tests.standins import campus, indexes
from tests.term import activated, append, micromamba, output_of


@pytest.mark.long
def test_installing_again_keeps_extras_versions_and_edits(new_term, tmp_path):
    term, profile = new_term, tmp_path / "course.toml"
    profile.write_text('frameworks = ["taichi==1.7.2"]\npackages = ["tables==1.0"]')
    term.install("--profile", profile)
    term.pip("install", "numpy==2.2.6")
    term.pip("config", "--site", "set", "global.timeout", "99")
    append(term.prefix() / "activate.sh", "export COURSE=cs101")
    append(term.prefix() / "constraints.txt", "humanize<2")
    before = term.versions()

    again = term.install("taichi")
    assert (again["changed"], again["changes"], term.versions()) == (False, [], before)

    upgraded = term.install("taichi", "--upgrade")
    assert term.versions() == before | {"taichi": "1.7.4", "tables": "2.0", "helper": "1.0"}
    assert {change["package"] for change in upgraded["changes"]} == {"taichi", "tables", "helper"}
    assert "taichi 1.7.2 → 1.7.4" in " ".join(upgraded["notices"])
    assert activated(term, "echo $COURSE") == "cs101"
    assert term.pip("config", "--site", "get", "global.timeout") == "99"
    pins = (term.prefix() / "constraints.txt").read_text().split()
    assert "humanize<2" in pins and "taichi==1.7.4" in pins and "taichi==1.7.2" not in pins


@pytest.mark.long
def test_python_stays_and_a_change_of_it_carries_the_students_packages(term, tmp_path):
    ((name, content),) = indexes.wheel("tables", "9.0", code="MINE = 1").items()
    (tmp_path / name).write_bytes(content)
    term.pip("install", "humanize==1.0", "compiled==1.0", "only312", tmp_path / name)
    (term.site() / "mine.py").write_text("ANSWER = 42")
    before = term.versions()

    answer = term.install("taichi", "--python", "3.11")
    after = term.versions()
    assert {name for name in before if before[name] != after.get(name)} == {"python", "only312"}
    assert any("only312 1.0 could not be kept" in notice for notice in answer["notices"])
    assert term.code("import mine, tables, compiled; print(mine.ANSWER, tables.MINE)") == "42 1"
    assert activated(term, "humanize") == "humanize 1.0"
    assert not (term.prefix() / "lib/python3.12").exists()
    assert not term.install("taichi")["changed"]

    term.pip("install", "leaning", "compiled==2.0")
    term.must("clean", "--keep-undo")
    undone = term.must("undo", "taichi", "--yes", "--proxy", "http://127.0.0.1:9")
    assert term.versions() == before | {"leaning": "1.0"}
    assert any("compiled 2.0 could not be kept" in notice for notice in undone["notices"])
    assert term.code("import mine; print(mine.ANSWER)") == "42"
    assert term.listed()["state"] == "ok"
    assert term.run("undo", "taichi", "--yes").status == 2


def test_packages_that_lean_on_the_framework_follow_it_or_are_named(term):
    term.pip("install", "plugin", "picky", "leaning")
    answer = term.install("taichi==1.7.2")
    wanted = {"plugin": "1.2", "picky": "1.0", "leaning": "1.0", "helper": "1.0"}
    assert term.versions().items() >= wanted.items()
    warnings = [notice for notice in answer["notices"] if "may not work" in notice]
    assert len(warnings) == 1 and "picky 1.0" in warnings[0] and "taichi==1.7.4" in warnings[0]


@pytest.mark.long
def test_a_conda_package_of_the_students_comes_along(term, tmp_path):
    options = ["--yes", "--channel", "conda-forge", "--root-prefix", tmp_path / "mamba"]
    conda = micromamba(term)
    output_of(conda, "install", *options, "--prefix", term.prefix(), "six", "markupsafe")
    term.install("taichi", "--python", "3.11")
    assert term.code("import six, markupsafe._speedups; print('ok')") == "ok"
    refusal = subprocess.run(
        [conda, "install", *options, "--prefix", term.prefix(), "python=3.12"],
        capture_output=True,
    )
    assert refusal.returncode
    found = term.must("explain", stdin=refusal.stdout + refusal.stderr)["findings"]
    assert found[0]["cause"] == "pinned-version"


def test_a_failed_proof_brings_the_working_state_back(term):
    term.pip("install", "humanize")
    before = term.versions()
    failed = term.run("install", f"taichi=={campus.FAILING}", "--yes", "--json")
    assert (failed.status, failed.states["verify:taichi"]) == (1, "failed")
    assert "restored to how it was" in failed.err
    assert (term.versions(), term.listed()["state"]) == (before, "ok")
    assert not (term.site() / "taichi/only_in_3").exists()
    assert term.run("retry", "verify:taichi", "--json").states["verify:taichi"] == "failed"
    assert not term.install("taichi")["changed"]  # the version that failed is not remembered


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_change_is_taken_back_and_what_the_student_did_since_stays(term, stop):
    before, site = term.versions(), term.site()
    argv = [sys.executable, "-m", "gpu_wizard", *term.options(), "install", "taichi==1.7.2"]
    argv += ["--python", "3.11", "--yes"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, start_new_session=True, **quiet) as running:
        while running.poll() is None and not (term.prefix() / "lib/python3.11").exists():
            pass
        os.killpg(running.pid, stop)
    assert running.returncode in (130, -signal.SIGKILL)
    write_atomically(term.prefix() / "bin/train.sh", "mine")
    if stop == signal.SIGKILL:
        (term.prefix() / f"symtest_{uuid.uuid4()}").touch()  # as a killed rattler can leave
        term.must("status")
    assert (term.versions(), term.site()) == (before, site)
    assert term.must("uninstall", "taichi")["kept"] == [str(term.prefix() / "bin/train.sh")]


def test_with_adds_a_package_and_touches_nothing_else(term):
    term.pip("install", "numpy==2.2.6")
    term.must("clean")
    file = term.site() / "taichi/__init__.py"
    built, before = file.stat().st_ino, term.versions()
    answer = term.install("--name", "taichi", "--with", "tables")
    assert answer["downloaded_bytes"] < 2000
    assert (term.versions(), file.stat().st_ino) == (before | {"tables": "2.0"}, built)

    refused = term.run("install", "taichi==1.7.4", "--with", "plugin==1.2", "--yes")
    assert refused.status == 1 and "second environment" in refused.err
    assert "Will be removed from “taichi”: tables 2.0." in term.run("undo", "taichi").err
    term.must("undo", "taichi", "--yes")
    assert term.versions() == before


def test_undo_keeps_the_files_and_edits_made_since(term):
    site, script = term.site(), term.prefix() / "activate.sh"
    append(site / "taichi/only_in_4/1.py", "BEFORE = 1")
    changed = term.install("taichi==1.7.2")
    assert "Some files you had edited" in " ".join(changed["notices"])
    assert term.listed()["snapshot_bytes"] > 0

    append(site / "taichi/only_in_2/2.py", "AFTER = 1")
    write_atomically(site / "numpy/__init__.py", (site / "numpy/__init__.py").read_text() + "X = 7")
    write_atomically(site / "taichi/only_in_4/3.py", "IN_THE_WAY = 1")
    write_atomically(term.prefix() / "results/loss.csv", "0.1")
    write_atomically(script, script.read_text() + "export COURSE=cs102\n")
    term.must("undo", "taichi", "--yes")

    assert term.code("import numpy, taichi.only_in_4; print(numpy.X)") == "7"
    assert "BEFORE" in (site / "taichi/only_in_4/1.py").read_text()
    assert (term.prefix() / "results/loss.csv").read_text() == "0.1"
    assert activated(term, "echo $COURSE") == "cs102"
    assert "taichi==1.7.4" in (term.prefix() / "constraints.txt").read_text()
    kept = {"1.py": "N = 1\nBEFORE = 1\n", "2.py": "N = 2\nAFTER = 1\n", "3.py": "IN_THE_WAY = 1"}
    assert term.backups() == kept


@pytest.mark.long
def test_cleaning_frees_the_snapshot(term):
    term.install("taichi", "--python", "3.11")
    listed = term.must("list")
    assert listed["environments"]["taichi"]["snapshot_bytes"] > 5e7
    assert term.must("clean")["freed_bytes"] == listed["cache_bytes"]
    assert (term.listed()["snapshot_bytes"], term.listed()["can_undo"]) == (0, False)


def answered(term, keys, *arguments):
    """In a terminal."""
    keyboard, terminal = os.openpty()
    os.write(keyboard, keys.encode())
    argv = [sys.executable, "-m", "gpu_wizard", *term.options(), *arguments]
    done = subprocess.run(argv, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard), os.close(terminal)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_a_second_course_is_kept_beside_the_first_unless_the_student_says_replace(term):
    term.pip("install", "humanize")
    before = term.versions()
    said = answered(term, "\n\n\n", "install", "taichi==1.7.2")
    assert "Taichi 1.7.4 (cpu) → Taichi 1.7.2 (cpu)" in said and "you added (1)" in said
    assert (term.versions(), term.versions("taichi-1.7.2")["taichi"]) == (before, "1.7.2")

    answered(term, "2\n\n", "install", "taichi==1.7.2")
    assert term.versions().items() >= {"taichi": "1.7.2", "humanize": "2.0"}.items()


@pytest.mark.long
def test_a_retry_installs_what_was_agreed_though_the_catalog_has_moved_on(new_term, tmp_path):
    term, catalog = new_term, tmp_path / "catalog.toml"
    release = '[[taichi]]\nversion = "{}"\npython = "3.10-3.13"\n'
    release += 'builds = [{{ variant = "cpu", on = ["linux-64"] }}]\n'
    catalog.write_text("format = 1\n" + release.format("1.7.2"))
    write_atomically(term.prefix() / "in the way", "")
    assert term.run("install", "taichi", "--yes", "--catalog", catalog).status == 1
    (term.prefix() / "in the way").unlink()
    catalog.write_text("format = 1\n" + release.format("1.7.4") + release.format("1.7.2"))
    term.must("retry", "--catalog", catalog)
    assert term.versions()["taichi"] == "1.7.2"


@pytest.mark.long
def test_a_package_without_a_wheel_is_built_unless_that_needs_a_compiler(term):
    term.install("taichi", "--with", "settings")
    assert "oldstyle==1.0" in term.pip("freeze").split()
    refused = term.run("install", "taichi", "--with", "nothing-of-this-name", "--yes")
    assert refused.status == 1 and "nothing-of-this-name was not found" in refused.err


@pytest.mark.long
def test_the_students_own_builds_and_versions_stay_theirs(term, tmp_path):
    def build(name, code):
        ((file, content),) = indexes.wheel(name, "1.0", code=code).items()
        write_atomically(tmp_path / code / file, content)
        term.pip("install", "--force-reinstall", tmp_path / code / file)

    build("helper", "X=1")  # in place of the same version from the index
    term.pip("install", "numpy==2.2.6", "humanize", "compiled")
    append(term.prefix() / "bin/humanize", "# mine")
    write_atomically(term.site() / "~elper-1.0.dist-info/RECORD", "")  # a killed pip leaves this
    term.install("taichi", "--python", "3.11")
    assert term.code("import helper; print(helper.X)") == "1"
    assert '"numpy==2.2.6"' in term.must("export", "taichi")["profile"]

    build("helper", "X=2")
    term.pip("uninstall", "--yes", "compiled")
    term.must("undo", "taichi", "--yes")
    assert (
        term.code("import helper, importlib.util as u; print(helper.X, u.find_spec('compiled'))")
        == "2 None"
    )
    assert term.run("retry").status == 2
    term.must("uninstall", "taichi")
    assert "# mine" in term.backups()["humanize"]


@pytest.mark.long
def test_upgrade_moves_an_extra_that_had_no_version_and_can_be_undone(term):
    page = term.index.files["/simple/tables/"]
    term.index.files["/simple/tables/"] = page.rpartition(b"<a")[0]
    term.install("taichi", "--with", "tables")
    term.index.files["/simple/tables/"] = page
    assert term.install("taichi", "--upgrade")["changes"][0]["after"] == "2.0"
    term.must("undo", "taichi", "--yes")
    assert (term.install("taichi")["changed"], term.versions()["tables"]) == (False, "1.0")

    term.install("taichi", "--with", "humanize")
    shutil.rmtree(term.prefix())
    assert term.run("install", f"taichi=={campus.FAILING}", "--yes").status == 1
    assert not term.listed()["can_undo"]  # that snapshot was of the deleted one
    term.run("install", "taichi", "--with", "humanize", "--yes")
    assert "humanize" in term.versions()  # there was no working state to go back to
