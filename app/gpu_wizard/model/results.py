"""What detection, verification and the doctor's checks found."""

import os
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from gpu_wizard.base import Problem
from gpu_wizard.model.recipe import Listing

Severity = Literal["good", "warning", "note"]


@dataclass(frozen=True)
class Fact:
    topic: str
    severity: Severity
    text: str
    detail: str = ""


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

    index: int  # as the frameworks count
    name: str
    memory_bytes: int
    attributes: dict[str, int | None]  # by the names in cuda.h, less CU_DEVICE_ATTRIBUTE_
    peers: tuple[int, ...] = ()
    number: int | None = None  # as the live readings count, if there are several cards
    kernel_seconds: float | None = None  # from loading the driver to the checked result
    flops: Speed | None = None
    bandwidth: Speed | None = None  # bytes a second, read plus written
    upload: Speed | None = None
    rows: tuple[tuple[str, str], ...] = ()  # its properties, under their English labels
    figures: tuple[tuple[str, str], ...] = ()  # the few that say the most, likewise

    @property
    def cc(self) -> str:
        major = self.attributes["COMPUTE_CAPABILITY_MAJOR"]
        minor = self.attributes["COMPUTE_CAPABILITY_MINOR"]
        return f"{major}.{minor}"


@dataclass(frozen=True)
class GpuCheck:
    device: str = ""
    driver_cuda: str | None = None
    gpus: tuple[GpuReport, ...] = ()
    finished: bool = False
    problem: Problem | None = None
    text: str = ""  # the whole, as the vendor's own tool would print it
    measured_by: str = ""  # a framework's title, if the vendor has no test of its own

    @property
    def last_line(self) -> str:
        return self.text.rpartition("\n")[2]


@dataclass(frozen=True, kw_only=True)
class ProbeResult:
    framework: str
    title: str  # the framework's
    device: str  # the device that was planned
    step_id: str = ""
    environment: str | None = None  # if it is one of ours
    version: str | None = None
    where: str = ""  # what the framework calls the device that it used
    build: dict[str, str] = field(default_factory=dict)  # what it says about its own build
    libraries: tuple[str, ...] = ()  # the CUDA libraries that really loaded
    step_seconds: float | None = None  # one small training step, on the planned device
    cpu_step_seconds: float | None = None  # the same on the CPU, if that is another device
    # Of a card with no test of its own. jobs/device_table.py has the properties' labels.
    properties: dict[str, bool | int | str] = field(default_factory=dict)
    speeds: dict[str, float] = field(default_factory=dict)  # by their names in GpuReport
    problem: Problem | None = None

    @property
    def card_name(self) -> str | None:
        return str(self.properties.get("name", "")) or None

    @property
    def card_memory_bytes(self) -> int | None:
        size = self.properties.get("memory_bytes") or self.properties.get("unified_memory_bytes")
        return int(size) if size else None

    def speed(self, name: str) -> Speed | None:
        return Speed(self.speeds[name]) if name in self.speeds else None

    @property
    def speed_up(self) -> float | None:
        on_cpu = self.cpu_step_seconds
        return on_cpu / self.step_seconds if on_cpu and self.step_seconds else None


@dataclass(frozen=True)
class Verification:
    check: GpuCheck | None = None
    frameworks: dict[str, ProbeResult] = field(default_factory=dict)  # see Probe.reported_as
    activity: str = ""  # the test that is putting a device to work right now
    imports: dict[str, str] = field(default_factory=dict)  # a project's, each with any error
    import_errors: dict[str, str] = field(default_factory=dict)  # of the doctor's own imports

    @property
    def measured(self) -> list[ProbeResult]:
        """For each device that frameworks have described or timed, the one that found the most."""
        best: dict[str, ProbeResult] = {}
        for result in self.frameworks.values():
            rival = best.get(result.device)
            if not result.problem and _findings(result) > (_findings(rival) if rival else 0):
                best[result.device] = result
        return list(best.values())

    def as_json(self) -> dict[str, Any]:
        check = self.check or GpuCheck()
        return {
            "gpus": [
                *(_gpu_json(gpu, check.device) for gpu in check.gpus),
                *map(_measured_json, self.measured),
            ],
            "problem": check.problem and vars(check.problem),
            "imports": {module: error or None for module, error in self.imports.items()},
            "frameworks": {
                name: {
                    "framework": result.framework,
                    "environment": result.environment,
                    "passed": result.problem is None,
                    "device": result.device,
                    "version": result.version,
                    "step_seconds": result.step_seconds,
                    "cpu_step_seconds": result.cpu_step_seconds,
                    "problem": result.problem and vars(result.problem),
                }
                for name, result in self.frameworks.items()
            },
        }


def _findings(result: ProbeResult) -> int:
    return len(result.properties) + len(result.speeds)


def _gpu_json(gpu: GpuReport, device: str) -> dict[str, Any]:
    speeds = {"flops": gpu.flops, "bandwidth": gpu.bandwidth, "upload": gpu.upload}
    plain = ("name", "cc", "memory_bytes", "attributes", "kernel_seconds")
    measured = {name: speed and vars(speed) for name, speed in speeds.items()}
    source = {"device": device, "measured_with": None}
    return {name: getattr(gpu, name) for name in plain} | measured | source


def _measured_json(result: ProbeResult) -> dict[str, Any]:
    speeds = {name: result.speed(name) for name in ("flops", "bandwidth", "upload")}
    return {
        "name": result.card_name,
        "cc": None,
        "memory_bytes": result.card_memory_bytes,
        "attributes": result.properties,
        "kernel_seconds": None,
        **{name: speed and vars(speed) for name, speed in speeds.items()},
        "device": result.device,
        "measured_with": result.framework,
    }


@dataclass(frozen=True)
class Module:
    """One to import, to see whether its package loads."""

    package: str
    after: tuple[str, ...] = ()  # the framework that it was built for


Confidence = Literal["sure", "likely", "possible"]
CONFIDENCES: tuple[Confidence, ...] = ("sure", "likely", "possible")


class Urgency(IntEnum):
    STOPS = 1  # the framework cannot work
    MAY_STOP = 2
    ASIDE = 3  # worth knowing, but it explains no failed computation


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """What the wizard can do about a finding. Never made from pasted text."""

    frameworks: tuple[str, ...] = ()  # replace each with the build that suits the machine
    packages: tuple[str, ...] = ()
    pages: tuple[Listing, ...] = ()  # where to find those packages, if PyPI lacks them
    pins: tuple[str, ...] = ()  # limits on whatever else comes with them
    reinstall: tuple[str, ...] = ()  # even if the version stays
    remove: tuple[str, ...] = ()
    unset: tuple[str, ...] = ()  # variables that this Python is to ignore
    preload: tuple[str, ...] = ()  # its own libraries, to load before others can hide them
    mends: tuple[str, ...] = ()  # the packages that must load afterwards


@dataclass(frozen=True)
class Symptom:
    cause: str
    evidence: str
    remedy: Remedy = field(default_factory=Remedy)
    urgency: Urgency = Urgency.STOPS
    confidence: Confidence = "sure"
    advice: str = ""  # in place of the cause's usual advice
    about: tuple[str, ...] = ()  # the packages that it can stop

    @classmethod
    def of_variable(cls, name: str) -> "Symptom":
        evidence = f"{name}={os.environ.get(name)}"
        return cls("stray-variable", evidence, Remedy(unset=(name,)), Urgency.MAY_STOP)
