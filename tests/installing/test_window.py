import pytest
from PySide6.QtWidgets import QApplication

from gpu_wizard.engine.events import StepChanged
from gpu_wizard.hardware.nvidia import card_test as gpu_check
from tests import machines
from tests.term import output_of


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
    assert "no GPU that most frameworks can use" in person.text
    start_taichi(person)
    window = person.wizard
    person.settle_on(window.verify)

    assert window.download.meter.held_bytes == window.download.meter.total_bytes > 5e7
    assert "Taichi is running on the CPU" in person.text
    sample = person.page.next_steps.sample.text()
    assert "arch=x64" in output_of(
        "bash",
        "-c",
        f'. "$1"; {sample}',
        "_",
        home.envs / "taichi/activate.sh",
        TI_SKIP_VERSION_CHECK="ON",
    )
    person.from_menu("taichi", "Copy interpreter path")
    assert QApplication.clipboard().text() == str(home.envs / "taichi/bin/python")


def test_retry_runs_only_the_failed_step_and_those_waiting_on_it(student, home, stocked):
    obstacle = home.envs / "taichi/thesis.txt"
    obstacle.parent.mkdir(parents=True)
    obstacle.touch()
    person = student(machines.linux())
    start_taichi(person)
    person.settle_on(person.wizard.install)
    assert "was not created by" in person.text
    assert not person.page.onward.isVisible()

    obstacle.unlink()
    started = started_steps(person)
    person.click(person.page.rows["create:taichi"].retry)
    person.settle_on(person.wizard.verify)
    assert started == ["create:taichi", "install:taichi", "configure:taichi", "verify:taichi"]
    assert person.session.run.succeeded


@pytest.mark.long
def test_closing_and_reopening_continues_the_run(student, stocked):
    first = student(machines.linux())
    start_taichi(first)
    first.wait(lambda: first.page is first.wizard.install)
    first.close()

    second = student(machines.linux())
    started = started_steps(second)
    second.click("Continue")
    second.settle_on(second.wizard.verify)
    assert second.session.run.succeeded
    assert "resolve:taichi" not in started


@pytest.mark.long
def test_pause_and_resume(student, stocked):
    person = student(machines.linux())
    start_taichi(person)
    person.click("Pause")
    person.settle_on(person.wizard.download)
    assert "Paused" in person.text and "/s" not in person.page.pace.text()
    person.click(person.page.pause)
    person.settle_on(person.wizard.verify)
    assert person.session.run.succeeded


def test_verify_shows_device_query_speeds_and_sensors(student, driver, taichi_python, monkeypatch):
    monkeypatch.setattr(gpu_check, "WATCHED_S", 0.2)
    driver(gpus=2, nvml="nvmlDeviceGetPowerUsage:3")
    person = student()
    assert "NVIDIA H200 is ready" in person.text
    person.check_python(taichi_python)
    person.settle_on(person.wizard.verify)
    assert {"✓ PASS", "33.5 of 66.9 TFLOP/s", "16,896"} <= set(person.text.splitlines())
    live = person.page.live
    person.wait(lambda: live.cards.count() == 2)
    assert [tab.text() for tab in live.tabs.buttons[2:]] == ["Temperature 35 °C", "Power —"]
    assert "Something is not working yet" in person.text  # Taichi cannot compute on a stand-in


@pytest.mark.parametrize(
    ("behaviour", "said"),
    [("999", "after sleep"), ("hang", "stopped responding"), ("crash", "crashed")],
)
def test_the_window_survives_a_broken_driver(
    student, driver, taichi_python, monkeypatch, behaviour, said
):
    monkeypatch.setattr("gpu_wizard.hardware.nvidia.nvml_parent.DEADLINE_S", 2)
    monkeypatch.setattr(gpu_check, "DEADLINE_S", 2)
    driver(cuda=f"cuCtxCreate_v2:{behaviour}", nvml=f"nvmlInitWithFlags:{behaviour}")
    assert "Installed, but not responding" in student().text

    person = student(machines.linux(machines.RTX_4090))
    person.check_python(taichi_python)
    person.settle_on(person.wizard.verify)
    assert said in person.text
