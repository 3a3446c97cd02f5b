"""Makes sense of what Windows' Plug and Play manager says about a device."""

import re
from dataclasses import dataclass

from gpu_wizard.model.machine import Gpu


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
