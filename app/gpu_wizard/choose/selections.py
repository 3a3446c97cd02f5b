"""Turns what the search found into selections, each with the sentences that explain it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gpu_wizard.base import _, numbers, within
from gpu_wizard.catalog import Framework, Situation
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.choose.search import Scenario, best, candidates, obstacle
from gpu_wizard.model.build import CPU, REGISTRIES, Build
from gpu_wizard.model.choice import Reason, Selection
from gpu_wizard.model.spec import Asked, Request, Spec


def select(scenario: Scenario, spec: Spec) -> tuple[Selection, ...]:
    return tuple(_select(request, scenario, spec) for request in spec.requests)


def _select(request: Request, scenario: Scenario, spec: Spec) -> Selection:
    found, catalog = scenario.found[request], scenario.situation.catalog
    framework, build = catalog.frameworks[request.framework], found.build
    selection = Selection(environment=request.name, framework=framework.name, title=framework.title)
    asked = spec.asked_of(request.name)
    place = replace(scenario.situation, machine=found.situation.machine, python=asked.python)
    if request.version or request.variant or asked.python:
        unconstrained = best(Request(framework.name), replace(place, python=None))
        falls_to_cpu = found.grade == Grade.CPU < unconstrained.grade and not request.variant
        if unconstrained.build and (not build or falls_to_cpu):
            nearest = _nearest(request, place, unconstrained.grade)
            instead = replace(request, version=nearest.version, variant=None)
            reasons = tuple(_refused(request, place, nearest))
            return replace(selection, refused=True, nearest=instead, reasons=reasons)
    if not build:
        return replace(selection, reasons=tuple(_impossible(framework, found.situation)))
    if found.clashes:
        return replace(selection, refused=True, reasons=tuple(_clashing(request, asked)))
    said = _chosen(request, build, found.situation, spec)
    return replace(
        selection,
        title=framework.label(build),
        build=build,
        recipe=recipe_for(framework.name, build, found.situation, asked),
        download_mb=catalog.download_mb(framework.name, build.device),
        in_wsl=found.situation.machine != scenario.situation.machine,
        reasons=tuple(sorted(said, key=lambda reason: reason.kind == "guess")),
    )


def _nearest(request: Request, situation: Situation, grade: Grade) -> Build:
    """The release nearest to the wanted one that does as well, if need be with another Python."""
    builds = situation.catalog.builds(request.framework)
    versions = sorted({build.version for build in builds}, key=numbers)
    wanted = numbers(request.version or versions[-1])
    position = sum(numbers(version)[: len(wanted)] < wanted for version in versions)
    by_distance = sorted(versions, key=lambda it: abs(versions.index(it) - position + 0.25))
    tries = (
        best(Request(request.framework, version), replace(situation, python=python))
        for python in (situation.python, None)
        for version in by_distance
    )
    return next(found.build for found in tries if found.build and found.grade >= grade)


def _chosen(request: Request, build: Build, situation: Situation, spec: Spec) -> Iterator[Reason]:
    framework = situation.catalog.frameworks[request.framework]
    if build.device == CPU:
        message = _("{name} will run on the CPU, not on a GPU.")
        yield Reason("result", message.format(name=framework.label(build)))
        asked = _("This is the version you asked for.")
        yield Reason("cause", asked if request.variant else _why_no_gpu(framework, situation))
    else:
        yield from situation.catalog.vendor(build.device).reasons(framework, build, situation)
    why = framework.why_this_release(build, situation)
    if len(spec.asked_of(request.name).requests) > 1:
        why = why or _("This version is compatible with the other frameworks in “{name}”.").format(
            name=request.name
        )
    if why := why or _why_not_newer(request, build, situation):
        yield Reason("note", why)
    yield from framework.notes(build, situation)
    if len(spec.requests) == len(spec.names) > 1 and request == spec.requests[1]:
        apart = _(
            "Each framework gets its own folder and its own Python, so they will not conflict."
        )
        yield Reason("note", apart)


def _clashing(request: Request, asked: Asked) -> Iterator[Reason]:
    others = ", ".join(str(other) for other in asked.requests if other != request)
    message = _("On this computer, no version of {name} can share an environment with {others}.")
    yield Reason("result", message.format(name=request, others=others))
    yield Reason("advice", _("Install each one in its own environment."))


def _impossible(framework: Framework, situation: Situation) -> Iterator[Reason]:
    builds = candidates(Request(framework.name), situation)
    yield Reason("result", _("{name} cannot run on this computer.").format(name=framework.title))
    if for_cpu := [build for build in builds if build.device == CPU]:
        yield Reason("cause", obstacle(framework.name, for_cpu[-1], situation) or "")
    else:
        yield Reason("cause", _why_no_gpu(framework, situation))


def _refused(request: Request, situation: Situation, nearest: Build) -> Iterator[Reason]:
    framework = situation.catalog.frameworks[request.framework]
    wanted = " ".join(filter(None, (framework.title, request.version, request.variant)))
    yield Reason("result", _("{name} cannot be installed the way you asked.").format(name=wanted))

    builds = [build for build in candidates(request, situation) if build.device == nearest.device]
    if not builds and request.variant:
        builds = candidates(request, situation)
    absent = _("The wizard knows of no such version that can use this computer’s {device}.")
    absent = absent.format(device="CPU" if nearest.device == CPU else "GPU")
    yield Reason("cause", _least_obstacle(framework.name, builds, situation) or absent)

    instead = _("The closest version that works is {name}.")
    if situation.python and not within(situation.python, nearest.python):
        instead = _("The closest version that works is {name}, with Python {python}.")
    yield Reason("advice", instead.format(name=framework.label(nearest), python=nearest.python))


def _why_no_gpu(framework: Framework, situation: Situation) -> str:
    machine, builds = situation.machine, candidates(Request(framework.name), situation)
    on_gpu = [build for build in builds if build.device != CPU]
    if machine.gpus is None:
        return _(
            "The wizard could not check the graphics cards, so it cannot tell if one would work."
        )
    for vendor in situation.catalog.vendors:
        if why := vendor.why_unused(situation, bool(on_gpu)):
            return why
    closest = _closest(framework.name, on_gpu, situation)
    if closest and (why := obstacle(framework.name, closest, situation)):
        # It is named, because it may be of another release than the one that gets installed.
        message = _("The GPU version of {name} cannot be used here. {reason}")
        return message.format(name=framework.label(closest), reason=why)
    return _("It has no GPU version for {system}.").format(system=machine.system_name)


def _why_not_newer(request: Request, build: Build, situation: Situation) -> str | None:
    if request.version:
        return None
    alike = [other for other in candidates(request, situation) if other.device == build.device]
    newest = max((other.version for other in alike), key=numbers)
    if newest == build.version:
        return _why_last(request, build, situation)
    missed = [other for other in alike if other.version == newest]
    why = _least_obstacle(request.framework, missed, situation) or _held_back(request, missed)
    return why and _("Why not {version}? {reason}").format(version=newest, reason=why)


def _why_last(request: Request, build: Build, situation: Situation) -> str | None:
    """Where the later releases have no build for this platform and device."""
    catalog = situation.catalog
    framework = catalog.frameworks[request.framework]
    if framework.needs_wsl and situation.machine.os == "windows" and build.device != CPU:
        return None  # its own note says so, and offers WSL
    if all(numbers(it.version) <= numbers(build.version) for it in catalog.builds(framework.name)):
        return None
    device = "CPU" if build.device == CPU else catalog.vendor(build.device).devices[build.device]
    message = _("The wizard knows of no newer {kind} version for this kind of computer.")
    return message.format(kind=request.variant or device)


def _held_back(request: Request, builds: Sequence[Build]) -> str | None:
    """For builds that would work, but that are chosen only on request."""
    if not all(build.on_request for build in builds):
        return None
    message = _("The wizard only installs it if you ask for {request}.")
    if not any(build.source in REGISTRIES for build in builds):
        message = _(
            "The version for this computer is not on the usual download sites "
            "(PyPI and conda-forge), so the wizard only installs it if you ask for {request}."
        )
    return message.format(request=f"{request.framework}=={builds[0].version}")


def _least_obstacle(framework: str, builds: Sequence[Build], situation: Situation) -> str | None:
    closest = _closest(framework, builds, situation)
    return obstacle(framework, closest, situation) if closest else None


def _closest(framework: str, builds: Sequence[Build], situation: Situation) -> Build | None:
    """Of several builds that all fail, the one that comes closest to working."""
    any_driver = replace(situation, driver="9999")
    any_python = replace(any_driver, python=None)

    def distance(build: Build) -> list[bool]:
        return [bool(obstacle(framework, build, eased)) for eased in (any_python, any_driver)]

    return min(builds, key=distance, default=None)
