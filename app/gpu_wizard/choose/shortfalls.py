"""Why a choice is no better than it is, and what comes nearest to what was asked for."""

from collections.abc import Sequence
from dataclasses import replace

from gpu_wizard.base import _, numbers
from gpu_wizard.catalog import Situation
from gpu_wizard.catalog.vendor import Grade, by_standing
from gpu_wizard.choose.search import best, candidates, flaw, obstacle
from gpu_wizard.model.build import CPU, REGISTRIES, Build
from gpu_wizard.model.spec import Request


def nearest_working(request: Request, situation: Situation, grade: Grade) -> Build:
    """The release nearest to the wanted one that does as well, if need be with another Python."""
    builds = situation.catalog.builds(request.framework)
    versions = sorted({build.version for build in builds}, key=numbers)
    listed = {(build.version, build.device) for build in builds}  # not a patch that is inferred
    wanted = numbers(request.version or versions[-1])
    position = sum(numbers(version)[: len(wanted)] < wanted for version in versions)
    # The quarter settles a tie in favour of the older release.
    by_distance = sorted(
        versions, key=lambda version: abs(versions.index(version) - position + 0.25)
    )
    tries = (
        best(Request(request.framework, version), replace(situation, python=python))
        for python in (situation.python, None)
        for version in by_distance
    )
    sound = (
        found.build
        for found in tries
        if found.build
        and found.grade >= grade
        and (found.build.version, found.build.device) in listed
        and not flaw(request.framework, found.build, found.situation)
    )
    usual = best(Request(request.framework), replace(situation, python=None)).build
    assert usual
    return next(sound, usual)


def why_no_gpu(request: Request, situation: Situation) -> str:
    machine, catalog, name = situation.machine, situation.catalog, request.framework
    if machine.gpus is None:
        return _(
            "The wizard could not check the graphics cards, so it cannot tell if one would work."
        )
    if (found := best(Request(name), replace(situation, python=None))).grade > Grade.CPU:
        nearest = catalog.frameworks[name].label(nearest_working(request, situation, found.grade))
        message = _("This version cannot use this computer’s GPU. The closest that can is {name}.")
        return message.format(name=nearest)
    on_gpu = [build for build in candidates(Request(name), situation) if build.device != CPU]
    vendors = by_standing(machine, catalog)
    for vendor in vendors:
        own = [build for build in on_gpu if catalog.vendor(build.device) is vendor]
        if why := vendor.why_unused(situation, bool(on_gpu)):
            return why
        if vendor.gpus(machine) and (why := _why_none_of(name, own, situation)):
            return why
    if machine.os == "macos" and (why := _why_none_of(name, on_gpu, situation)):
        return why
    if not machine.gpus:
        return _("The wizard found no graphics card in this computer.")
    if not on_gpu:
        system = machine.system_name + (" (Arm)" if machine.platform == "linux-aarch64" else "")
        return _("It has no GPU version for {system}.").format(system=system)
    card = vendors[0].main_gpu(machine, catalog) or machine.gpus[0]
    return _("The wizard has no version of it that can use the {card}.").format(card=card.name)


def _why_none_of(framework: str, builds: Sequence[Build], situation: Situation) -> str | None:
    closest = _closest(framework, builds, situation)
    if not (closest and (why := least_obstacle(framework, [closest], situation))):
        return None
    # It is named, because it may be of another release than the one that gets installed.
    message = _("The GPU version of {name} cannot be used here. {reason}")
    if not obstacle(framework, closest, situation):
        message = _("The GPU version of {name} is only installed if you ask for it. {reason}")
    return message.format(name=situation.catalog.frameworks[framework].label(closest), reason=why)


def why_not_newer(request: Request, build: Build, situation: Situation) -> str | None:
    if request.version:
        return None
    alike = [other for other in candidates(request, situation) if other.device == build.device]
    newest = max((other.version for other in alike), key=numbers)
    if newest == build.version:
        return _why_last(request, build, situation)
    missed = [other for other in alike if other.version == newest]
    why = least_obstacle(request.framework, missed, situation)
    if why in (None, flaw(request.framework, build, situation)):  # a flaw of both is no reason
        why = _held_back(request, missed, build)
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


def _held_back(request: Request, builds: Sequence[Build], chosen: Build) -> str | None:
    """For builds that would work, but that are chosen only on request."""
    if not all(build.on_request for build in builds):
        return None
    message = _("The wizard only installs it if you ask for {request}.")
    if chosen.source in REGISTRIES and not any(build.source in REGISTRIES for build in builds):
        message = _(
            "The version for this computer is not on the usual download sites "
            "(PyPI and conda-forge), so the wizard only installs it if you ask for {request}."
        )
    return message.format(request=f"{request.framework}=={builds[0].version}")


def least_obstacle(framework: str, builds: Sequence[Build], situation: Situation) -> str | None:
    if not (closest := _closest(framework, builds, situation)):
        return None
    return obstacle(framework, closest, situation) or flaw(framework, closest, situation)


def _closest(framework: str, builds: Sequence[Build], situation: Situation) -> Build | None:
    """Of several builds that all fail, the one that comes closest to working."""
    any_driver = replace(situation, driver="9999")
    any_python = replace(any_driver, python=None)

    def distance(build: Build) -> tuple[bool, bool, bool]:
        fails_regardless = bool(obstacle(framework, build, any_python))
        fails_with_any_driver = bool(obstacle(framework, build, any_driver))
        return fails_regardless, fails_with_any_driver, build.on_request

    return min(builds, key=distance, default=None)
