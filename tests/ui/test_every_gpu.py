"""The window on cards of other makes, with stand-ins for the steps and the sensors."""

from dataclasses import replace

import pytest

from gpu_wizard.base import WizardError
from gpu_wizard.jobs.workspace import load_catalog
from tests import machines
from tests.standins import gpus
from tests.standins.steps import Rehearsal


@pytest.fixture
def rehearsal(monkeypatch):
    made = Rehearsal()
    made.take_over(monkeypatch)
    return made


@pytest.fixture
def computer(tmp_path, monkeypatch):
    return gpus.Computer(tmp_path / "root").watched_by_the_sensors(monkeypatch)


def with_card(card):
    return machines.linux(card, driver=None)


@pytest.mark.parametrize(
    ("kind", "machine", "tabs", "figures"),
    [
        ("radeon", with_card(gpus.RADEON), 4, {"gfx1100", "24 GB", "2.37 GHz"}),
        ("arc", with_card(gpus.ARC), 2, {"512", "16 GB"}),
        ("mac", machines.mac(), 2, {"10", "Metal 3", "Unified memory"}),
    ],
)
def test_verify_has_a_plot_speeds_and_a_table(
    student, rehearsal, computer, kind, machine, tabs, figures
):
    computer.mac(gpus.APPLE_SILICON) if kind == "mac" else getattr(computer, kind)()
    person = student(machine, catalog=load_catalog())
    person.next()
    assert ("has not been tested on a real" in person.text) == (kind != "mac")
    person.next()
    person.settle_on(person.wizard.verify)
    person.wait(lambda: "● Live" in person.text)
    assert sum(tab.isVisible() for tab in person.page.live.tabs.buttons) == tabs
    speeds = {"Speed, measured with PyTorch", "3.10 TFLOP/s", "88.0 GB/s"}
    assert figures | speeds <= set(person.text.splitlines())
    person.click("All properties")
    assert person.dialog.table.rowCount() > 6
    person.dialog.reject()


def test_a_failed_proof_gives_way_to_the_cpu_with_one_click(student, rehearsal):
    rehearsal.failures["verify:torch"] = WizardError("probe-failed", "No HIP GPUs are available")
    person = student(with_card(gpus.RADEON), catalog=load_catalog())
    person.next()
    person.next()
    person.settle_on(person.wizard.verify)
    person.click("Use the CPU version instead")
    person.wait(lambda: "PyTorch is running on the CPU" in person.text)
    assert person.session.errand.job.choice["torch"].device == "cpu"


def test_a_card_that_is_elsewhere_gets_no_green_mark(student, rehearsal):
    rehearsal.real.add("defer:torch")
    person = student(machines.linux(scheduler="Slurm"), catalog=load_catalog())
    assert "Slurm" in person.text
    person.next()
    person.page.set_spec(replace(person.session.spec, gpu="A100"))
    person.next()
    person.settle_on(person.wizard.verify)
    assert "not tested on its GPU yet" in person.text and "gpu-wizard verify" in person.text


def test_a_missing_companion_is_shown_with_the_build_and_not_as_a_reason(student, rehearsal):
    person = student(machines.linux(), catalog=load_catalog())
    person.next()
    assert " · without torchaudio" in person.text
    person.next()
    person.settle_on(person.wizard.verify)
    assert "torchaudio" not in person.page._why_cpu and "no graphics card" in person.page._why_cpu
