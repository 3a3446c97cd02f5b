from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication, QWizard

from gpu_wizard.engine.events import StepChanged
from gpu_wizard.hardware.nvidia import card_test as gpu_check
from gpu_wizard.model.network import Network
from tests import machines
from tests.common import spec_of
from tests.standins import campus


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


def test_pause_and_resume(student, stocked):
    person = student(machines.linux())
    start_taichi(person)
    person.click(person.page.pause)
    person.settle_on(person.window.download)
    assert "Paused" in person.text
    person.click(person.page.pause)
    person.settle_on(person.window.verify)
    assert person.session.run.succeeded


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


@pytest.mark.parametrize(
    ("behaviour", "said"),
    [("999", "after sleep"), ("hang", "stopped answering"), ("crash", "crashed")],
)
def test_the_window_survives_a_broken_driver(
    student, driver, taichi_python, monkeypatch, behaviour, said
):
    monkeypatch.setattr("gpu_wizard.hardware.nvidia.detect.NVML_DEADLINE_S", 2)
    monkeypatch.setattr(gpu_check, "DEADLINE_S", 2)
    driver(cuda=f"cuCtxCreate_v2:{behaviour}", nvml=f"nvmlInitWithFlags:{behaviour}")
    assert "Installed, but not answering" in student().text

    person = student(machines.linux(machines.RTX_4090))
    person.check_python(taichi_python)
    person.settle_on(person.window.verify)
    assert said in person.text


def test_a_second_course_is_asked_about_and_kept_beside_the_first(student, term):
    network = Network().with_origins([f"pypi={term.index.url}/simple"])
    person = student(machines.linux())
    person.session.workspace = replace(person.session.workspace, network=network)
    person.next()
    person.page.set_spec(spec_of(["taichi==1.7.2"]))
    person.next()
    question = person.page.question
    assert question.keep_both.isDefault() and person.page is person.window.choose
    person.click(question.keep_both)
    person.settle_on(person.window.verify)
    assert (term.versions()["taichi"], term.versions("taichi-1.7.2")["taichi"]) == (
        "1.7.4",
        "1.7.2",
    )
    person.close()

    person = student(machines.linux())
    person.session.workspace = replace(person.session.workspace, network=network)
    person.next()
    person.page.set_spec(spec_of([f"taichi=={campus.FAILING}"]))
    person.next()
    person.click(person.page.question.replace)
    person.settle_on(person.window.verify)
    assert "back as it was" in person.text
    assert term.versions()["taichi"] == "1.7.4"
