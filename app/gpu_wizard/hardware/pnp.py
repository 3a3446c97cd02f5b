"""Makes sense of what Windows' Plug and Play manager says about a device."""

import re
from dataclasses import dataclass

from gpu_wizard.model.machine import NVIDIA, Gpu


@dataclass(frozen=True)
class Device:
    description: str
    ids: str  # hardware and compatible ids, joined
    driver_version: str = ""


def as_gpu(device: Device) -> Gpu | None:
    """Goes by PCI class, which leaves out a card's audio and USB functions."""
    found = re.search(r"VEN_([0-9A-F]{4})&DEV_([0-9A-F]{4})", device.ids, re.IGNORECASE)
    if not found or "CC_03" not in device.ids.upper():
        return None
    pci_id = f"{found[1]}:{found[2]}".lower()
    # With no driver, the name is "Microsoft Basic Display Adapter" or "3D Video Controller".
    nameless = pci_id.startswith(NVIDIA) and "nvidia" not in device.description.lower()
    return Gpu(f"NVIDIA GPU {pci_id}" if nameless else device.description, pci_id)


def nvidia_driver(device: Device) -> str | None:
    """32.0.15.6094 is NVIDIA's 560.94. Microsoft's fallback reads like 10.0.26100.1150."""
    found = re.fullmatch(r"\d+\.\d+\.1([1-9])\.([0-9]{1,4})", device.driver_version)
    if not found or f"VEN_{NVIDIA}".upper() not in device.ids.upper():
        return None
    digits = found[1] + found[2].zfill(4)
    return f"{digits[:3]}.{digits[3:]}"
