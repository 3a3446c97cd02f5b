"""The sensors of a Mac's GPUs. Apple's own chips tell heat and power only to private interfaces."""

import sys

assert sys.platform != "win32"

import re
from functools import cache
from pathlib import Path

import psutil

from gpu_wizard.base import process
from gpu_wizard.hardware import macos
from gpu_wizard.model import makers
from gpu_wizard.model.machine import Gpu
from gpu_wizard.model.readings import Reading

PROGRAM = Path("/usr/sbin/ioreg")

# By the start of the driver's class. An NVIDIA card's is "nvAccelerator".
_MAKERS = {"AGX": makers.APPLE, "AMD": makers.AMD, "Intel": makers.INTEL, "nv": makers.NVIDIA}
_INTEGRATED = ("AGX", "Intel")


def readings() -> list[Reading]:
    if not PROGRAM.exists():
        return []
    argv = [str(PROGRAM), "-r", "-d", "1", "-w", "0", "-c", "IOAccelerator"]
    entries = process.run(argv, timeout_s=10).stdout.split("+-o ")[1:]
    return list(filter(None, map(_reading, entries)))


def _reading(entry: str) -> Reading | None:
    statistics = re.search(r'"PerformanceStatistics" = \{(.*)', entry)
    if not statistics:
        return None
    numbers = {key: int(value) for key, value in re.findall(r'"([^"]+)"=(\d+)', statistics[1])}

    def first(*keys: str) -> int | None:
        return next((numbers[key] for key in keys if key in numbers), None)

    # Only Apple's own chips have their name here.
    model = re.search(r'"model" = <?"([^"]+)"', entry)
    maker = next((maker for start, maker in _MAKERS.items() if entry.startswith(start)), None)
    card = Gpu(model[1]) if model else _listed(maker)
    is_integrated = entry.startswith(_INTEGRATED)
    if re.search(r'"poweredOffByAGC" ?= ?(1|Yes)', entry):
        return Reading(name=card.name, integrated=is_integrated, asleep=True)
    used, total = first("inUseVidMemoryBytes", "vramUsedBytes"), card.memory_bytes
    if is_integrated:
        used = first("In use system memory", "inUseSysMemoryBytes")
    if entry.startswith("AGX"):
        total = psutil.virtual_memory().total
    return Reading(
        name=card.name,
        integrated=is_integrated,
        utilization=first("Device Utilization %", "GPU Activity(%)"),
        memory_used_bytes=used,
        memory_bytes=total,
        temperature=first("Temperature(C)"),
        power_watts=first("Total Power(W)"),
    )


@cache
def _listed(maker: str | None) -> Gpu:
    cards = {gpu for gpu in macos.gpus() or () if gpu.maker == maker}
    if len(cards) == 1:
        return cards.pop()
    return Gpu(f"{makers.NAMES.get(maker or '', '')} GPU".strip())
