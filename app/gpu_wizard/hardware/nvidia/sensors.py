"""An NVIDIA card's sensors, limits and programs. Only a child may import this."""

from functools import cache
from typing import Any

import pynvml

from gpu_wizard.hardware.nvidia.nvml import handles, optional, start
from gpu_wizard.model.readings import Program, Reading, Slowdown

Slot = tuple[int, ...]  # PCI domain, bus and device

_FASTEST_MHZ = 10_000  # anything more is a field that the driver could not read
# The bits of nvmlClocksEventReasons, gravest first. HwSlowdown also comes with the two before it.
_SLOWDOWNS: dict[Slowdown, int] = {
    "heat": 0x20 | 0x40,
    "power-supply": 0x80,
    "hardware": 0x08,
    "power-limit": 0x04,
}
# By PCIe generation, after the line code's overhead.
_LANE_BYTES_PER_S = {1: 250e6, 2: 500e6, 3: 984.6e6, 4: 1969e6, 5: 3938e6, 6: 7563e6}


def readings() -> list[Reading]:
    return [_read(card, name, limit) for card, name, limit in _cards()]


def number(slot: Slot) -> int | None:
    """The card's place among the readings. CUDA counts otherwise, from the fastest card."""
    found = (optional(pynvml.nvmlDeviceGetPciInfo, card) for card, _name, _limit in _cards())
    slots = [pci and (pci.domain, pci.bus, pci.device) for pci in found]
    return slots.index(slot) if slot in slots else None


def highest_clock_khz(slot: Slot) -> int | None:
    """A GeForce boosts past the clock that CUDA lists, but not past this one."""
    if (card := _card_in(slot)) is None:
        return None
    megahertz = optional(pynvml.nvmlDeviceGetMaxClockInfo, card, pynvml.NVML_CLOCK_SM)
    return megahertz * 1000 if megahertz and megahertz < _FASTEST_MHZ else None


def link_bytes_per_s(slot: Slot) -> float | None:
    """What the card's slot can carry now. An idle card lowers it, so ask right after a transfer."""
    if (card := _card_in(slot)) is None:
        return None
    generation = optional(pynvml.nvmlDeviceGetCurrPcieLinkGeneration, card)
    lanes = optional(pynvml.nvmlDeviceGetCurrPcieLinkWidth, card)
    return _LANE_BYTES_PER_S.get(generation, 0) * (lanes or 0) or None


def _card_in(slot: Slot) -> Any:
    at = number(slot)
    return None if at is None else _cards()[at][0]


@cache
def _cards() -> list[tuple[Any, str, int | None]]:
    """Each with what never changes: its name, and the temperature at which it slows down."""
    try:
        start()
        cards = handles()
    except pynvml.NVMLError:
        return []
    found = []
    for card in cards:
        ask = pynvml.nvmlDeviceGetTemperatureThreshold
        limit = optional(ask, card, pynvml.NVML_TEMPERATURE_THRESHOLD_GPU_MAX)
        limit = limit or optional(ask, card, pynvml.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN)
        found.append((card, optional(pynvml.nvmlDeviceGetName, card) or "NVIDIA GPU", limit))
    return found


def _read(card: Any, name: str, temperature_limit: int | None) -> Reading:
    load = optional(pynvml.nvmlDeviceGetUtilizationRates, card)
    # Like nvidia-smi, the newer call leaves out what the driver keeps for itself.
    memory = optional(pynvml.nvmlDeviceGetMemoryInfo, card, pynvml.nvmlMemory_v2)
    memory = memory or optional(pynvml.nvmlDeviceGetMemoryInfo, card)
    milliwatts = optional(pynvml.nvmlDeviceGetPowerUsage, card)
    limit = optional(pynvml.nvmlDeviceGetEnforcedPowerLimit, card)
    reasons = _first(card, "CurrentClocksEventReasons", "CurrentClocksThrottleReasons") or 0
    return Reading(
        name=name,
        utilization=load and load.gpu,
        memory_used_bytes=memory and memory.used,
        memory_bytes=memory and memory.total,
        temperature=optional(pynvml.nvmlDeviceGetTemperature, card, pynvml.NVML_TEMPERATURE_GPU),
        temperature_limit=temperature_limit,
        power_watts=milliwatts and milliwatts / 1000,
        power_limit_watts=limit and limit / 1000,
        slowed_by=next((cause for cause, bits in _SLOWDOWNS.items() if reasons & bits), None),
        processes=_programs(card),
    )


def _programs(card: Any) -> tuple[Program, ...] | None:
    kinds = ("GraphicsRunningProcesses", "ComputeRunningProcesses")
    lists = [_first(card, f"{kind}_v3", f"{kind}_v2") for kind in kinds]
    if lists == [None, None]:
        return None
    used = {one.pid: one.usedGpuMemory for listed in lists for one in listed or ()}
    return tuple(Program(pid=pid, memory_bytes=size) for pid, size in used.items())


def _first(card: Any, *queries: str) -> Any:
    """Older drivers know only the later ones."""
    calls = filter(None, (getattr(pynvml, f"nvmlDeviceGet{query}", None) for query in queries))
    answers = (optional(call, card) for call in calls)
    return next((answer for answer in answers if answer is not None), None)
