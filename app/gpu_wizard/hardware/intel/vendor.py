"""Intel as a vendor. Its runtime comes with the framework, but on Linux its driver does not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from gpu_wizard.base import _, numbers
from gpu_wizard.catalog import Catalog, Table
from gpu_wizard.hardware import device_files, pnp
from gpu_wizard.hardware.chip_vendor import ChipVendor
from gpu_wizard.hardware.chips import Chip, KnownCard
from gpu_wizard.hardware.intel import level_zero
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.makers import INTEL
from gpu_wizard.model.readings import Reading

if TYPE_CHECKING:
    from gpu_wizard.engine.step import Step

_WINDOWS_DRIVER = "32.0.101.8801"  # only the last two fields rise from release to release


class Intel(ChipVendor):
    name = "intel"
    devices = {"xpu": "XPU"}
    pci_vendor = INTEL
    chip_table = Table.of("intel", "intel_chips", tuple[Chip, ...])
    tables = (chip_table,)
    parts = "intel-(cmplr-.*|sycl-rt|pti|opencl-rt)|onemkl-sycl-.*|oneccl.*|(pytorch-)?triton-xpu"

    def inspect(self, machine: Machine, catalog: Catalog) -> Machine:
        if not (card := self.usable_card(machine, catalog)):
            return machine
        if machine.os == "windows":
            return pnp.with_drivers(machine, INTEL, pnp.known_devices())
        if not (nodes := device_files.render_nodes(card.gpu, self._root)):
            return replace(machine, undriven=(*machine.undriven, INTEL))
        machine = device_files.with_devices(machine, nodes, self._root)
        return replace(machine, level_zero=level_zero.is_installed(self._root))

    def readings(self) -> list[Reading]:
        from gpu_wizard.hardware.intel import sensors

        return sensors.readings(self._root)

    def system_obstacles(self, machine: Machine) -> Iterator[str]:
        yield from super().system_obstacles(machine)
        if machine.os == "linux" and (why := level_zero.why_out_of_reach(machine)):
            yield why

    def driver_warnings(self, card: KnownCard, machine: Machine) -> Iterator[str]:
        found = card.gpu.driver
        if not found:
            return
        if pnp.is_basic_driver(found) or numbers(found)[2:] < numbers(_WINDOWS_DRIVER)[2:]:
            message = _(
                "It needs Intel’s graphics driver {needed} or newer, and this computer has "
                "{found}. Update it from intel.com/support first."
            )
            yield message.format(needed=_WINDOWS_DRIVER, found=found)

    def system_changes(self, machine: Machine) -> Iterator[str]:
        if machine.level_zero is False:
            yield _("Intel’s compute driver (Level Zero) will be installed.")
        yield from super().system_changes(machine)

    def system_steps(self, machine: Machine) -> list[Step]:
        from gpu_wizard.hardware.intel import level_zero_steps

        installing = level_zero_steps.steps(machine, self._root)
        return [*installing, *super().system_steps(machine)]
