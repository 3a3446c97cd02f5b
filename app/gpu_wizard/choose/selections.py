"""Turns what the search found into selections, each with the sentences that explain it."""

from collections.abc import Iterator
from dataclasses import replace

from gpu_wizard.base import _, within
from gpu_wizard.catalog import Framework, Situation
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.choose.search import Scenario, asked_for, best, candidates, flaw, lacking, obstacle
from gpu_wizard.choose.shortfalls import least_obstacle, nearest_working, why_no_gpu, why_not_newer
from gpu_wizard.model.build import CPU, Build
from gpu_wizard.model.choice import Reason, Selection
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Asked, Request, Spec


def select(scenario: Scenario, spec: Spec) -> tuple[Selection, ...]:
    return tuple(_select(request, scenario, spec) for request in spec.requests)


def _select(request: Request, scenario: Scenario, spec: Spec) -> Selection:
    found, catalog = scenario.found[request], scenario.situation.catalog
    framework, build = catalog.frameworks[request.framework], found.build
    selection = Selection(environment=request.name, framework=framework.name, title=framework.title)
    asked = spec.asked_of(request.name)
    place = replace(asked_for(scenario.situation, asked), machine=found.situation.machine)
    if request.version or request.variant or asked.python:
        unconstrained = best(Request(framework.name), replace(place, python=None))
        # A course's release is not refused for the sake of a set-up that has never been tried.
        is_worth_it = unconstrained.grade not in (Grade.NOTHING, Grade.CPU, Grade.UNPROVEN)
        falls_to_cpu = found.grade == Grade.CPU and is_worth_it and not request.variant
        if unconstrained.build and (not build or falls_to_cpu):
            nearest = nearest_working(
                request, place, unconstrained.grade if is_worth_it else Grade.CPU
            )
            instead = replace(request, version=nearest.version, variant=None)
            reasons = tuple(_refused(request, place, nearest))
            return replace(selection, refused=True, nearest=instead, reasons=reasons)
    if not build:
        return replace(selection, reasons=tuple(_impossible(framework, found.situation)))
    if found.clashes:
        return replace(selection, refused=True, reasons=tuple(_clashing(request, asked)))
    build = catalog.vendor(build.device).fitted(build, found.situation)
    said = _chosen(request, build, found.situation, spec)
    return replace(
        selection,
        title=framework.label(build),
        build=build,
        recipe=recipe_for(framework.name, build, found.situation, asked),
        download_mb=catalog.download_mb(framework.name, build.device, build.variant),
        in_wsl=found.situation.machine != scenario.situation.machine,
        flaw=flaw(framework.name, build, found.situation),
        reasons=tuple(sorted(said, key=lambda reason: reason.kind == "guess")),
    )


def _chosen(request: Request, build: Build, situation: Situation, spec: Spec) -> Iterator[Reason]:
    framework = situation.catalog.frameworks[request.framework]
    if build.device == CPU:
        message = _("{name} will run on the CPU, not on a GPU.")
        yield Reason("result", message.format(name=framework.label(build)))
        asked = _("This is the version you asked for.")
        if request.name in spec.existing:  # which may be held to it without anybody's asking
            asked = _("This environment is set up with the CPU version.")
        yield Reason("cause", asked if request.variant else why_no_gpu(request, situation))
        if not request.variant:
            yield from _on_a_cluster(situation.machine)
    else:
        yield from situation.catalog.vendor(build.device).reasons(framework, build, situation)
    if known := flaw(framework.name, build, situation):
        yield Reason("warning", known)
    if build.learned:
        message = _(
            "This is a best guess: {name} is newer than the wizard, "
            "which read its requirements from its files."
        )
        yield Reason("guess", message.format(name=framework.label(build)))
    if situation.machine.os == "windows" and situation.machine.arch == "arm64":
        yield Reason("note", _("It is the version for Intel processors, which Windows emulates."))
    why = framework.why_this_release(build, situation)
    if not why and len(spec.asked_of(request.name).requests) > 1:
        message = _("This version is compatible with the other frameworks in “{name}”.")
        why = message.format(name=request.name)
    if why := why or why_not_newer(request, build, situation):
        yield Reason("note", why)
    yield from _without_companions(framework, build, situation)
    yield from framework.notes(build, situation)
    are_apart = len(spec.requests) > 1 and len(spec.names) == len(spec.requests)
    if are_apart and request == spec.requests[1]:  # said only once, with the second framework
        apart = _(
            "Each framework gets its own folder and its own Python, so they will not conflict."
        )
        yield Reason("note", apart)


def _without_companions(
    framework: Framework, build: Build, situation: Situation
) -> Iterator[Reason]:
    if not (missing := lacking(framework, build)):
        return
    message = _("This build of {name} comes without {packages}.")
    yield Reason(
        "note", message.format(name=framework.label(build), packages=_(", ").join(missing))
    )
    if whole := best(Request(framework.name), replace(situation, companions=tuple(missing))).build:
        message = _("If you need that, choose version {version}.")
        yield Reason("note", message.format(version=whole.version))


def _clashing(request: Request, asked: Asked) -> Iterator[Reason]:
    others = _(", ").join(str(other) for other in asked.requests if other != request)
    message = _("On this computer, no version of {name} can share an environment with {others}.")
    yield Reason("result", message.format(name=request, others=others))
    yield Reason("advice", _("Install each one in its own environment."))


def _impossible(framework: Framework, situation: Situation) -> Iterator[Reason]:
    builds = candidates(Request(framework.name), situation)
    yield Reason("result", _("{name} cannot run on this computer.").format(name=framework.title))
    if for_cpu := [build for build in builds if build.device == CPU]:
        yield Reason("cause", obstacle(framework.name, for_cpu[-1], situation) or "")
    else:
        yield Reason("cause", why_no_gpu(Request(framework.name), situation))
        yield from _on_a_cluster(situation.machine)


def _on_a_cluster(machine: Machine) -> Iterator[Reason]:
    if machine.scheduler and not machine.gpu_elsewhere:
        message = _(
            "This looks like a {scheduler} cluster. "
            "To install for the cards in its other nodes, name one, as in --gpu A100."
        )
        yield Reason("advice", message.format(scheduler=machine.scheduler))


def _refused(request: Request, situation: Situation, nearest: Build) -> Iterator[Reason]:
    framework = situation.catalog.frameworks[request.framework]
    wanted = " ".join(filter(None, (framework.title, request.version, request.variant)))
    yield Reason("result", _("{name} cannot be installed the way you asked.").format(name=wanted))

    builds = [build for build in candidates(request, situation) if build.device == nearest.device]
    if not builds and request.variant:
        builds = candidates(request, situation)
    absent = _("The wizard knows of no such version that can use this computer’s {device}.")
    absent = absent.format(device="CPU" if nearest.device == CPU else "GPU")
    yield Reason("cause", least_obstacle(framework.name, builds, situation) or absent)

    instead = _("The closest version that works is {name}.")
    if situation.python and not within(situation.python, nearest.python):
        instead = _("The closest version that works is {name}, with Python {python}.")
    yield Reason("advice", instead.format(name=framework.label(nearest), python=nearest.python))
