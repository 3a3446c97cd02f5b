"""A gaming laptop can switch its card off to save power, and some do so whenever unplugged."""

from collections.abc import Iterable
from dataclasses import replace

from gpu_wizard.base import _
from gpu_wizard.hardware import pnp
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.makers import NVIDIA


def with_remembered_card(machine: Machine, devices: Iterable[pnp.Device]) -> Machine:
    """Windows keeps its record of a detached card, which is enough to choose the right build."""
    cards = {device: gpu for device in devices if (gpu := pnp.as_gpu(device))}
    own = {device: gpu for device, gpu in cards.items() if gpu.maker == NVIDIA}
    # On a desktop, a card that has gone was taken out.
    asleep = [gpu for device, gpu in own.items() if device.is_present or machine.laptop]
    if not asleep or any(device.is_present and not device.is_disabled for device in own):
        return machine
    others = (gpu for gpu in machine.gpus or () if gpu.maker != NVIDIA)
    gpus = (*dict.fromkeys(asleep), *others)
    return replace(machine, gpus=gpus, gpu_switched_off=True, driver_fault=None)


def is_switched_off(machine: Machine) -> bool:
    """Where the system keeps no record of the card, its driver gives it away."""
    has_driver = bool(machine.driver or machine.driver_fault)
    has_no_card = machine.gpus is not None and all(gpu.maker != NVIDIA for gpu in machine.gpus)
    return machine.gpu_switched_off or bool(machine.laptop and has_driver and has_no_card)


def how_to_switch_on() -> str:
    return _(
        "Plug in the charger, and set the GPU mode in your laptop’s control app to Standard or "
        "Hybrid. If you disabled the card yourself, enable it again."
    )
