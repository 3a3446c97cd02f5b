"""Finds the best build for each request in one situation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from gpu_wizard.base import _, at_least, minor, numbers, starts_with, within
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Framework, Situation
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.choose import sharing
from gpu_wizard.model.build import REGISTRIES, Build
from gpu_wizard.model.spec import Asked, Request, Spec


@dataclass(frozen=True)
class Found:
    situation: Situation  # with the cards that the build serves
    build: Build | None = None
    grade: Grade = Grade.NOTHING
    clashes: bool = False  # with the other frameworks in its environment

    @property
    def rank(self) -> tuple[Grade, tuple[int, ...]]:
        return self.grade, numbers(self.build.version) if self.build else ()


@dataclass(frozen=True)
class Scenario:
    """What each request would get in one situation."""

    situation: Situation
    found: dict[Request, Found]

    @classmethod
    def of(cls, situation: Situation, spec: Spec) -> "Scenario":
        frameworks, machine = situation.catalog.frameworks, situation.machine
        found: dict[Request, Found] = {}
        for request in sorted(spec.requests, key=lambda it: frameworks[it.framework].serves_others):
            earlier = sorted(found, key=lambda other: list(frameworks).index(other.framework))
            beside = tuple(filter(None, (found[other].build for other in earlier)))
            asked = spec.asked_of(request.name)
            place = replace(asked_for(situation, asked), beside=beside)
            needs_wsl = any(frameworks[other.framework].needs_wsl for other in asked.requests)
            if spec.wsl and needs_wsl and machine.os == "windows":
                place = replace(place, machine=machine.inside_wsl())
            found[request] = best(request, place)
        for name in spec.names:
            alone = {request: found[request] for request in found if request.name == name}
            if len(alone) > 1 and all(result.build for result in alone.values()):
                found |= _together(alone)
        return cls(situation, found)

    @property
    def grades(self) -> int:
        return sum(found.grade for found in self.found.values())

    @property
    def ranks(self) -> list[tuple[Grade, tuple[int, ...]]]:
        return [found.rank for found in self.found.values()]


def asked_for(situation: Situation, asked: Asked) -> Situation:
    """A project may need any companion, through packages that are not known until later."""
    every = (name for one in situation.catalog.frameworks.values() for name in one.companions)
    companions = tuple(every) if asked.project else asked.companions
    return replace(situation, python=asked.python, companions=companions)


def lacking(framework: Framework, build: Build) -> list[str]:
    """The companions that it does not bring, although it brings some."""
    present = set(map(package_name, build.companions))
    return [name for name in framework.companions if present and name not in present]


def best(request: Request, situation: Situation) -> Found:
    """Serves every card if some build does so well, and otherwise lets the oldest go."""
    builds = candidates(request, situation)
    options = [_best_of(builds, request, narrowed) for narrowed in narrowing(situation)]
    return max(options, key=lambda found: found.grade)


def candidates(request: Request, situation: Situation) -> list[Build]:
    platform, known = situation.machine.platform, situation.catalog.builds(request.framework)
    # Where a device has the very patch that was asked for, none is inferred for it.
    listed = {build.device for build in known if build.version == request.version}
    return [
        _at_patch(build, request.version, situation.catalog.frameworks[request.framework])
        for build in known
        if platform in build.on
        and (build.version == request.version or build.device not in listed)
        and request.variant in (None, build.variant, build.device)
        and _is_release(build, request.version)
    ]


def obstacle(framework: str, build: Build, situation: Situation) -> str | None:
    """The first thing that keeps the build from working, as a sentence."""
    return next(_obstacles(framework, build, situation), None)


def flaw(framework: str, build: Build, situation: Situation) -> str | None:
    """How a build with no obstacle is known to fail all the same."""
    vendor = situation.catalog.vendor(build.device)
    return next(iter(vendor.flaws(situation.catalog.frameworks[framework], build, situation)), None)


def _obstacles(framework: str, build: Build, situation: Situation) -> Iterator[str]:
    catalog, found = situation.catalog, situation.machine.system_version
    if situation.machine.os == "macos":
        if not at_least(found, build.macos):
            message = _("It needs macOS {needed}, and this Mac has {found}.")
            yield message.format(needed=build.macos, found=found)
    elif situation.machine.os == "windows":
        if situation.machine.arch == "arm64" and numbers(situation.machine.os_version)[:1] == (10,):
            yield _("On an Arm processor, it needs Windows 11.")
    elif found and not at_least(found, build.glibc):
        message = _(
            "It needs glibc {needed} (Linux’s core library), but this computer has {found}."
        )
        yield message.format(needed=build.glibc, found=found)
    if situation.python and not within(situation.python, build.python):
        message = _("It needs Python {span}, not {python}.")
        yield message.format(span=build.python, python=situation.python)
    yield from catalog.vendor(build.device).obstacles(build, situation)
    yield from catalog.frameworks[framework].obstacles(build, situation)
    for name in lacking(catalog.frameworks[framework], build):
        if name in situation.companions:
            yield _("It comes without {name}.").format(name=name)
    if situation.registries_only and build.source not in REGISTRIES:
        yield _(
            "For this computer it comes from its maker’s site, "
            "but only PyPI and conda-forge are allowed."
        )


def _is_release(build: Build, version: str | None) -> bool:
    if version is None or starts_with(build.version, version) or build.version + ".0" == version:
        return True
    # The catalog lists each series' last patch, and earlier patches are built alike.
    earlier = minor(build.version) == minor(version) and numbers(version) < numbers(build.version)
    is_alike = build.source != "conda-forge" and not build.targets and version not in build.skipped
    return earlier and is_alike


def _at_patch(build: Build, version: str | None, framework: Framework) -> Build:
    if version is None or len(numbers(version)) < 3 or at_least(version, build.version):
        return build
    return replace(build, version=version, companions=framework.companions_at(version, build))


def narrowing(situation: Situation) -> Iterator[Situation]:
    """With all the cards, then without the oldest, and so on, wherever one driver runs them."""
    if not situation.cards:
        yield situation
    for count in range(len(situation.cards), 0, -1):
        cards = situation.cards[:count]
        if all(vendor.can_drive(cards, situation.machine) for vendor in situation.catalog.vendors):
            yield replace(situation, cards=cards)


def _together(alone: dict[Request, Found]) -> dict[Request, Found]:
    """The best builds that agree, earlier requests first. None gives up the GPU for that."""
    catalog = next(iter(alone.values())).situation.catalog
    options = []
    for request, found in alone.items():
        ranked = _ranked(candidates(request, found.situation), request, found.situation)
        graded = ((build, catalog.vendor(build.device).grade(build, request)) for build in ranked)
        framework = catalog.frameworks[request.framework]
        options.append([(framework, build) for build, grade in graded if grade == found.grade])
    builds = sharing.first_agreeing(options, catalog)
    if not builds:
        return {request: replace(found, clashes=True) for request, found in alone.items()}
    together = {}
    for (request, found), build in zip(alone.items(), builds, strict=True):
        python = found.situation.python or sharing.python_for(builds)
        together[request] = Found(replace(found.situation, python=python), build, found.grade)
    return together


def _best_of(builds: list[Build], request: Request, situation: Situation) -> Found:
    if not (ranked := _ranked(builds, request, situation)):
        return Found(situation)
    winner = ranked[0]
    return Found(situation, winner, situation.catalog.vendor(winner.device).grade(winner, request))


def _ranked(builds: list[Build], request: Request, situation: Situation) -> list[Build]:
    """Those that work, best first. One that is known to fail has to be asked for."""
    catalog = situation.catalog
    vendors = {catalog.vendor(build.device) for build in builds}
    standings = {vendor: vendor.standing(situation.machine, catalog) for vendor in vendors}

    def is_sound(build: Build) -> bool:
        return not flaw(request.framework, build, situation)

    def preference(build: Build) -> tuple[object, ...]:
        return (
            catalog.vendor(build.device).grade(build, request),
            standings[catalog.vendor(build.device)],
            is_sound(build),
            not build.on_request,
            catalog.frameworks[request.framework].preference(build, situation),
            numbers(build.version),
            build.source in REGISTRIES,
            catalog.vendor(build.device).preference(build),
        )

    fitting = [build for build in builds if not obstacle(request.framework, build, situation)]
    if not (request.version or request.variant):
        fitting = list(filter(is_sound, fitting))
    return sorted(fitting, key=preference, reverse=True)
