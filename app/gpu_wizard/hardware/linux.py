"""Linux and WSL, read from /proc, /sys and /etc. Tests pass another root."""

import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base.text import read_or_empty
from gpu_wizard.elevated.distributions import base_of
from gpu_wizard.hardware import unix
from gpu_wizard.hardware.pci_names import card_name, pci_id_of
from gpu_wizard.model.machine import Gpu, Machine, this_system

assert sys.platform != "win32"

_DISPLAY_CLASS = "0x03"  # 0x0300 is VGA; a laptop's second card is 0x0302


def describe(root: Path = Path("/")) -> Machine:
    release = os_release(root)
    kernel = read_or_empty(root / "proc/sys/kernel/osrelease").strip()
    wsl = "microsoft" in kernel.lower()
    name = release.get("NAME", "Linux").removesuffix(" GNU/Linux")
    version = f"{name} {release.get('VERSION_ID', '')}".strip()
    is_atomic = (root / "run/ostree-booted").exists()  # its package manager cannot install
    return replace(
        this_system(),
        os="wsl" if wsl else "linux",
        os_version=f"{version} atomic" if is_atomic else version,
        os_base=None if is_atomic else base_of(release),
        admin=unix.can_elevate(),
        gpus=None if wsl else _cards_on_bus(root),  # WSL's bus shows no real card
        container=any((root / mark).exists() for mark in (".dockerenv", "run/.containerenv")),
        scheduler=_scheduler(),
        kernel=kernel if re.fullmatch(r"[0-9][A-Za-z0-9._+-]{0,63}", kernel) else None,
        laptop=None if wsl else any(root.glob("sys/class/power_supply/BAT*")),
        secure_boot=_secure_boot(root),
    )


def os_release(root: Path) -> dict[str, str]:
    text = read_or_empty(root / "etc/os-release") or read_or_empty(root / "usr/lib/os-release")
    return dict(re.findall(r"""^(\w+)=["']?([^"'\n]*)""", text, re.MULTILINE))


def _scheduler() -> str | None:
    """Slurm may bring a "qsub" of its own."""
    programs = {"sbatch": "Slurm", "qsub": "PBS", "bsub": "LSF"}
    return next((programs[name] for name in programs if shutil.which(name)), None)


def _secure_boot(root: Path) -> bool | None:
    try:
        states = [path.read_bytes() for path in root.glob("sys/firmware/efi/efivars/SecureBoot-*")]
    except OSError:
        return None
    return any(state.endswith(b"\1") for state in states)


def _cards_on_bus(root: Path) -> tuple[Gpu, ...] | None:
    try:
        devices = sorted((root / "sys/bus/pci/devices").iterdir())
    except OSError:
        return None
    cards = []
    for device in devices:
        kind = read_or_empty(device / "class").strip()
        if not kind:
            return None
        if kind.startswith(_DISPLAY_CLASS):
            if not (pci_id := pci_id_of(device)):  # unplugged as we read
                return None
            cards.append(Gpu(card_name(root, pci_id), pci_id))
    return tuple(cards)
