"""What Linux's amdgpu driver says about its cards. Tests pass another root."""

import re
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base.text import read_or_empty
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.makers import AMD

COMPUTE_DEVICE = "/dev/kfd"


def with_targets(machine: Machine, root: Path) -> Machine:
    """The kernel knows the target of a card that is newer than our table."""
    targets = {}
    for node in root.glob("sys/class/kfd/kfd/topology/nodes/*/properties"):
        pairs = re.findall(r"(?m)^(\w+) ([0-9]{1,9})$", read_or_empty(node))
        values = {name: int(value) for name, value in pairs}
        if values.get("vendor_id") == int(AMD, 16) and values.get("gfx_target_version"):
            pci_id = f"{AMD}:{values.get('device_id', 0):04x}"
            targets[pci_id] = target_name(values["gfx_target_version"])
    if not (targets and machine.gpus):
        return machine
    gpus = (replace(gpu, target=targets.get(gpu.pci_id or "")) for gpu in machine.gpus)
    return replace(machine, gpus=tuple(gpus))


def target_name(version: int) -> str:
    """110501 is gfx1151, and 90010 is gfx90a."""
    return f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
