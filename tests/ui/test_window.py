import gc
import sys
import threading
import tracemalloc
import weakref

import pytest
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit

from gpu_wizard.base import BadInput
from gpu_wizard.cli.commands.detect import machine_text
from gpu_wizard.engine.events import Output
from gpu_wizard.hardware import detect
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model import settings
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Gpu
from gpu_wizard.ui import home_actions, plots, preflight
from gpu_wizard.ui.panels.step_row import LOG_LINES
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.standins.steps import Rehearsal


def test_a_python_without_a_framework_is_not_called_a_success(student):
    person = student(machines.linux())
    person.check_python(sys.executable)
    person.wait(lambda: "This Python has no framework to test" in person.text and person.idle)


def test_a_note_beside_a_kept_driver_is_shown(student):
    person = student(machines.linux(machines.RTX_4090, os_version="NixOS 26.05", driver="620.10"))
    person.next()
    assert "nix-ld" in person.text and "Update the driver" not in person.text


def test_long_paths_are_not_said_to_need_no_administrator(student, tmp_path):
    person = student(machines.windows(long_paths=False), home=Home(tmp_path / ("long" * 16)))
    person.next()
    assert "allow long paths" in person.text and "No administrator" not in person.text


def test_versions_that_cannot_work_are_disabled_and_say_why(student):
    person = student(machines.linux(machines.GTX_1060))
    person.next()
    assert "PyTorch 2.14.1" in person.text
    box = person.page.advice.versions["torch"]
    person.wait(lambda: box.is_judged)
    newest = box.model().item(1)
    assert not newest.isEnabled()
    assert "not support the GeForce GTX 1060" in newest.text()
    person.select(box, "2.1.2")
    assert "PyTorch 2.1.2" in person.text


@pytest.mark.parametrize(
    ("driver", "admin", "verdict"),
    [
        ("398.26", True, "needs a different driver."),
        ("398.26", False, "needs a different driver."),
        (None, True, "needs a working driver first."),
        ("580.88", True, "is ready to use."),
    ],
)
def test_the_verdict_agrees_with_the_driver_advice(student, catalog, driver, admin, verdict):
    machine = machines.windows(machines.GTX_1060, driver=driver, admin=admin)
    person = student(machine)
    assert person.page.heading.text().endswith(verdict)
    assert ("Needs a different driver" in person.text) == ("needs" in verdict)
    assert machine_text(machine, catalog).splitlines()[0] == person.page.heading.text()


def test_the_language_switch_keeps_page_and_choice(student):
    person = student(machines.linux())
    person.next()
    person.pick("taichi")
    person.click(person.window.rail.switch)
    assert "你想使用什么" in person.text
    assert person.wizard.choose.cards["taichi"].box.isChecked()
    assert settings.language() == "zh_CN"


def test_a_folder_is_remembered_only_if_it_can_be_used(student, tmp_path):
    person = student(machines.linux())
    person.next()
    (tmp_path / "conda/envs").mkdir(parents=True)
    with pytest.raises(BadInput):
        home_actions.change_folder(person.page, Home(tmp_path / "conda"))
    assert settings.load().home is None
    home_actions.change_folder(person.page, Home(tmp_path / "fine"))
    assert f"Installs into {tmp_path / 'fine'}" in person.text
    assert settings.home() == Home(tmp_path / "fine")


def test_a_cards_name_is_never_markup(student):
    person = student(machines.linux(Gpu("<b>RTX</b>", cc="8.9")))
    assert person.page.heading.textFormat().name == "PlainText"
    assert "<b>RTX</b>" in person.page.heading.text()


def test_detection_runs_outside_the_windows_thread(student, monkeypatch):
    threads = []
    monkeypatch.setattr(
        detect, "describe", lambda: threads.append(threading.current_thread()) or machines.linux()
    )
    student()
    assert threads and threading.main_thread() not in threads


@pytest.fixture
def installing(student, monkeypatch):
    """A student on the Install page, whose last step never ends."""
    Rehearsal(held={"configure:torch"}).take_over(monkeypatch)
    person = student(machines.linux())
    person.next()
    person.next()
    person.wait(lambda: person.session.run.records["configure:torch"].state == "running")
    return person


def growth_bytes(work):
    """What a second round of the work keeps, beyond what the first one did."""
    tracemalloc.start()
    try:
        work()
        before = tracemalloc.get_traced_memory()[0]
        work()
        return tracemalloc.get_traced_memory()[0] - before
    finally:
        tracemalloc.stop()


def test_a_long_log_takes_no_more_memory(installing):
    row = installing.page.rows["configure:torch"]
    installing.click(row.details)

    def talk():
        for number in range(2 * LOG_LINES):
            installing.session.worker.emitted.emit(Output(row.step.id, f"{number:>200}"))

    assert growth_bytes(talk) < 50_000  # keeping every line would take 200,000
    document = row.findChild(QPlainTextEdit).document()
    assert (document.blockCount(), document.availableUndoSteps()) == (LOG_LINES, 0)


def test_saving_a_report_says_where_it_went_or_why_not(installing, monkeypatch, tmp_path):
    said = []
    for path in (tmp_path / "absent/report.md", tmp_path / "report.md"):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_all, path=path: (path, ""))
        installing.page.save_report()
        said.append(installing.text)
        installing.click("Close")
    assert "No such file" in said[0] and str(path) in said[1] and path.exists()


def test_the_first_pages_doors_wait_for_the_worker(student):
    person, over = student(machines.linux()), threading.Event()
    person.session.in_background(over.wait, lambda: None)
    was_open = person.page.onward.isEnabled()
    over.set()
    person.wait(lambda: person.idle)
    assert (was_open, person.page.onward.isEnabled()) == (False, True)


def test_a_missing_library_gets_the_command_that_installs_it(monkeypatch):
    def refuse(_path):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file: No such file")

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(preflight.ctypes, "CDLL", refuse)
    monkeypatch.setattr(preflight.shutil, "which", lambda tool: tool == "apt-get")
    assert "libxcb-cursor.so.0" in preflight.why_no_window()
    assert "sudo apt-get install" in preflight.why_no_window()


def test_a_dead_display_is_a_message_and_no_abort(cli):
    answer = cli(DISPLAY=":4242", QT_QPA_PLATFORM="")
    assert (answer.status > 0, "is not responding" in answer.err) == (True, True)


def test_garbage_is_freed_between_events_and_never_inside_a_call(student):
    person = student(machines.linux())
    gc.collect()
    forgotten = QObject()
    forgotten.itself = forgotten
    alive = weakref.ref(forgotten)
    del forgotten
    _many = [[] for _each in range(100_000)]  # which would set off Python's own collector
    assert alive() is not None
    person.wait(lambda: alive() is None)


def test_the_collector_does_not_look_through_the_modules(student):
    student(machines.linux())
    assert not any(tracked is vars(plots) for tracked in gc.get_objects())


def test_the_first_pages_open_with_the_choice_that_detection_made(student, monkeypatch):
    choose, in_the_window = Workspace.choose, []

    def noted(workspace, machine, spec):
        if threading.current_thread() is threading.main_thread():
            in_the_window.append(spec)
        return choose(workspace, machine, spec)

    monkeypatch.setattr(Workspace, "choose", noted)
    person = student(machines.linux(machines.RTX_4090))
    person.page.onward.click()
    assert person.page is person.wizard.choose
    assert not in_the_window


def test_versions_are_judged_only_while_they_can_be_seen(student):
    person = student(machines.linux(machines.GTX_1060))
    person.page.onward.click()
    box = person.page.advice.versions["torch"]
    person.window.show_place(Place.SETTINGS)
    person.pause(1)
    assert box.model().item(1).isEnabled()
    person.click("Choose")
    person.wait(lambda: box.is_judged)
    assert not box.model().item(1).isEnabled()
