"""For a card with no self-test of ours: what a framework said of it, in the form of such a test."""

from collections.abc import Callable
from typing import Any

from gpu_wizard.base import N_, _, units
from gpu_wizard.model.results import GpuCheck, GpuReport, ProbeResult, Verification

_MOST_FIGURES = 6


def _yes(value: object) -> str:
    return _("Yes") if value else _("No")


def _size(size_bytes: int) -> str:
    if size_bytes < 2**20:
        return f"{round(size_bytes / 2**10):g} KB"
    return f"{round(size_bytes / 2**20, 2):g} MB"


def _clock(kilohertz: int) -> str:
    return f"{kilohertz / 1e6:.2f} GHz"


# Each property's label and form. Those that say the most come first.
_PROPERTIES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "cores": (N_("GPU cores"), str),
    "multiprocessors": (N_("Multiprocessors"), str),
    "execution_units": (N_("Execution units"), str),
    "memory_bytes": (N_("GPU memory"), units.memory),
    "unified_memory_bytes": (N_("Unified memory"), units.memory),
    "usable_memory_bytes": (N_("For the GPU"), units.memory),
    "architecture": (N_("Architecture"), str),
    "metal": (N_("Metal support"), str),
    "subslices": (N_("Subslices"), str),
    "clock_khz": (N_("Clock"), _clock),
    "l2_cache_bytes": (N_("L2 cache"), _size),
    "memory_bus_bits": (N_("Memory bus"), "{} bit".format),
    "float64": (N_("Double precision"), _yes),
    "float16": (N_("Half precision"), _yes),
    "integrated": (N_("Integrated GPU"), _yes),
    "warp_size": (N_("Warp size"), str),
    "memory_clock_khz": (N_("Memory clock"), _clock),
    "threads_per_multiprocessor": (N_("Threads per multiprocessor"), str),
    "threads_per_group": (N_("Threads per work group"), str),
    "local_memory_bytes": (N_("Local memory per work group"), _size),
    "driver": (N_("Driver"), str),
    "hip": (N_("HIP version"), str),
    "platform": (N_("Platform"), str),
    "system": (N_("System"), str),
    "pci_id": (N_("PCI ID"), str),
    "slot": (N_("PCI address"), str),
}


def checks(found: Verification) -> list[GpuCheck]:
    """The cards' own test, and then one for each other device that a framework has measured."""
    return [*filter(None, [found.check]), *map(_check, found.measured)]


def _check(result: ProbeResult) -> GpuCheck:
    known = result.properties
    rows = [
        (label, form(known[key]))
        for key, (label, form) in _PROPERTIES.items()
        if known.get(key) or known.get(key) is False  # a driver gives 0 for what it does not know
    ]
    source = N_("Measured with"), f"{result.title} {result.version or ''}".strip()
    gpu = GpuReport(
        index=0,
        name=result.card_name or "GPU",
        memory_bytes=result.card_memory_bytes or 0,
        attributes={},
        flops=result.speed("flops"),
        bandwidth=result.speed("bandwidth"),
        upload=result.speed("upload"),
        rows=(*rows, source),
        figures=tuple(rows[:_MOST_FIGURES]),
    )
    text = "\n".join([gpu.name, *(f"  {_(label)}: {value}" for label, value in gpu.rows)])
    return GpuCheck(result.device, gpus=(gpu,), finished=True, text=text, measured_by=result.title)
