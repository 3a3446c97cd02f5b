"""Reads the machine, and changes nothing."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from gpu_wizard.base import child, process
from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.model.machine import NVIDIA, Gpu, Machine

if sys.platform == "win32":
    from gpu_wizard.hardware.windows import describe
elif sys.platform == "darwin":
    from gpu_wizard.hardware.macos import describe
else:
    from gpu_wizard.hardware.linux import describe

__all__ = ["describe", "detect", "merge"]

NVML_DEADLINE_S = 15.0


def detect(catalog: Catalog) -> Machine:
    """System, cards and driver: all that choosing needs. `inventory` adds the rest."""
    machine = describe()
    if machine.os != "macos":
        machine = merge(machine, _ask_nvml())
    if machine.gpus is None:
        return machine
    gpus = (replace(gpu, cc=gpu.cc or catalog.cc_of(gpu.pci_id)) for gpu in machine.gpus)
    return replace(machine, gpus=tuple(gpus))


def _ask_nvml() -> child.Message:
    answer: child.Message = {}
    result = process.run(
        child.command("nvml"), timeout_s=NVML_DEADLINE_S, on_stdout=child.replies_to(answer.update)
    )
    if not result.ok:
        answer["fault"] = "timeout" if result.timed_out else "crash"
    return answer


def merge(machine: Machine, nvml: child.Message) -> Machine:
    """The bus lists every card, even with no driver; NVML knows more about those that it drives."""
    driven = [Gpu(**fields) for fields in nvml.get("gpus", ())]
    fault = nvml.get("fault")
    if fault == "library-not-found" and not machine.driver:
        fault = None  # no driver is no fault
    gpus = _together(driven, machine.gpus or ())
    no_nvidia = not any(gpu.vendor == NVIDIA for gpu in gpus)
    unknown = no_nvidia and (machine.gpus is None or fault in ("timeout", "crash"))
    return replace(
        machine,
        gpus=None if unknown else gpus,
        driver=nvml.get("driver") or machine.driver,
        driver_cuda=nvml.get("cuda"),
        driver_fault=fault,
    )


def _together(driven: Sequence[Gpu], on_bus: Sequence[Gpu]) -> tuple[Gpu, ...]:
    others, known = list(on_bus), []
    # An old NVML gives no PCI id. Both lists are in bus order, so whole lists pair off.
    all_driven = len(driven) == sum(one.vendor == NVIDIA for one in on_bus)
    for gpu in driven:
        twins = (one for one in others if one.vendor == NVIDIA and gpu.pci_id in (one.pci_id, None))
        if twin := next(twins, None):
            others.remove(twin)
        known.append(replace(gpu, pci_id=twin.pci_id) if twin and all_driven else gpu)
    return (*known, *others)
