"""The fields of NVIDIA's deviceQuery sample, and the theoretical figures that follow from them.

The text keeps the sample's English labels, which teachers and forums know by sight.
"""

import string
import sys
from collections.abc import Callable

from gpu_wizard.base.i18n import N_
from gpu_wizard.model.results import GpuCheck, GpuReport

_CORES_PER_SM = {"2.0": 32, "2.1": 48, "3": 192, "6.0": 64, "7": 64, "8.0": 64}
_USUAL_CORES_PER_SM = 128
_COMPUTE_MODES = {0: "Default", 1: "Exclusive Thread", 2: "Prohibited", 3: "Exclusive Process"}

# In a template, {NAME:yes} reads as Yes or No, and {NAME:mhz} turns kHz into MHz.
_FIELDS = (
    (N_("CUDA Driver Version / Runtime Version"), "{driver_cuda} / not used"),
    (N_("CUDA Capability Major/Minor version number"), "{cc}"),
    (N_("Total amount of global memory"), "{mebibytes} MBytes ({memory_bytes} bytes)"),
    (
        N_("Multiprocessors x CUDA Cores/MP"),
        "{MULTIPROCESSOR_COUNT} x {per_sm} = {cores} CUDA Cores",
    ),
    (N_("GPU Max Clock rate"), "{CLOCK_RATE:mhz} MHz"),
    (N_("Memory Clock rate"), "{MEMORY_CLOCK_RATE:mhz} MHz"),
    (N_("Memory Bus Width"), "{GLOBAL_MEMORY_BUS_WIDTH}-bit"),
    (N_("L2 Cache Size"), "{L2_CACHE_SIZE} bytes"),
    (
        N_("Maximum Texture Dimension Size (x,y,z)"),
        "1D=({MAXIMUM_TEXTURE1D_WIDTH}),"
        " 2D=({MAXIMUM_TEXTURE2D_WIDTH}, {MAXIMUM_TEXTURE2D_HEIGHT}),"
        " 3D=({MAXIMUM_TEXTURE3D_WIDTH}, {MAXIMUM_TEXTURE3D_HEIGHT}, {MAXIMUM_TEXTURE3D_DEPTH})",
    ),
    (
        N_("Maximum Layered 1D Texture Size, (num) layers"),
        "1D=({MAXIMUM_TEXTURE1D_LAYERED_WIDTH}), {MAXIMUM_TEXTURE1D_LAYERED_LAYERS} layers",
    ),
    (
        N_("Maximum Layered 2D Texture Size, (num) layers"),
        "2D=({MAXIMUM_TEXTURE2D_LAYERED_WIDTH}, {MAXIMUM_TEXTURE2D_LAYERED_HEIGHT}),"
        " {MAXIMUM_TEXTURE2D_LAYERED_LAYERS} layers",
    ),
    (N_("Total amount of constant memory"), "{TOTAL_CONSTANT_MEMORY} bytes"),
    (N_("Total amount of shared memory per block"), "{MAX_SHARED_MEMORY_PER_BLOCK} bytes"),
    (N_("Total shared memory per multiprocessor"), "{MAX_SHARED_MEMORY_PER_MULTIPROCESSOR} bytes"),
    (N_("Total number of registers available per block"), "{MAX_REGISTERS_PER_BLOCK}"),
    (N_("Warp size"), "{WARP_SIZE}"),
    (N_("Maximum number of threads per multiprocessor"), "{MAX_THREADS_PER_MULTIPROCESSOR}"),
    (N_("Maximum number of threads per block"), "{MAX_THREADS_PER_BLOCK}"),
    (
        N_("Max dimension size of a thread block (x,y,z)"),
        "({MAX_BLOCK_DIM_X}, {MAX_BLOCK_DIM_Y}, {MAX_BLOCK_DIM_Z})",
    ),
    (
        N_("Max dimension size of a grid size (x,y,z)"),
        "({MAX_GRID_DIM_X}, {MAX_GRID_DIM_Y}, {MAX_GRID_DIM_Z})",
    ),
    (N_("Maximum memory pitch"), "{MAX_PITCH} bytes"),
    (N_("Texture alignment"), "{TEXTURE_ALIGNMENT} bytes"),
    (
        N_("Concurrent copy and kernel execution"),
        "{GPU_OVERLAP:yes} with {ASYNC_ENGINE_COUNT} copy engine(s)",
    ),
    (N_("Run time limit on kernels"), "{KERNEL_EXEC_TIMEOUT:yes}"),
    (N_("Integrated GPU sharing Host Memory"), "{INTEGRATED:yes}"),
    (N_("Support host page-locked memory mapping"), "{CAN_MAP_HOST_MEMORY:yes}"),
    (N_("Concurrent kernel execution"), "{CONCURRENT_KERNELS:yes}"),
    (N_("Alignment requirement for Surfaces"), "{SURFACE_ALIGNMENT:yes}"),
    (N_("Device has ECC support"), "{ECC_ENABLED:enabled}"),
    *(
        [(N_("CUDA Device Driver Mode (TCC or WDDM)"), "{TCC_DRIVER:tcc}")]
        * (sys.platform == "win32")
    ),
    (N_("Device supports Unified Addressing (UVA)"), "{UNIFIED_ADDRESSING:yes}"),
    (N_("Device supports Managed Memory"), "{MANAGED_MEMORY:yes}"),
    (N_("Device supports Compute Preemption"), "{COMPUTE_PREEMPTION_SUPPORTED:yes}"),
    (N_("Supports Cooperative Kernel Launch"), "{COOPERATIVE_LAUNCH:yes}"),
    (N_("Supports MultiDevice Co-op Kernel Launch"), "{COOPERATIVE_MULTI_DEVICE_LAUNCH:yes}"),
    (
        N_("Device PCI Domain ID / Bus ID / location ID"),
        "{PCI_DOMAIN_ID} / {PCI_BUS_ID} / {PCI_DEVICE_ID}",
    ),
    (N_("Compute Mode"), "{COMPUTE_MODE:mode}"),
)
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


def peak_flops(gpu: GpuReport) -> float | None:
    """A multiply and an add per core and cycle. A GeForce can boost past its listed clock."""
    return 2 * cores(gpu) * (gpu.attributes["CLOCK_RATE"] or 0) * 1e3 or None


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
    return [(label, _Reader().format(template, **values)) for label, template in _FIELDS]


def as_text(check: GpuCheck) -> str:
    lines = [f"Detected {len(check.gpus)} CUDA Capable device(s)"]
    for gpu in check.gpus:
        lines += ["", f'Device {gpu.index}: "{gpu.name}"']
        lines += [f"  {label + ':':<48}{value}" for label, value in rows(check, gpu)]
    lines += [
        f"> Peer access from {gpu.name} (GPU{gpu.index}) -> {other.name} (GPU{other.index}) : "
        + ("Yes" if other.index in gpu.peers else "No")
        for gpu in check.gpus
        for other in check.gpus
        if other is not gpu
    ]
    summary = f"CUDA Driver Version = {check.driver_cuda or 'N/A'}, NumDevs = {len(check.gpus)}"
    lines += ["", f"deviceQuery, CUDA Driver = driver API, {summary}"]
    if check.problem:
        lines += [check.problem.details, "Result = FAIL"]
    elif check.finished:
        lines.append("Result = PASS")
    return "\n".join(lines)
