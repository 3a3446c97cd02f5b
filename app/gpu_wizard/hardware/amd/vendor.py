"""AMD as a vendor. ROCm comes in the framework's packages, so only the driver is the system's."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from gpu_wizard.base import _, at_least
from gpu_wizard.catalog import Catalog, CheckSubject, Framework, PlanInputs, Situation, Table
from gpu_wizard.hardware import device_files, pnp
from gpu_wizard.hardware.amd import detect
from gpu_wizard.hardware.chip_vendor import ChipVendor
from gpu_wizard.hardware.chips import Chip, KnownCard
from gpu_wizard.hardware.compilers import has_cpp_tools
from gpu_wizard.model.build import Build
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.makers import AMD
from gpu_wizard.model.readings import Reading
from gpu_wizard.model.results import Symptom

if TYPE_CHECKING:
    from gpu_wizard.engine.step import Step

_KERNEL_FOR = {"gfx1151": "6.18.4"}  # TheRock's FAQ. A distribution may have the fix earlier.
_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


class Amd(ChipVendor):
    name = "amd"
    devices = {"rocm": "ROCm"}
    pci_vendor = AMD
    chip_table = Table.of("amd", "amd_chips", tuple[Chip, ...])
    tables = (chip_table,)
    parts = "rocm|rocm-(sdk|bootstrap).*|amd-torch.*"

    def inspect(self, machine: Machine, catalog: Catalog) -> Machine:
        if machine.os == "linux" and self.gpus(machine):
            machine = detect.with_targets(machine, self._root)
        if not (card := self.usable_card(machine, catalog)):
            return machine
        if machine.os == "windows":
            machine = pnp.with_drivers(machine, AMD, pnp.known_devices())
            return replace(machine, cpp_tools=has_cpp_tools())
        nodes = device_files.render_nodes(card.gpu, self._root)
        if not (nodes and (self._root / detect.COMPUTE_DEVICE.lstrip("/")).exists()):
            return replace(machine, undriven=(*machine.undriven, AMD))
        return device_files.with_devices(machine, [detect.COMPUTE_DEVICE, *nodes], self._root)

    def readings(self) -> list[Reading]:
        from gpu_wizard.hardware.amd import sensors

        return sensors.readings(self._root)

    def is_complete(self, build: Build) -> bool:
        return build.rocm is not None and super().is_complete(build)

    def driver_warnings(self, card: KnownCard, machine: Machine) -> Iterator[str]:
        if pnp.is_basic_driver(card.gpu.driver):
            yield _(
                "The {card} has only Windows’ basic driver. "
                "Install AMD Software from amd.com/support first."
            ).format(card=card.name)
        needed = _KERNEL_FOR.get(card.target)
        if needed and machine.kernel and not at_least(machine.kernel, needed):
            message = _("The {card} may need Linux {needed} or newer, and this is {found}.")
            yield message.format(card=card.name, needed=needed, found=machine.kernel)
        if machine.os == "windows" and machine.cpp_tools is None:
            yield _needs_cpp_tools()

    def flaws(self, framework: Framework, build: Build, situation: Situation) -> Iterator[str]:
        # MIOpen compiles these at run time, with Microsoft's headers (ROCm issues 5941 and 6150).
        if situation.machine.os == "windows" and situation.machine.cpp_tools is False:
            yield _needs_cpp_tools()

    def environment_steps(
        self, environment: Environment, build: Build, inputs: PlanInputs, after: str
    ) -> Iterator[Step]:
        from gpu_wizard.hardware.amd import card_picking

        if card := self.card_for(build, inputs.machine, inputs.catalog):
            every = self.known_cards(inputs.machine, inputs.catalog)
            yield card_picking.step(environment, card, every, after)

    def checks(self, subject: CheckSubject) -> Iterator[Symptom]:
        """Old guides set it, but it makes AMD's own wheels ask for code that they do not have."""
        if _OVERRIDE in os.environ and "rocm-sdk-core" in subject.python.versions:
            yield Symptom.of_variable(_OVERRIDE)


def _needs_cpp_tools() -> str:
    return _(
        "On Windows, its batch norm and LSTM layers fail until you install "
        "Microsoft’s Build Tools for Visual Studio with “Desktop development with C++”."
    )
