"""What the Verify page shows, and leaves out."""

import sys

import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLabel

from gpu_wizard.base import i18n
from gpu_wizard.base.errors import WizardError
from gpu_wizard.hardware.nvidia import card_test
from gpu_wizard.ui import theme
from gpu_wizard.ui.plots import LivePlot
from tests import machines
from tests.standins.steps import Rehearsal

LAPTOP = machines.linux(machines.GTX_1060)


@pytest.fixture
def rehearsal(monkeypatch):
    made = Rehearsal()
    made.take_over(monkeypatch)
    monkeypatch.setattr(card_test, "WATCHED_S", 0.1)
    return made


def install(person, until="verify"):
    person.next()
    person.next()
    person.settle_on(getattr(person.wizard, until))
    return person.page


@pytest.mark.parametrize(("machine", "plots"), [(machines.linux(), 0), (LAPTOP, 1)])
def test_a_python_without_a_framework_gets_a_plot_only_for_the_cards_test(
    student, driver, monkeypatch, machine, plots
):
    monkeypatch.setattr(card_test, "WATCHED_S", 0.1)
    person = student(machine)
    person.check_python(sys.executable)
    person.settle_on(person.wizard.verify)
    person.pause(0.1)
    assert len(person.page.findChildren(LivePlot)) == plots
    assert person.page.checks.isVisible() == bool(person.page.rows)


@pytest.mark.parametrize("stage", ["download", "install", "verify"])
def test_failures_offer_one_report(student, rehearsal, stage):
    rehearsal.failures[f"{stage}:torch"] = WizardError("step-failed", "Not this time.")
    person = student(LAPTOP)
    install(person, until=stage)
    (report,) = person.buttons("Save report")
    assert report.isEnabled()


@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_the_terms_of_the_cards_test_are_explained(student, rehearsal, driver, language):
    i18n.set_language(language)
    rehearsal.real.add("verify:gpu")
    labels = install(student(LAPTOP)).results.findChildren(QLabel)
    for term in ("deviceQuery", "FP32"):
        tooltips = [label.toolTip() for label in labels if term in label.text()]
        assert tooltips and all(f"<p>{term}" in tooltip for tooltip in tooltips)


def test_the_chips_arrow_is_green_and_follows_its_text(student, rehearsal):
    person = student(LAPTOP)
    chip = install(person).checks
    arrow = chip.icon().pixmap(48).toImage()
    assert arrow.pixelColor(24, 29) == QColor(theme.colours.accent)
    folded = chip.grab().toImage()
    chip.click()
    unfolded = chip.grab().toImage()
    spots = ((x, y) for x in range(folded.width()) for y in range(folded.height()))
    turned = [x for x, y in spots if folded.pixel(x, y) != unfolded.pixel(x, y)]
    assert min(turned) > folded.width() * 0.75
