"""Makes sense of what Windows' Plug and Play manager says about a device."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from gpu_wizard.model.machine import Gpu, Machine


@dataclass(frozen=True)
class Device:
    description: str
    ids: str  # hardware and compatible ids, joined
    driver_version: str = ""
    is_present: bool = True
    is_disabled: bool = False


def as_gpu(device: Device) -> Gpu | None:
    """Goes by PCI class, which leaves out a card's audio and USB functions."""
    found = re.search(r"VEN_([0-9A-F]{4})&DEV_([0-9A-F]{4})", device.ids, re.IGNORECASE)
    if not found or "CC_03" not in device.ids.upper():
        return None
    pci_id = f"{found[1]}:{found[2]}".lower()
    return Gpu(device.description, pci_id)


def known_devices() -> list[Device]:
    if sys.platform == "win32":
        from gpu_wizard.hardware.windows import known_pci_devices

        with suppress(OSError):
            return known_pci_devices()
    return []


def with_drivers(machine: Machine, maker: str, devices: Iterable[Device]) -> Machine:
    """Gives that maker's cards the versions of their drivers."""
    versions = {
        gpu.pci_id: device.driver_version or None
        for device in devices
        if device.is_present and (gpu := as_gpu(device)) and gpu.maker == maker
    }
    gpus = (replace(gpu, driver=versions.get(gpu.pci_id, gpu.driver)) for gpu in machine.gpus or ())
    return replace(machine, gpus=tuple(gpus))


def is_basic_driver(version: str | None) -> bool:
    """Microsoft's fallback has the number of Windows itself, such as 10.0.26100.1150."""
    return bool(version and version.startswith("10.0."))
