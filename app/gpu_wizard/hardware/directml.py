"""DirectML, which Windows has for DirectX 12 cards of every make."""

from collections.abc import Iterator

from gpu_wizard.base import _, at_least
from gpu_wizard.catalog import Framework, Situation, Vendor
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.hardware.nvidia.cards import has_kepler_or_newer
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.machine import Gpu
from gpu_wizard.model.makers import AMD, INTEL
from gpu_wizard.model.spec import Request

_FIRST_BUILD = "19041"  # Windows 10 2004 brought DXCore, with which the fastest card is found
# The PCI device ids of chips without DirectX 12: AMD's before GCN, and Intel's before Broadwell.
# Haswell had it, until Intel's driver took it away (CVE-2019-14615).
_TOO_OLD = {
    AMD: "3000-5fff 6700-677f 6840-685f 6880-68ff 7100-72ff 7800-79ff 9400-980f 9900-99ff",
    INTEL: "0000-0a2f 0c00-0fff 2500-2eff a000-a01f",
}


class DirectML(Vendor):
    name = "directml"
    devices = {"directml": "DirectML"}

    def obstacles(self, build: Build, situation: Situation) -> Iterator[str]:
        machine = situation.machine
        is_old = machine.os_build and not at_least(machine.os_build, _FIRST_BUILD)
        if is_old or machine.os_version.startswith(("7", "8")):
            yield _("It needs Windows 10 version 2004 or newer.")
        if not _has_adapter(situation):
            yield _("It needs a graphics card with a DirectX 12 driver.")

    def grade(self, build: Build, request: Request) -> Grade:
        return Grade.PORTABLE

    def reasons(self, framework: Framework, build: Build, situation: Situation) -> Iterator[Reason]:
        yield from super().reasons(framework, build, situation)
        if len(situation.machine.gpus or ()) > 1:
            fastest = _(
                "DirectML uses the fastest of this computer’s GPUs, unless your code gives it a "
                "device_id. On a laptop, number 0 is usually the slower one."
            )
            yield Reason("note", fastest)
        untried = _("The wizard’s DirectML set-up has not been tested on a real graphics card yet.")
        yield Reason("warning", untried)


def _has_adapter(situation: Situation) -> bool:
    machine = situation.machine
    if machine.arch == "arm64" and machine.gpus == ():
        return True  # a Snapdragon's GPU is no PCI device, so detection may not list it
    return has_kepler_or_newer(situation.cards) or any(map(_has_directx_12, machine.gpus or ()))


def _has_directx_12(gpu: Gpu) -> bool:
    """For other makers than NVIDIA."""
    if gpu.maker not in _TOO_OLD:
        return "adreno" in gpu.name.lower()
    spans = (span.split("-") for span in _TOO_OLD[gpu.maker].split())
    return not (gpu.pci_id and any(first <= gpu.pci_id[5:] <= last for first, last in spans))
