"""What an environment was asked for earlier stays, unless it is asked for otherwise."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.requirements import Requirement

from gpu_wizard.base import files, numbers
from gpu_wizard.base.requirements import any_version, package_name, with_newer
from gpu_wizard.catalog import Catalog, Situation
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.jobs import upkeep
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.build import CPU, Build
from gpu_wizard.model.environment import Environment, find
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
            # Whoever only adds a package does not expect a newer framework with it.
            may_move = [] if spec.packages and not spec.upgrade else named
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

    def builds(trial: Asked) -> list[Build | None]:
        alone = replace(spec, requests=trial.requests, existing={made.name: trial}, gpu=trial.gpu)
        return workspace.choose(machine, alone).builds

    def devices(trial: Asked) -> list[str | None]:
        return [build.device if build else None for build in builds(trial)]

    # A newer build must not take away a companion that the student may be using.
    brought = (package_name(pin) for member in made.members for pin in member.build.companions)
    asked = replace(asked, companions=(*asked.companions, *brought))
    for request, build in zip(asked.requests, builds(asked), strict=True):
        if (
            build
            and request.framework not in may_move
            and _would_replace_cpu_build(build, request, made, workspace)
        ):
            staying = (
                replace(one, variant=CPU) if one == request else one for one in asked.requests
            )
            asked = replace(asked, requests=tuple(staying))
    present = {
        one.framework: one.build.version for one in made.members if one.framework not in may_move
    }
    held = (
        replace(one, version=one.version or present.get(one.framework)) for one in asked.requests
    )
    trial = replace(asked, requests=tuple(held))
    if trial != asked and devices(trial) == devices(asked):
        asked = trial
    trial = replace(asked, python=asked.python or made.recipe.python or None)
    return trial if trial == asked or builds(trial) == builds(asked) else asked


def _would_replace_cpu_build(
    build: Build, request: Request, made: Environment, workspace: Workspace
) -> bool:
    """Whether a set-up that has never been tried would replace a CPU build that works."""
    on_cpu = {member.framework for member in made.members if member.build.device == CPU}
    grade = workspace.catalog.vendor(build.device).grade(build, request)
    return request.framework in on_cpu and grade == Grade.UNPROVEN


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
