import sys
import threading
import tracemalloc

import pytest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QPlainTextEdit, QWizard

from gpu_wizard.engine.events import Output, StepChanged
from gpu_wizard.hardware import detect
from gpu_wizard.hardware.nvidia import card_test as gpu_check
from gpu_wizard.model import settings
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Gpu
from gpu_wizard.ui import plots, preflight
from gpu_wizard.ui.step_row import LOG_LINES
from tests import machines
from tests.standins.steps import Rehearsal

registries = pytest.mark.registries


def start_taichi(person):
    person.next()
    person.pick("taichi")
    person.next()


def started_steps(person):
    started = []

    def note(event):
        if isinstance(event, StepChanged) and event.record.state == "running":
            started.append(event.step_id)

    person.session.worker.emitted.connect(note)
    return started


@registries
def test_all_five_pages_with_a_real_install(student, home):
    person = student(machines.linux())
    assert "no NVIDIA card" in person.text
    start_taichi(person)
    window = person.window
    person.settle_on(window.verify)

    assert window.visitedIds() == [0, 1, 2, 3, 4]
    assert window.download.meter.held_bytes == window.download.meter.total_bytes > 5e7
    assert "Computed a right result on the CPU" in person.text
    person.click(window.verify.copy_path)
    assert QApplication.clipboard().text() == str(home.envs / "taichi/bin/python")


@registries
def test_retry_runs_only_the_failed_step_and_those_waiting_on_it(student, home, stocked):
    obstacle = home.envs / "taichi/thesis.txt"
    obstacle.parent.mkdir(parents=True)
    obstacle.touch()
    person = student(machines.linux())
    start_taichi(person)
    person.settle_on(person.window.install)
    assert "did not make it" in person.text
    assert not person.window.button(QWizard.WizardButton.NextButton).isEnabled()

    obstacle.unlink()
    started = started_steps(person)
    person.click(person.page.rows["create:taichi"].retry)
    person.settle_on(person.window.verify)
    assert started == ["create:taichi", "install:taichi", "configure:taichi", "verify:taichi"]
    assert person.session.run.succeeded


@registries
def test_closing_and_reopening_continues_the_run(student, stocked):
    first = student(machines.linux())
    start_taichi(first)
    first.wait(lambda: first.page is first.window.install)
    first.close()

    second = student(machines.linux())
    started = started_steps(second)
    second.click(second.page.resume)
    second.settle_on(second.window.verify)
    assert second.session.run.succeeded
    assert "resolve:taichi" not in started


@registries
def test_pause_and_resume(student, stocked):
    person = student(machines.linux())
    start_taichi(person)
    person.click(person.page.pause)
    person.settle_on(person.window.download)
    assert "Paused" in person.text
    person.click(person.page.pause)
    person.settle_on(person.window.verify)
    assert person.session.run.succeeded


@registries
def test_verify_shows_device_query_speeds_and_sensors(student, driver, taichi_python):
    driver(gpus=2, nvml="nvmlDeviceGetPowerUsage:3")
    person = student()
    assert "NVIDIA H200 is ready" in person.text
    person.check_python(taichi_python)
    person.settle_on(person.window.verify)
    page = person.page
    assert "deviceQuery: Result = PASS" in person.text
    assert "50% of the theoretical 66.9" in person.text
    assert page.device.table.item(0, 1).text() == "NVIDIA H200"
    person.wait(lambda: not person.session.watcher.busy)
    assert page.sensors.plots["temperature_c"].reading.text() == "Peak 35 / 35 °C"
    assert page.sensors.plots["power_w"].reading.text() == "Unavailable"
    assert "Not everything works yet" in person.text  # Taichi cannot compute on a stand-in


@registries
@pytest.mark.parametrize(
    ("behaviour", "said"),
    [("999", "after sleep"), ("hang", "stopped answering"), ("crash", "crashed")],
)
def test_the_window_survives_a_broken_driver(
    student, driver, taichi_python, monkeypatch, behaviour, said
):
    monkeypatch.setattr(detect, "NVML_DEADLINE_S", 2)
    monkeypatch.setattr(gpu_check, "DEADLINE_S", 2)
    driver(cuda=f"cuCtxCreate_v2:{behaviour}", nvml=f"nvmlInitWithFlags:{behaviour}")
    assert "Installed, but not answering" in student().text

    person = student(machines.linux(machines.RTX_4090))
    person.check_python(taichi_python)
    person.settle_on(person.window.verify)
    assert said in person.text


def test_a_wrong_python_gets_a_message(student):
    person = student(machines.linux())
    person.check_python(sys.executable)
    person.wait(lambda: person.window.findChild(QMessageBox))
    assert "has none of PyTorch" in person.window.findChild(QMessageBox).text()


def test_versions_that_cannot_work_are_disabled_and_say_why(student):
    person = student(machines.linux(machines.GTX_1060))
    person.next()
    assert "PyTorch 2.14.1" in person.text
    person.click(person.page.advanced)
    box = person.page.dialog.versions["PyTorch"]
    newest = box.model().item(1)
    assert not newest.isEnabled()
    assert "no code for the GeForce GTX 1060" in newest.text()
    box.setCurrentText("2.1.2")
    assert "PyTorch 2.1.2" in person.text


def test_the_language_switch_keeps_page_and_choice(student):
    person = student(machines.linux())
    person.next()
    person.pick("taichi")
    person.click(person.window.switch)
    assert "你想使用什么" in person.text
    assert person.window.choose.cards["taichi"].box.isChecked()
    assert settings.language() == "zh_CN"


def test_a_folder_is_remembered_only_if_it_can_be_used(student, tmp_path):
    person = student(machines.linux())
    person.next()
    (tmp_path / "conda/envs").mkdir(parents=True)
    person.page.set_home(Home(tmp_path / "conda"))
    assert not person.page.isComplete()
    person.page.set_home(Home(tmp_path / "fine"))
    assert person.page.isComplete()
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


def test_a_long_plot_takes_no_more_memory(qtbot, monkeypatch):
    monkeypatch.setattr(plots, "_POINTS", 20)
    plot = plots.LivePlot("Speed", "MB/s", 60)
    qtbot.addWidget(plot)
    for reading in range(60):
        plot.add([reading])
    (curve,) = plot.findChild(plots.pyqtgraph.GraphicsLayoutWidget).ci.getItem(0, 1).addedItems
    assert list(curve.getData()[1]) == [value for _at, value in plot.history[0]] == [*range(40, 60)]


def test_saving_a_report_says_where_it_went_or_why_not(installing, monkeypatch, tmp_path):
    for path in (tmp_path / "absent/report.md", tmp_path / "report.md"):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_all, path=path: (path, ""))
        installing.page.ask_where_to_report()
    refused, saved = (box.text() for box in installing.window.findChildren(QMessageBox))
    assert "Cannot use" in refused and str(path) in saved and path.exists()


def test_the_first_pages_doors_wait_for_the_worker(student):
    person, over = student(machines.linux()), threading.Event()
    person.session.in_background(over.wait, lambda: None)
    was_open = person.page.check_python.isEnabled()
    over.set()
    person.wait(lambda: person.idle)
    assert (was_open, person.page.check_python.isEnabled()) == (False, True)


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
    assert (answer.status > 0, "does not answer" in answer.err) == (True, True)
