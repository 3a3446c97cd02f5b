"""What an environment was asked for earlier stays, unless it is asked for otherwise."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from packaging.requirements import Requirement

from gpu_wizard.base import files, numbers, starts_with
from gpu_wizard.base.requirements import any_version, package_name, with_newer
from gpu_wizard.catalog import Catalog, Situation
from gpu_wizard.jobs import upkeep
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.environment import Environment, Member, find
from gpu_wizard.model.journal import Journal
from gpu_wizard.model.machine import Machine, machine_on
from gpu_wizard.model.project import ProjectSetup
from gpu_wizard.model.spec import Asked, Request, Spec
from gpu_wizard.project.requirements import extras_among


def completed(spec: Spec, workspace: Workspace, machine: Machine) -> tuple[Spec, dict[str, Asked]]:
    """The spec to choose for, and what each of its environments is to remember."""
    spec, asked, existing = replace(spec, existing={}), {}, {}
    for name in spec.names:
        made = find(workspace.home, name)
        if made and made.name != name:
            spec = spec.named(made.name, instead_of=name)
    for name in spec.names:
        asked[name], made = spec.asked_of(name), find(workspace.home, name)
        if made and made.has_been_ready:
            made = upkeep.with_members(made, workspace.catalog)
            named = [request.framework for request in asked[name].requests]
            old = earlier(made, workspace)
            if workspace.pack:  # it cannot supply the earlier extras, which stay as the student's
                old = replace(old, packages=(), pins=())
            asked[name] = _merged(old, asked[name], spec.upgrade)
            # Whoever only adds a package, or lists it in conda, expects no other build with that.
            only_adds = (spec.packages or spec.conda) and not spec.upgrade
            may_move = [] if only_adds else named
            existing[name] = _keeping_versions(
                asked[name], made, may_move, spec, workspace, machine
            )
    requests = (one for name in spec.names for one in existing.get(name, asked[name]).requests)
    gpu = spec.gpu or next(filter(None, (remembered.gpu for remembered in asked.values())), None)
    return replace(spec, requests=tuple(requests), existing=existing, gpu=gpu), asked


def earlier(made: Environment, workspace: Workspace) -> Asked:
    """Its frameworks are those that it holds, under its present name."""
    asked = made.asked or _of_first_release(made, workspace)
    by_framework = {request.framework: request for request in asked.requests}
    requests = (by_framework.get(one.framework, Request(one.framework)) for one in made.members)
    return replace(asked, requests=Spec(tuple(requests)).named(made.name).requests)


def _merged(old: Asked, new: Asked, upgrade: bool) -> Asked:
    if upgrade:
        bare = tuple(replace(request, version=None, variant=None) for request in old.requests)
        packages, project = tuple(map(any_version, old.packages)), _loosened(old.project)
        old = replace(old, requests=bare, python=None, packages=packages, pins=(), project=project)
    requests = {request.framework: request for request in old.requests}
    for request in new.requests:
        if request.version or request.variant or request.framework not in requests:
            requests[request.framework] = request
    asked_anew = set(map(package_name, new.packages))
    pins = (pin for pin in old.pins if package_name(pin) not in asked_anew)
    return Asked(
        requests=tuple(requests.values()),
        python=new.python or old.python,
        packages=with_newer(old.packages, new.packages),
        pins=with_newer(pins, new.pins),
        jupyter=new.jupyter or old.jupyter,
        project=new.project or old.project,
        gpu=new.gpu or old.gpu,
        companions=tuple(dict.fromkeys((*old.companions, *new.companions))),
    )


def _loosened(project: ProjectSetup | None) -> ProjectSetup | None:
    if not project:
        return None
    return replace(project, wheels=tuple(map(any_version, project.wheels)), versions=(), pins=())


def _keeping_versions(
    asked: Asked,
    made: Environment,
    may_move: list[str],
    spec: Spec,
    workspace: Workspace,
    machine: Machine,
) -> Asked:
    """Keeps the versions that nobody named too, wherever that costs nothing."""

    def choice(trial: Asked) -> Choice:
        alone = replace(spec, requests=trial.requests, existing={made.name: trial}, gpu=trial.gpu)
        return workspace.choose(machine, alone)

    def devices(trial: Asked) -> list[str]:
        return [chosen.device for chosen in choice(trial).selections]

    # A newer build must not take away a companion that the student may be using.
    brought = (package_name(pin) for member in made.members for pin in member.build.companions)
    asked = replace(asked, companions=(*asked.companions, *brought))
    present = {one.framework: one.build for one in made.members if one.framework not in may_move}
    # A project's packages were planned for the build that it asks for.
    wants_other_build = spec.asked_of(made.name).project or spec.update_driver
    names_other_card = spec.gpu and spec.gpu != (made.asked and made.asked.gpu)
    if not (wants_other_build or names_other_card) and (same := _unchanged(asked, present, choice)):
        asked = same
    else:
        versions = {name: build.version for name, build in present.items()}
        held = (
            replace(one, version=one.version or versions.get(one.framework))
            for one in asked.requests
        )
        trial = replace(asked, requests=tuple(held))
        if trial != asked and devices(trial) == devices(asked):
            asked = trial
    trial = replace(asked, python=asked.python or made.recipe.python or None)
    return trial if trial == asked or choice(trial).builds == choice(asked).builds else asked


def _unchanged(
    asked: Asked, present: Mapping[str, Build], choice: Callable[[Asked], Choice]
) -> Asked | None:
    """Held to the present builds if they still work, even where a new card allows better ones."""
    staying = {
        request: build
        for request in asked.requests
        if (build := present.get(request.framework))
        and starts_with(build.version, request.version or build.version)
        and request.variant in (None, build.variant, build.device)
    }
    if not staying:
        return None
    identities = {Member(one.framework, build).identity for one, build in staying.items()}
    by_version = {one: replace(one, version=build.version) for one, build in staying.items()}
    by_variant = {one: replace(by_version[one], variant=staying[one].variant) for one in staying}
    for held in (by_version, by_variant):  # a variant hides why there is no better build
        trial = replace(asked, requests=tuple(held.get(one, one) for one in asked.requests))
        made = choice(trial)
        got = {Member(one.framework, one.build).identity for one in made.selections if one.build}
        if all(made.builds) and identities <= got and made.driver.action == "keep":
            return trial
    return None


def _of_first_release(made: Environment, workspace: Workspace) -> Asked:
    """Its receipt has the extras among the wheels. Only the last journal has the rest."""
    catalog, journal = workspace.catalog, files.load(made.home.journal, Journal)
    receipt = made.receipt()
    if journal and made.name in journal.spec.names and not journal.asked:
        asked = journal.spec.asked_of(made.name)
    else:  # an older release than the newest was presumably asked for
        asked = Asked(tuple(_if_not_newest(made, catalog)))
    jupyter = bool(receipt and receipt.outside)
    return replace(asked, packages=_extras(made, catalog, jupyter), pins=(), jupyter=jupyter)


def _if_not_newest(made: Environment, catalog: Catalog) -> Iterator[Request]:
    for member in made.members:
        alike = (
            build
            for build in catalog.builds(member.framework)
            if build.device == member.build.device and made.recipe.platform in build.on
        )
        is_old = any(numbers(build.version) > numbers(member.build.version) for build in alike)
        yield Request(member.framework, member.build.version if is_old else None)


def _extras(made: Environment, catalog: Catalog, jupyter: bool) -> tuple[str, ...]:
    """The framework's own wheels come first, and then the kernel's."""
    situation = Situation(machine_on(made.recipe.platform), catalog)
    own = 0
    for member in made.members:
        framework = catalog.installer_of(member.framework, member.build)
        if not framework.importable:
            return ()
        own = len(framework.recipe(member.build, situation).wheels)
    rest = made.recipe.wheels[own:] if made.members else ()
    lines = (Requirement(line) for line in rest if not (jupyter and line == "ipykernel"))
    return extras_among(lines, catalog)
