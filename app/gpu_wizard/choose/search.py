"""Finds the best build for one request in one situation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from gpu_wizard.base.versions import at_least, minor, numbers, starts_with
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.choose.fit import REGISTRIES, Situation, obstacle
from gpu_wizard.hardware.nvidia.cards import can_share_a_driver
from gpu_wizard.model.spec import Request


class Grade(IntEnum):
    NOTHING = 0
    CPU = 1
    OLD_CUDA = 2  # before 11: better than no GPU, but a reason to change the driver
    VULKAN = 3
    NATIVE = 4  # CUDA or Metal


@dataclass(frozen=True)
class Found:
    situation: Situation  # with the cards that the build serves
    build: Build | None = None
    grade: Grade = Grade.NOTHING
    match_cuda: str | None = None  # what a toolkit was asked to go with

    @property
    def merit(self) -> tuple[Grade, tuple[int, ...]]:
        return self.grade, numbers(self.build.version) if self.build else ()


def best(request: Request, situation: Situation, match_cuda: str | None = None) -> Found:
    """Serves every card if some build does so well, and otherwise lets the oldest go."""
    builds = candidates(request, situation)
    options = [_best_of(builds, request, each, match_cuda) for each in _narrowing(situation)]
    return max(options, key=lambda found: found.grade)


def candidates(request: Request, situation: Situation) -> list[Build]:
    builds = situation.catalog.builds(request.framework)
    return [
        _at_patch(build, request.version)
        for build in builds
        if situation.machine.platform in build.on
        and request.variant in (None, build.variant)
        and _is_release(build, request.version)
    ]


def _is_release(build: Build, version: str | None) -> bool:
    if version is None or starts_with(build.version, version) or build.version + ".0" == version:
        return True
    # The catalog lists each series' last patch, and earlier patches are built alike.
    earlier = minor(build.version) == minor(version) and numbers(version) < numbers(build.version)
    return earlier and build.source != "conda-forge"


def _at_patch(build: Build, version: str | None) -> Build:
    if version is None or len(numbers(version)) < 3 or at_least(version, build.version):
        return build
    # Each companion names the exact release that it goes with, so the resolver finds its patch.
    series = tuple(f"{each.rpartition('.')[0]}.*" for each in build.companions)
    return replace(build, version=version, companions=series)


def _narrowing(situation: Situation) -> Iterator[Situation]:
    if not situation.cards:
        yield situation
    for count in range(len(situation.cards), 0, -1):
        if can_share_a_driver(situation.cards[:count], situation.machine):
            yield replace(situation, cards=situation.cards[:count])


def _best_of(
    builds: list[Build], request: Request, situation: Situation, match_cuda: str | None
) -> Found:
    def preference(build: Build) -> tuple[object, ...]:
        cuda = numbers(build.cuda or "0.0")
        full = situation.has_driver_for(build, full=True)
        compiler: tuple[object, ...] = ()
        if request.framework == "toolkit":
            # nvcc emits PTX by default, which a driver older than nvcc rejects.
            compiler = _closeness(cuda, numbers(match_cuda)) if match_cuda else (full,)
        return (
            _grade(build, request),
            not build.on_request,
            compiler,
            numbers(build.version),
            build.source in REGISTRIES,
            cuda[0],
            -cuda[1],  # asks least of the driver, and so stays the same when that is updated
        )

    fitting = [build for build in builds if obstacle(build, situation) is None]
    if not fitting:
        return Found(situation)
    winner = max(fitting, key=preference)
    return Found(situation, winner, _grade(winner, request), match_cuda)


def _closeness(cuda: tuple[int, ...], wanted: tuple[int, ...]) -> tuple[int, int]:
    return -abs(cuda[0] - wanted[0]), -abs(cuda[1] - wanted[1])


def _grade(build: Build, request: Request) -> Grade:
    old = build.cuda and not at_least(build.cuda, "11") and not build.driver_only
    if old and not request.variant:
        return Grade.OLD_CUDA
    return {"cpu": Grade.CPU, "vulkan": Grade.VULKAN}.get(build.device, Grade.NATIVE)
