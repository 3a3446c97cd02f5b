"""NVIDIA's Jetson boards, whose driver is part of the system image and is never touched."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base import _
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.hardware.nvidia.cards import NvidiaCard, nvidia_gpus
from gpu_wizard.model.build import Build
from gpu_wizard.model.machine import Gpu, Machine

# By the number of the Tegra chip: Nano and TX1, TX2, Xavier, Orin, Thor.
_CAPABILITIES = {"210": "5.3", "186": "6.2", "194": "7.2", "234": "8.7", "264": "11.0"}


def is_jetson(machine: Machine) -> bool:
    if machine.platform != "linux-aarch64":
        return False
    gpus = nvidia_gpus(machine)
    return "tegra" in (machine.kernel or "") or any(
        gpu.cc in _CAPABILITIES.values() or re.search("jetson|tegra|nvgpu", gpu.name, re.I)
        for gpu in gpus
    )


def with_its_gpu(machine: Machine, root: Path) -> Machine:
    """It is on no PCI bus, and before JetPack 6 there is no NVML to ask."""
    tree = root / "proc/device-tree"
    chip = re.search(r"nvidia,tegra([0-9]{3})", read_or_empty(tree / "compatible"))
    if not chip or chip[1] not in _CAPABILITIES or any(gpu.cc for gpu in nvidia_gpus(machine)):
        return machine
    name = read_or_empty(tree / "model").strip("\0\n ") or "NVIDIA Jetson"
    return replace(machine, gpus=(Gpu(name, cc=_CAPABILITIES[chip[1]]),), driver_fault=None)


def has_code(build: Build, cards: Sequence[NvidiaCard]) -> bool:
    """Code for a desktop card of the same generation does not run on these chips."""
    kernels = (build.kernels or "").replace("+PTX", "").split()
    return bool(cards) and all(card.cc in kernels for card in cards)


def about_the_driver() -> str:
    return _("A Jetson’s driver comes with JetPack, so the wizard leaves it alone.")


def where_to_get_builds() -> str:
    return _(
        "The usual builds have no code for this Jetson. To use its GPU, get the build for your "
        "JetPack from NVIDIA, at docs.nvidia.com/deeplearning/frameworks."
    )
