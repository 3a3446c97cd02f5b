"""What verification found."""

from dataclasses import dataclass, field
from typing import Any

from gpu_wizard.base.errors import Problem


@dataclass(frozen=True)
class Speed:
    measured: float
    theoretical: float | None = None

    @property
    def share(self) -> float | None:
        return self.measured / self.theoretical if self.theoretical else None


@dataclass(frozen=True, kw_only=True)
class GpuReport:
    """Filled in as the self-test goes; None is "not measured"."""

    index: int
    name: str
    memory_bytes: int
    attributes: dict[str, int | None]  # by the names in cuda.h, less CU_DEVICE_ATTRIBUTE_
    peers: tuple[int, ...] = ()
    kernel_seconds: float | None = None  # from loading the driver to the checked result
    flops: Speed | None = None
    bandwidth: Speed | None = None  # bytes a second, read plus written
    upload: Speed | None = None

    @property
    def cc(self) -> str:
        major, minor = (
            self.attributes[f"COMPUTE_CAPABILITY_{part}"] for part in ("MAJOR", "MINOR")
        )
        return f"{major}.{minor}"


@dataclass(frozen=True)
class GpuCheck:
    driver_cuda: str | None = None
    gpus: tuple[GpuReport, ...] = ()
    finished: bool = False
    problem: Problem | None = None


@dataclass(frozen=True, kw_only=True)
class ProbeResult:
    device: str  # the device that was planned
    version: str | None = None
    where: str = ""  # what the framework calls the device that it used
    build: dict[str, str] = field(default_factory=dict)  # what it says about its own build
    libraries: tuple[str, ...] = ()  # the CUDA libraries that really loaded
    problem: Problem | None = None


@dataclass(frozen=True)
class Verification:
    check: GpuCheck | None = None
    frameworks: dict[str, ProbeResult] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        check = self.check or GpuCheck()
        return {
            "gpus": [_gpu_json(gpu) for gpu in check.gpus],
            "problem": check.problem and vars(check.problem),
            "frameworks": {
                name: {
                    "passed": result.problem is None,
                    "device": result.device,
                    "version": result.version,
                    "problem": result.problem and vars(result.problem),
                }
                for name, result in self.frameworks.items()
            },
        }


def _gpu_json(gpu: GpuReport) -> dict[str, Any]:
    speeds = {"flops": gpu.flops, "bandwidth": gpu.bandwidth, "upload": gpu.upload}
    return {
        "name": gpu.name,
        "cc": gpu.cc,
        "memory_bytes": gpu.memory_bytes,
        "attributes": gpu.attributes,
        "kernel_seconds": gpu.kernel_seconds,
    } | {name: speed and vars(speed) for name, speed in speeds.items()}
