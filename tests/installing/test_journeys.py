"""What a student does in a term, in the real window: by mouse, and by keyboard alone."""

import json
import os
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QFileDialog

from gpu_wizard.model import settings
from gpu_wizard.model.home import Home
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.standins import campus

by_hand_or_keys = pytest.mark.parametrize("keyboard", [False, True], ids=["mouse", "keyboard"])

NO_CARD = machines.linux()
WITH_CARD = machines.linux(machines.RTX_4090, admin=False)


@pytest.fixture
def opens(student, index):
    def open_window(machine=NO_CARD, **options):
        return student(machine, sources=(f"pypi={index.url}/simple",), **options)

    return open_window


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A terminal that runs its command unseen, and a VS Code that notes what it was to open."""
    folder = tmp_path / "tools"
    folder.mkdir()
    for name, text in (("ptyxis", 'shift; "$@" </dev/null'), ("code", 'cp "$1" "$HOME/opened"')):
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def finish(person, heading="Taichi is running on the CPU"):
    person.settle_on(person.wizard.verify)
    assert person.page.heading.text() == heading
    person.click("Done")
    person.wait(lambda: person.window.place is Place.ENVIRONMENTS)
    return states(person)


def states(person):
    return {name: row.about.state.word for name, row in person.environments().items()}


def add(person, packages):
    person.from_menu("taichi", "Add packages…")
    person.type(person.dialog.names, packages)
    person.click("Add packages")


@by_hand_or_keys
def test_a_first_install(opens, new_term, keyboard):
    person = opens(keyboard=keyboard)
    assert person.page is person.wizard.detect
    person.next()
    person.pick("taichi")
    person.type(person.page.name, "物理 课")
    assert "cannot be used as" in person.text and not person.page.onward.isEnabled()
    person.type(person.page.name, "物理课")
    person.next()
    assert finish(person) == {"物理课": "ok"}
    assert new_term.versions("物理课")["taichi"] == "1.7.4"
    assert opens().window.place is Place.ENVIRONMENTS


@by_hand_or_keys
def test_a_second_course_beside_the_first(opens, term, keyboard):
    person = opens(keyboard=keyboard)
    person.click("New environment")
    person.settle_on(person.wizard.choose)
    person.pick("taichi")
    assert "Already downloaded" in person.text
    person.select(person.page.advice.versions["taichi"], "1.7.2")
    person.next()
    assert finish(person) == {"taichi": "ok", "taichi-2": "ok"}
    assert [term.versions(name)["taichi"] for name in ("taichi", "taichi-2")] == ["1.7.4", "1.7.2"]


@by_hand_or_keys
def test_adding_a_package(opens, term, keyboard):
    person = opens(keyboard=keyboard)
    add(person, "../etc")
    assert "is not a package" in person.text
    person.type(person.dialog.names, "pip install humanize==1.0, tables")
    person.click("Add packages")
    assert finish(person) == {"taichi": "ok"}
    assert "2 added packages" in person.text
    assert term.versions().items() >= {"humanize": "1.0", "tables": "2.0"}.items()


@by_hand_or_keys
def test_a_change_of_version_and_its_undo(opens, term, keyboard):
    person = opens(keyboard=keyboard)
    person.from_menu("taichi", "Change version…")
    person.settle_on(person.wizard.choose)
    person.select(person.page.advice.versions["taichi"], "1.7.2")
    person.next()
    assert finish(person) == {"taichi": "ok"} and "Taichi 1.7.2" in person.text

    person.from_menu("taichi", "Undo the last change…")
    assert person.dialog and "1.7.2 → 1.7.4" in person.text
    person.click("Undo the change")
    person.click("Close")
    assert states(person) == {"taichi": "ok"} and "Taichi 1.7.4" in person.text
    assert term.versions()["taichi"] == "1.7.4"


@by_hand_or_keys
def test_a_driver_change_that_makes_an_environment_unusable(opens, new_term, driver, keyboard):
    driver(free_bytes=2**20)
    person = opens(WITH_CARD, keyboard=keyboard)
    person.next()
    person.pick("taichi")
    person.next()
    assert finish(person, "Taichi is running on your H200") == {"taichi": "ok"}
    person.close()

    person = opens(replace(WITH_CARD, driver="575.57"), keyboard=keyboard)
    assert states(person) == {"taichi": "unchecked"} and "driver has changed" in person.text
    person.click("Check")
    assert finish(person, "Taichi is running on your H200") == {"taichi": "ok"}
    person.close()

    person = opens(replace(WITH_CARD, driver=None), keyboard=keyboard)
    assert states(person) == {"taichi": "broken"} and "checked today" not in person.text
    person.click("Repair")
    person.settle_on(person.wizard.choose)
    assert "no working driver" in person.text
    person.next()
    assert finish(person) == {"taichi": "ok"}
    person.close()

    person = opens(WITH_CARD, keyboard=keyboard)
    assert states(person) == {"taichi": "unchecked"} and "could use your GPU" in person.text
    person.click("Use the GPU…")
    person.settle_on(person.wizard.choose)
    person.next()
    assert finish(person, "Taichi is running on your H200") == {"taichi": "ok"}


def test_a_package_that_does_not_exist_leaves_a_way_out_and_no_trace(opens, term):
    person = opens()
    add(person, "absent")
    person.settle_on(person.wizard.download)
    assert "absent was not found" in person.text
    person.click("Back")
    person.click("Edit…")
    person.type(person.dialog.names, "humanize==99")
    person.click("Use these packages")
    person.next()
    person.settle_on(person.wizard.download)
    assert "humanize==99 was not found" in person.text
    person.click("Cancel")
    person.click("Stop")
    person.wait(lambda: person.window.place)
    assert states(person) == {"taichi": "ok"} and "not finished" not in person.text


def test_a_course_that_would_replace_is_asked_about_and_a_failure_is_taken_back(
    opens, term, tmp_path, monkeypatch
):
    course = tmp_path / "course.toml"
    course.write_text(f'frameworks = ["taichi=={campus.FAILING}"]\npackages = ["humanize"]')
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_all: (str(course), ""))
    term.versions()  # which has Python write bytecode of its own
    person = opens()
    person.click("Open a course or pack…")
    person.settle_on(person.wizard.choose)
    assert "Extra packages: humanize" in person.text
    person.next()
    assert person.focus is person.dialog.keep_both
    person.click("Replace")
    person.settle_on(person.wizard.verify)
    assert "restored to how it was" in person.text and "missing or changed" not in person.text
    assert finish(person, "Something is not working yet") == {"taichi": "ok"}
    assert term.versions()["taichi"] == "1.7.4" and "not finished" not in person.text


@pytest.mark.long
def test_repair_puts_missing_files_back_at_the_first_try(opens, term):
    (term.site() / "taichi/__init__.py").unlink()
    person = opens()
    person.from_menu("taichi", "Check again")
    assert finish(person, "Something is not working yet") == {"taichi": "broken"}
    person.click("Repair")
    assert person.dialog and person.text.startswith("Repair “taichi”\nIts last test failed.")
    person.click("Repair")
    assert finish(person) == {"taichi": "ok"}


def test_a_cpu_build_beside_a_usable_card_is_given_as_the_reason(opens, term):
    person = opens(WITH_CARD)
    person.click("Check")
    person.wait(lambda: "does not use the graphics card" in person.text)
    assert "Why not on a GPU?\nThe installed version of Taichi is not made for" in person.text
    assert "gpu-wizard install" not in person.text and person.buttons("Use the GPU…")


def test_a_check_that_finds_damage_offers_only_to_fix_it(opens, term):
    (term.site() / "taichi/__init__.py").unlink()
    person = opens()
    person.from_menu("taichi", "Check again")
    person.wait(lambda: person.buttons("Fix it") and not person.buttons("Retry"))
    assert not person.buttons("Choose a version that works…")
    person.click("Fix it")
    person.click("Repair")
    person.wait(lambda: "is running on the CPU" in person.text)


def test_stop_keeps_its_promise_however_long_the_question_stays_open(opens, term):
    person = opens()
    person.from_menu("taichi", "Change version…")
    person.settle_on(person.wizard.choose)
    person.select(person.page.advice.versions["taichi"], "1.7.2")
    person.next()
    person.wait(lambda: person.page is person.wizard.install)
    person.click("Cancel")
    person.settle_on(person.wizard.install)
    person.click("Stop")
    person.wait(lambda: person.window.place)
    assert states(person) == {"taichi": "ok"} and term.versions()["taichi"] == "1.7.4"


def test_jupyter_is_installed_and_started_and_vs_code_gets_the_interpreter(
    opens, term, tools, user_folder, monkeypatch
):
    person, ran, opened = opens(), user_folder / "jupyter-ran", user_folder / "opened"
    person.click("Jupyter")
    person.click("Install and start")
    person.wait(lambda: ran.exists() and ran.read_text())
    assert ran.read_text() == str(term.prefix())

    code = user_folder / "my code"
    code.mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_all: str(code))
    person.click("Open in VS Code")
    person.wait(lambda: opened.exists() and opened.read_text())
    workspace = json.loads(opened.read_text())
    assert workspace["folders"] == [{"path": str(code)}]
    assert workspace["settings"]["python.defaultInterpreterPath"] == str(term.python())
    assert workspace["settings"]["terminal.integrated.defaultProfile.linux"] == "GPU Wizard"
    assert list(code.iterdir()) == []


@pytest.mark.long
def test_export_move_and_remove(opens, term, tmp_path, monkeypatch):
    term.pip("install", "humanize")
    (term.prefix() / "thesis.txt").write_text("mine")
    profile, disk = tmp_path / "course.toml", tmp_path / "another disk"
    disk.mkdir()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_all: (str(profile), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_all: str(disk))
    person = opens()
    person.from_menu("taichi", "Export for a classmate…")
    person.click("Close")
    assert "humanize==2.0" in profile.read_text()

    person.click("New environment")
    person.click("Change folder…")
    person.click("Move everything")
    person.click("Close")
    term.home = Home(disk)
    assert list(states(person)) == ["taichi"] and settings.home() == term.home
    assert term.versions()["humanize"] == "2.0"

    person.from_menu("taichi", "Remove…")
    assert "humanize" in person.text and person.focus.text() == "Cancel"
    person.click("Remove environment")
    person.wait(lambda: "thesis.txt" in person.text)
    person.click("Close")
    assert states(person) == {} and (term.prefix() / "thesis.txt").read_text() == "mine"
