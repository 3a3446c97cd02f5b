"""The fields of NVIDIA's deviceQuery sample, and the theoretical figures that follow from them.

The text keeps the sample's English labels, which teachers and forums know by sight.
"""

import string
import sys
from collections.abc import Callable
from itertools import permutations

from gpu_wizard.base import N_, bundled_toml, units
from gpu_wizard.model.results import GpuCheck, GpuReport

_CORES_PER_SM = {"2.0": 32, "2.1": 48, "3": 192, "6.0": 64, "7": 64, "8.0": 64}
_USUAL_CORES_PER_SM = 128
_COMPUTE_MODES = {0: "Default", 1: "Exclusive Thread", 2: "Prohibited", 3: "Exclusive Process"}

_READINGS: dict[str, Callable[[int], object]] = {
    "yes": lambda value: "Yes" if value else "No",
    "enabled": lambda value: "Enabled" if value else "Disabled",
    "tcc": lambda value: "TCC" if value else "WDDM",
    "mhz": lambda value: round(value / 1000),
    "mode": lambda value: _COMPUTE_MODES.get(value, value),
}


class _Reader(string.Formatter):
    def format_field(self, value: int | None, format_spec: str) -> str:
        return "N/A" if value is None else str(_READINGS.get(format_spec, str)(value))


def cores_per_sm(cc: str) -> int:
    return _CORES_PER_SM.get(cc) or _CORES_PER_SM.get(cc.partition(".")[0], _USUAL_CORES_PER_SM)


def cores(gpu: GpuReport) -> int:
    return (gpu.attributes["MULTIPROCESSOR_COUNT"] or 0) * cores_per_sm(gpu.cc)


def peak_flops(gpu: GpuReport, boosted_khz: int | None) -> float | None:
    """A multiply and an add per core and cycle. A GeForce can boost past its listed clock."""
    clock_khz = max(gpu.attributes["CLOCK_RATE"] or 0, boosted_khz or 0)
    return 2 * cores(gpu) * clock_khz * 1e3 or None


def peak_bandwidth(gpu: GpuReport) -> float | None:
    """The whole bus, twice per memory cycle."""
    clock_khz, bits = gpu.attributes["MEMORY_CLOCK_RATE"], gpu.attributes["GLOBAL_MEMORY_BUS_WIDTH"]
    return 2 * (clock_khz or 0) * 1e3 * (bits or 0) / 8 or None


def rows(check: GpuCheck, gpu: GpuReport) -> list[tuple[str, str]]:
    values = gpu.attributes | {
        "driver_cuda": check.driver_cuda,
        "cc": gpu.cc,
        "memory_bytes": gpu.memory_bytes,
        "mebibytes": round(gpu.memory_bytes / 2**20),
        "per_sm": cores_per_sm(gpu.cc),
        "cores": cores(gpu),
    }
    forms = bundled_toml("device_query.toml")["rows"]
    shown = (label for label in forms if sys.platform == "win32" or "WDDM" not in label)
    return [(label, _Reader().format(forms[label], **values)) for label in shown]


def figures(gpu: GpuReport) -> tuple[tuple[str, str], ...]:
    clock_khz, cache = gpu.attributes["CLOCK_RATE"], gpu.attributes["L2_CACHE_SIZE"]
    known = {
        N_("CUDA cores"): cores(gpu) and f"{cores(gpu):,}",
        N_("GPU memory"): units.memory(gpu.memory_bytes),
        N_("Compute capability"): gpu.cc,
        N_("Multiprocessors"): gpu.attributes["MULTIPROCESSOR_COUNT"],
        N_("Clock"): clock_khz and f"{clock_khz / 1e6:.2f} GHz",
        N_("L2 cache"): cache and f"{round(cache / 2**20, 2):g} MB",
    }
    return tuple((label, str(value)) for label, value in known.items() if value)


def as_text(check: GpuCheck) -> str:
    lines = [f"Detected {len(check.gpus)} CUDA Capable device(s)"]
    for gpu in check.gpus:
        lines += ["", f'Device {gpu.index}: "{gpu.name}"']
        lines += [f"  {label + ':':<48}{value}" for label, value in rows(check, gpu)]
    for gpu, other in permutations(check.gpus, 2):
        way = f"{gpu.name} (GPU{gpu.index}) -> {other.name} (GPU{other.index})"
        lines.append(f"> Peer access from {way} : {'Yes' if other.index in gpu.peers else 'No'}")
    summary = f"CUDA Driver Version = {check.driver_cuda or 'N/A'}, NumDevs = {len(check.gpus)}"
    lines += ["", f"deviceQuery, CUDA Driver = driver API, {summary}"]
    if check.problem:
        lines += [check.problem.details, "Result = FAIL"]
    elif check.finished:
        lines.append("Result = PASS")
    return "\n".join(lines)
