"""A gaming laptop that has switched its card off."""

import threading
from dataclasses import replace

import pytest

from gpu_wizard.base import BadInput
from gpu_wizard.explain import explain
from gpu_wizard.hardware.nvidia import checks, switching_on
from gpu_wizard.hardware.nvidia.detect import completed, recorded_driver
from gpu_wizard.hardware.nvidia.switched_off import with_remembered_card
from gpu_wizard.hardware.pnp import Device
from gpu_wizard.jobs import states, summary
from gpu_wizard.model.machine import Gpu
from tests import machines
from tests.common import CATALOG, said, spec_of, start_job
from tests.environments.test_settings import pretend_installed

CARD = Device("NVIDIA GeForce RTX 4060 Laptop GPU", r"VEN_10DE&DEV_28E0 CC_0300", "32.0.15.8157")
DETACHED, DISABLED = replace(CARD, is_present=False), replace(CARD, is_disabled=True)
INTEL = Gpu("Intel UHD Graphics", "8086:a78b")
# Linux keeps no record of the card, but its driver's library is still there.
ON_LINUX = machines.linux(INTEL, laptop=True, driver=None, driver_fault="driver-not-loaded")


def seen(*devices, laptop=True):
    fields = {"driver": recorded_driver(devices), "driver_fault": "driver-not-loaded"}
    machine = with_remembered_card(machines.windows(INTEL, laptop=laptop, **fields), devices)
    return replace(machine, gpus=tuple(completed(gpu, CATALOG) for gpu in machine.gpus))


@pytest.mark.parametrize(
    ("devices", "laptop", "is_off"),
    [
        ([DETACHED], True, True),
        ([DISABLED], True, True),
        ([DISABLED], False, True),
        ([DETACHED], False, False),  # taken out of a desktop
        ([CARD], True, False),
        ([CARD, replace(DETACHED, description="An external card")], True, False),
        ([replace(DETACHED, ids="VEN_10DE&DEV_22BE CC_0403")], True, False),  # its audio
    ],
)
def test_windows_record_tells_a_card_that_is_off(devices, laptop, is_off):
    assert seen(*devices, laptop=laptop).gpu_switched_off == is_off


def test_a_replaced_cards_driver_does_not_count_for_the_new_one():
    assert recorded_driver([replace(CARD, driver_version=""), DETACHED]) is None


def test_it_gets_the_cuda_build_and_the_proofs_wait_for_the_card(home, monkeypatch):
    laptop = seen(DETACHED)
    job = start_job(home, laptop, spec_of(["torch"]))
    assert (job.choice.builds[0].device, job.choice.driver.action) == ("cuda", "keep")
    assert all("switch-on" in job.run.steps[one].needs for one in ("verify:gpu", "verify:torch"))

    def state():
        job.run.execute(
            lambda _event: None, threading.Event(), job.run.reopen("switch-on") & {"switch-on"}
        )
        return job.run.records["switch-on"]

    monkeypatch.setattr(switching_on, "detect", lambda _catalog: laptop)
    assert "Plug in the charger" in state().problem.message
    laptop = seen(CARD)
    assert state().state == "done"


def test_a_driver_is_not_installed_while_the_card_is_off(home):
    steps = start_job(
        home, seen(replace(DETACHED, driver_version="")), spec_of(["torch"])
    ).run.steps
    assert "switch-on" in steps["driver"].needs


def test_a_cpu_build_that_was_asked_for_needs_no_card(home):
    assert "switch-on" not in start_job(home, seen(DETACHED), spec_of(["torch+cpu"])).run.steps


@pytest.mark.parametrize("laptop", [seen(DETACHED), ON_LINUX])
def test_every_part_of_the_wizard_says_so(home, laptop):
    assert "is switched off" in summary.verdict(laptop, CATALOG, wrong_driver=True)
    assert any("Hybrid" in fact.detail for fact in summary.facts(laptop, CATALOG))
    assert [one.cause for one in checks.of_the_card(laptop, None)] == ["gpu-switched-off"]
    assert (
        "switched off" in states.state_of(pretend_installed(home, "torch"), laptop, CATALOG).reason
    )
    for log in (
        "RuntimeError: No CUDA GPUs are available",
        "NVIDIA-SMI has failed because you do not have suffient permissions.",
    ):
        assert explain(log, laptop, CATALOG).findings[0].cause == "gpu-switched-off"


def test_a_new_environment_is_told_why_it_would_use_the_cpu(home):
    (chosen,) = start_job(home, ON_LINUX, spec_of(["torch"])).choice.selections
    assert "Plug in the charger" in said(chosen.reasons)


@pytest.mark.parametrize("machine", [ON_LINUX, machines.linux(), replace(ON_LINUX, gpus=None)])
def test_a_gpu_build_gives_way_to_the_cpus_only_on_request(home, machine):
    pretend_installed(home, "torch")
    with pytest.raises(BadInput, match="keeps its GPU version") as refusal:
        start_job(home, machine, spec_of(["torch"])).check_choice()
    assert "torch+cpu --name torch" in refusal.value.problem.remedy
    job = start_job(home, machine, spec_of(["torch+cpu"]))
    job.check_choice()
    assert job.choice.builds[0].device == "cpu"
