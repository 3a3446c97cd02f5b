"""The files through which a program reaches a card on Linux. Tests pass another root."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gpu_wizard.hardware.pci_names import pci_id_of
from gpu_wizard.model.machine import Gpu, Machine


def render_nodes(gpu: Gpu, root: Path) -> list[str]:
    """Such as /dev/dri/renderD128. There are none until the kernel has a driver for the card."""

    if not gpu.pci_id:
        return []
    nodes = sorted(root.glob("sys/class/drm/renderD*"))
    return [f"/dev/dri/{node.name}" for node in nodes if pci_id_of(node / "device") == gpu.pci_id]


def are_open_to_us(paths: Iterable[Path]) -> bool:
    """Groups are only one way to get access: a desktop session often has it by ACL."""
    return all(os.access(path, os.R_OK | os.W_OK) for path in paths)


def with_devices(machine: Machine, devices: list[str], root: Path) -> Machine:
    """Notes files that the frameworks will have to open, and whether they can."""
    every = (*machine.gpu_devices, *devices)
    is_allowed = are_open_to_us(root / path.lstrip("/") for path in every)
    return replace(machine, gpu_devices=every, gpu_access=is_allowed)
