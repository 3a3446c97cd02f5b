"""A card's PCI id and name on Linux. Tests pass another root."""

import re
from pathlib import Path

from gpu_wizard.base.text import read_or_empty
from gpu_wizard.model import makers

_PCI_NAME_LISTS = ("usr/share/hwdata/pci.ids", "usr/share/misc/pci.ids", "usr/share/pci.ids")


def pci_id_of(device: Path) -> str | None:
    """Such as "10de:1c03", from the device's folder in /sys. None if that cannot be read."""
    parts = (read_or_empty(device / name).strip() for name in ("vendor", "device"))
    pci_id = ":".join(part.removeprefix("0x") for part in parts)
    return pci_id if re.fullmatch(r"[0-9a-f]{4}:[0-9a-f]{4}", pci_id) else None


def card_name(root: Path, pci_id: str) -> str:
    """From the system's PCI list, where "GP106 [GeForce GTX 1060 6GB]" ends in the shop name."""
    vendor, model = pci_id.split(":")
    listing = next(filter(None, (read_or_empty(root / path) for path in _PCI_NAME_LISTS)), "")
    section = re.split(r"\n[0-9a-f]{4}  ", listing.partition(f"\n{vendor}  ")[2], maxsplit=1)[0]
    found = re.search(rf"^\t{model}  (?:.*\[(.+)\]|(.+))$", section, re.MULTILINE)
    name = (found[1] or found[2]) if found else f"GPU {pci_id}"
    return f"{makers.NAMES.get(vendor, '')} {name}".strip()
