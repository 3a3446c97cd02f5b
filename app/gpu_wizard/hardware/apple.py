"""Apple, whose Metal runs on its own chips and on the other cards in its Macs."""

import sys
from collections.abc import Iterator

from gpu_wizard.base import _
from gpu_wizard.catalog import Catalog, Situation, Vendor
from gpu_wizard.model.build import Build
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.makers import AMD, APPLE
from gpu_wizard.model.readings import Reading


class Apple(Vendor):
    name = "apple"
    devices = {"metal": "Metal"}
    pci_vendor = APPLE

    def verdict(self, machine: Machine, catalog: Catalog) -> str | None:
        return _("This Mac can use its GPU through Apple’s Metal.") if self.gpus(machine) else None

    def readings(self) -> list[Reading]:
        if sys.platform != "win32":
            from gpu_wizard.hardware import ioreg

            return ioreg.readings()
        return []

    def properties(self) -> dict[str, bool | int | str]:
        if sys.platform != "win32":
            from gpu_wizard.hardware import macos

            return macos.metal_gpu()
        return {}

    def obstacles(self, build: Build, situation: Situation) -> Iterator[str]:
        machine = situation.machine
        # Any Mac that runs macOS 11 has Metal itself, but "mps" leaves Intel's GPUs out.
        has_amd = any(gpu.maker == AMD for gpu in machine.gpus or ())
        if not (machine.arch == "arm64" or build.variant == "metal" or has_amd):
            yield _("It needs Apple silicon or an AMD graphics card.")

    def why_unused(self, situation: Situation, has_gpu_builds: bool) -> str | None:
        if situation.machine.os == "macos" and not has_gpu_builds:
            return _("It has no version that can use this Mac’s GPU.")
        return None
