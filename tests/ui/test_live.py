"""The plots and the monitor, with the stand-in driver."""

import os
from contextlib import suppress

import psutil
import pytest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel

from gpu_wizard.hardware.nvidia import card_test
from gpu_wizard.jobs.monitoring import HEAT, LOAD, POWER, Trace
from gpu_wizard.model.results import GpuCheck, GpuReport, Verification
from gpu_wizard.ui import theme
from gpu_wizard.ui.panels.live import Recording
from gpu_wizard.ui.panels.results import ResultCards
from gpu_wizard.ui.plots import LivePlot, Mark
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.standins.steps import Rehearsal

LAPTOP = machines.linux(machines.GTX_1060)


def sensor_children():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            found += [child] if "hardware.sensor_child" in child.cmdline() else []
    return found


def open_monitor(student):
    person = student(LAPTOP)
    person.wait(lambda: not sensor_children())  # an earlier test's may still be ending
    page = person.visit(Place.MONITOR)
    person.wait(lambda: page.gauges[LOAD].isVisible())
    return person, page


def test_the_monitor_shows_limits_slowdown_programs_and_what_is_missing(student, driver):
    driver(load=91, reasons=0x20, degrees=0, pid=os.getpid(), pid_bytes=-1, gpus=2)
    person, page = open_monitor(student)
    assert {"91%", "79 of 700 W", "! Slowed by heat"} <= set(person.text.splitlines())
    assert page.gauges[HEAT].value.text() == "Not reported"
    assert page.gauges[POWER].plot.view.viewRange()[1] == pytest.approx([0, 700], rel=0.03)
    name, memory = (page.programs.item(0, column).text() for column in (0, 2))
    assert name.startswith("python") and memory == "—"
    assert [tab.text() for tab in page.cards.buttons] == ["GPU 0: 91%", "GPU 1: 91%"]
    person.click("1 hour")
    assert page.gauges[LOAD].plot.view.viewRange()[0] == [-3600, 0]


def test_nothing_is_polled_while_the_monitor_is_hidden(student, driver):
    person, _page = open_monitor(student)
    assert len(sensor_children()) == 1
    person.visit(Place.SETTINGS)
    person.wait(lambda: not sensor_children())
    person.visit(Place.MONITOR)
    person.wait(sensor_children)
    person.window.hide()
    person.wait(lambda: not sensor_children())


@pytest.mark.parametrize(
    ("fault", "said", "button"),
    [
        ("nvmlInitWithFlags:9", "No graphics card", "Check again"),
        ("nvmlDeviceGetPowerUsage:crash", "driver crashed", "Restart the computer…"),
    ],
)
def test_a_monitor_with_no_readings_says_why_and_can_try_again(
    student, driver, fault, said, button
):
    driver(nvml=fault)
    person = student(LAPTOP)
    person.visit(Place.MONITOR)
    person.wait(lambda: said in person.text)
    assert person.buttons(button)
    driver(nvml="")
    person.click("Check again")
    person.wait(lambda: "79 of 700 W" in person.text)


@pytest.mark.slow
def test_a_good_verify_page_fits_keeps_running_and_grows(student, driver, monkeypatch):
    Rehearsal(real={"verify:gpu"}).take_over(monkeypatch)
    monkeypatch.setattr(card_test, "WATCHED_S", 0.3)
    person = student(LAPTOP)
    person.window.resize(1040, 640)  # what a 1366x768 screen leaves, with room to spare
    person.next()
    person.next()
    person.settle_on(person.wizard.verify)
    page, recording = person.page, person.session.errand.recording
    assert "20× faster than on the CPU" in person.text
    assert [mark.title for mark in recording.marks] == ["Compute test", "Memory test"]
    finished_at = recording.marks[-1].end
    person.wait(lambda: recording.history.now > finished_at + 1)
    assert page.area.verticalScrollBar().maximum() == 0

    before = page.live.plot.height()
    person.window.resize(1040, 760)
    person.wait(lambda: page.live.plot.height() >= before + 100)
    person.click("All properties")
    person.click("Copy as text")
    assert person.dialog.table.rowCount() > 25
    assert QApplication.clipboard().text().endswith("Result = PASS")


def test_results_number_the_cards_as_the_plot_does(qtbot):
    gpus = tuple(
        GpuReport(index=at, number=1 - at, name="", memory_bytes=1, attributes={}, figures=figures)
        for at, figures in enumerate([(("Clock", "fast"),), (("Clock", "slow"),)])
    )
    qtbot.addWidget(cards := ResultCards(LAPTOP))
    cards.show_found(Verification(GpuCheck(gpus=gpus)))
    picker = cards.findChild(QComboBox)
    assert picker.currentText() == "GPU 1"
    picker.activated.emit(picker.findText("GPU 0"))
    assert "slow" in [label.text() for label in cards.findChildren(QLabel)]


def test_the_time_axis_holds_the_tests_for_a_while_and_then_moves_on():
    recording = Recording(False, started=0, marks=[Mark("A slow test", 5, 70)])
    assert [recording.window(now) for now in (90, 400)] == [(0, 90), (300, 400)]


def test_a_new_language_or_scheme_keeps_the_place_and_its_history(student, driver, qapp):
    person, _page = open_monitor(student)
    first = person.session.history.trace(0, LOAD, 60).times[0]
    theme.apply(qapp, dark=True)
    person.click(person.window.rail.switch)
    person.wait(lambda: "利用率" in person.text)
    assert person.session.history.trace(0, LOAD, 60).times[0] == first
    assert person.window.grab().toImage().pixelColor(200, 5).name() == theme.DARK.window
    person.wait(lambda: len(sensor_children()) == 1)


def test_a_plot_breaks_its_line_where_there_was_no_reading(qtbot):
    plot, trace = LivePlot("Load", 60), Trace(60)
    qtbot.addWidget(plot)
    for second, value in enumerate([5, 5, 5, 9, None, 7, 8]):
        trace.add(second, value)
    plot.draw(trace, zero=6)
    stretches = [
        [point.toTuple() for point in one] for one in plot.curve.path().toSubpathPolygons()
    ]
    assert stretches == [[(-6, 5), (-4, 5), (-3, 9)], [(-1, 7), (0, 8)]]
