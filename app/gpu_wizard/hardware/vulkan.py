"""Vulkan, which cards of every make have, and which so stands in for a vendor."""

from collections.abc import Iterator

from gpu_wizard.base import _
from gpu_wizard.catalog import Situation, Vendor
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.hardware.nvidia.cards import has_kepler_or_newer
from gpu_wizard.model.build import Build
from gpu_wizard.model.makers import AMD, INTEL
from gpu_wizard.model.spec import Request


class Vulkan(Vendor):
    name = "vulkan"
    devices = {"vulkan": "Vulkan"}

    def obstacles(self, build: Build, situation: Situation) -> Iterator[str]:
        machine = situation.machine
        of_another_make = any(gpu.maker in (AMD, INTEL) for gpu in machine.gpus or ())
        if machine.os == "wsl" or not (has_kepler_or_newer(situation.cards) or of_another_make):
            yield _("It needs a graphics card with a Vulkan driver.")

    def grade(self, build: Build, request: Request) -> Grade:
        return Grade.PORTABLE
