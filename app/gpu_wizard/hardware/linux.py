"""Linux and WSL, read from /proc, /sys and /etc. Tests pass another root."""

import os
import platform
import re
import sys
from pathlib import Path

from gpu_wizard.base.text import read_or_empty
from gpu_wizard.hardware import unix
from gpu_wizard.model.machine import AMD, INTEL, NVIDIA, Gpu, Machine, architecture

assert sys.platform != "win32"

_VENDOR_NAMES = {NVIDIA: "NVIDIA", AMD: "AMD", INTEL: "Intel"}
_PCI_NAME_LISTS = ("usr/share/hwdata/pci.ids", "usr/share/misc/pci.ids", "usr/share/pci.ids")
_DISPLAY_CLASS = "0x03"  # 0x0300 is VGA; a laptop's second card is 0x0302


def describe(root: Path = Path("/")) -> Machine:
    release = os_release(root)
    kernel = read_or_empty(root / "proc/sys/kernel/osrelease").strip()
    wsl = "microsoft" in kernel.lower()
    name = release.get("NAME", "Linux").removesuffix(" GNU/Linux")
    atomic = " atomic" * (root / "run/ostree-booted").exists()  # where dnf cannot install
    return Machine(
        os="wsl" if wsl else "linux",
        os_version=f"{name} {release.get('VERSION_ID', '')}{atomic}".strip(),
        arch=architecture(platform.machine()),
        glibc=_glibc(),
        admin=unix.can_elevate(),
        driver=loaded_driver(root),
        gpus=None if wsl else _cards_on_bus(root),  # WSL's bus shows no real card
        container=any((root / mark).exists() for mark in (".dockerenv", "run/.containerenv")),
        kernel=kernel if re.fullmatch(r"[0-9][A-Za-z0-9._+-]{0,63}", kernel) else None,
        secure_boot=_secure_boot(root),
        runfile_driver=(root / "usr/bin/nvidia-uninstall").exists(),
    )


def os_release(root: Path) -> dict[str, str]:
    text = read_or_empty(root / "etc/os-release") or read_or_empty(root / "usr/lib/os-release")
    return dict(re.findall(r"""^(\w+)=["']?([^"'\n]*)""", text, re.MULTILINE))


def loaded_driver(root: Path) -> str | None:
    """The kernel module's version, which stays readable when NVML refuses to start."""
    text = read_or_empty(root / "proc/driver/nvidia/version")
    found = re.match(r"NVRM version:.*?\s([0-9]{3}(?:\.[0-9]{1,4}){1,2})\s", text)
    return found[1] if found else None


def _secure_boot(root: Path) -> bool | None:
    try:
        states = [path.read_bytes() for path in root.glob("sys/firmware/efi/efivars/SecureBoot-*")]
    except OSError:
        return None
    return any(state.endswith(b"\1") for state in states)


def _glibc() -> str | None:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ") or None
    except (OSError, ValueError):  # musl
        return None


def _cards_on_bus(root: Path) -> tuple[Gpu, ...] | None:
    try:
        devices = sorted((root / "sys/bus/pci/devices").iterdir())
    except OSError:
        return None
    cards = []
    for device in devices:
        kind, vendor, model = (
            read_or_empty(device / name).strip() for name in ("class", "vendor", "device")
        )
        if not kind:
            return None
        if kind.startswith(_DISPLAY_CLASS):
            pci_id = f"{vendor.removeprefix('0x')}:{model.removeprefix('0x')}"
            if not re.fullmatch(r"[0-9a-f]{4}:[0-9a-f]{4}", pci_id):  # unplugged as we read
                return None
            cards.append(Gpu(_name(root, pci_id), pci_id))
    return tuple(cards)


def _name(root: Path, pci_id: str) -> str:
    """From the system's PCI list, where "GP106 [GeForce GTX 1060 6GB]" ends in the shop name."""
    vendor, model = pci_id.split(":")
    listing = next(filter(None, (read_or_empty(root / path) for path in _PCI_NAME_LISTS)), "")
    section = re.split(r"\n[0-9a-f]{4}  ", listing.partition(f"\n{vendor}  ")[2], maxsplit=1)[0]
    found = re.search(rf"^\t{model}  (?:.*\[(.+)\]|(.+))$", section, re.MULTILINE)
    name = (found[1] or found[2]) if found else f"GPU {pci_id}"
    return f"{_VENDOR_NAMES.get(vendor, '')} {name}".strip()
