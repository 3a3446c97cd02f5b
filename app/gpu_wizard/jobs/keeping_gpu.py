"""An environment that uses the GPU is not given a lesser build because the card is away today."""

from collections.abc import Iterable

from gpu_wizard.base import BadInput, _
from gpu_wizard.catalog import Catalog
from gpu_wizard.catalog.vendor import Standing
from gpu_wizard.jobs import upkeep
from gpu_wizard.model.build import CPU
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Spec


def check(planned: Iterable[Environment], spec: Spec, machine: Machine, catalog: Catalog) -> None:
    for wanted in planned:
        present = wanted.installed()
        if not (present and present.has_been_ready):
            continue
        by_choice = {one.framework for one in spec.asked_of(wanted.name).requests if one.variant}
        devices = {member.framework: member.build.device for member in wanted.members}
        for member in upkeep.with_members(present, catalog).members:
            build, device = member.build, devices.get(member.framework, member.build.device)
            if member.framework in by_choice or device == build.device:
                continue
            if catalog.vendor(device).standing(machine, catalog) == Standing.CARD or (
                spec.gpu and device != CPU
            ):
                continue  # another card has taken its place
            vendor = catalog.vendor(member.build.device)
            if vendor.pci_vendor and not vendor.gpus(machine):
                raise _refusal(wanted.name, member.framework, vendor.switched_off(machine))


def _refusal(name: str, framework: str, how_to_switch_on: str | None) -> BadInput:
    message = _(
        "“{name}” was set up for a graphics card that cannot be found right now. "
        "It was left as it is, so that it keeps its GPU version."
    )
    first = how_to_switch_on or _("Try again when the card is back.")
    otherwise = _(
        "If the card is gone for good, make a new environment, or replace this one with: {command}"
    ).format(command=f"gpu-wizard install {framework}+cpu --name {name}")
    return BadInput(message.format(name=name), f"{first} {otherwise}")
