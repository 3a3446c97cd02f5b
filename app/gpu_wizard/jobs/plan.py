"""Turns a Choice into steps. Like choosing, it touches neither disk nor network."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gpu_wizard.base import _
from gpu_wizard.base.actions import Write
from gpu_wizard.catalog import Catalog, Framework, PlanInputs
from gpu_wizard.choose.elsewhere import machine_for
from gpu_wizard.engine.step import SimpleStep, Step
from gpu_wizard.environments.conda_listing import ListInConda
from gpu_wizard.environments.deferring import deferral
from gpu_wizard.environments.fetch import Download, Resolve
from gpu_wizard.environments.plan import filling, jupyter_kernel, part_steps
from gpu_wizard.environments.prove import Target, card_tests, proof_steps
from gpu_wizard.environments.prove_project import project_proof
from gpu_wizard.environments.shell_variables import SetVariables
from gpu_wizard.hardware.windows_parts import enable_long_paths, needs_long_paths
from gpu_wizard.jobs import wsl
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.jobs.packing import TakeFromPack
from gpu_wizard.model.build import CPU
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.environment import Environment, Member, step_id
from gpu_wizard.model.home import Home
from gpu_wizard.model.recipe import combined
from gpu_wizard.model.spec import Asked


def environments_for(
    choice: Choice, catalog: Catalog, home: Home, asked: Mapping[str, Asked] | None = None
) -> dict[str, Environment]:
    """What serves the others goes first, so that they are configured with it in place."""
    frameworks, found = catalog.frameworks, {}
    for first in sorted(
        choice.selections, key=lambda it: not frameworks[it.framework].serves_others
    ):
        name = first.environment
        here = [chosen for chosen in choice.sharing(name) if not chosen.in_wsl]
        if members := tuple(Member(one.framework, one.build) for one in here if one.build):
            recipe = combined([one.recipe for one in here if one.recipe])
            own = (asked or {}).get(name)
            found[name] = Environment(home, name, members[0].framework, recipe, members, own)
    return found


def plan(
    inputs: PlanInputs, pack: Pack | None = None, asked: Mapping[str, Asked] | None = None
) -> list[Step]:
    """Everything is downloaded first, and the privileged steps stand together, for one prompt."""
    inputs = replace(inputs, machine=machine_for(inputs.spec.gpu, inputs.machine, inputs.catalog))
    wanted = tuple(environments_for(inputs.choice, inputs.catalog, inputs.home, asked).values())
    outside = [step for vendor in inputs.catalog.vendors for step in vendor.steps(inputs)]
    started = [step.id for step in outside if step.kind == "restart"]
    early = []
    if needs_long_paths(inputs.choice, inputs.machine, inputs.home, inputs.catalog):
        # Before files are written, so the other privileged steps join it.
        early = [enable_long_paths(), *(step for step in outside if step.admin)]
    steps = list(early)
    ready = {}  # for each environment, the step after which it can be used
    imports = []
    for environment in wanted:
        name = environment.name
        steps += filling(
            environment, inputs, "download:pack" if pack else step_id("download", name)
        )
        ready[environment] = steps[-1].id
        parts = part_steps(environment, inputs, {made.name: ready[made] for made in ready})
        steps += parts
        if environment.recipe.project and not _is_for_elsewhere(environment, inputs):
            needs = (ready[environment], *(step.id for step in parts))
            imports.append(project_proof(environment, inputs.machine, inputs.catalog, needs))
        has_python = any(_installer(member, inputs).importable for member in environment.members)
        if inputs.spec.asked_of(name).jupyter and has_python:
            steps.append(jupyter_kernel(environment, inputs, ready[environment]))
        if inputs.spec.conda:
            title, needs = _("Add “{name}” to conda").format(name=name), (ready[environment],)
            steps.append(ListInConda(title=title, needs=needs, environment=environment))
    if inputs.spec.shell_variables and wanted:
        steps.append(_variables(wanted[0], inputs, ready[wanted[0]]))
    proofs = _proofs(inputs, ready, started)
    steps += [*outside, *wsl.steps(inputs, started), *proofs, *imports]
    changes_system = any(step.admin for step in outside)  # so an early result would not hold
    meanwhile = tuple(step for step in proofs if not (step.needs or changes_system))
    steps = [*_fetching(wanted, inputs, pack, not early, meanwhile), *steps]
    unique: dict[str, Step] = {}  # two environments may share a step
    for step in steps:
        unique.setdefault(step.id, step)
    return sorted(unique.values(), key=lambda step: step.stage)


def note_for_administrator(steps: Iterable[Step]) -> str:
    notes = (step for step in steps if isinstance(step, SimpleStep) and step.kind == "note")
    actions = (action for step in notes for action in step.actions)
    return "".join(action.text for action in actions if isinstance(action, Write))


def _fetching(
    wanted: tuple[Environment, ...],
    inputs: PlanInputs,
    pack: Pack | None,
    may_build: bool,
    meanwhile: tuple[Step, ...],
) -> list[Step]:
    if pack:
        title = _("Copy and check the pack’s files")
        return [TakeFromPack(id="download:pack", title=title, pack=pack, environments=wanted)]
    resolving, downloading = list[Step](), list[Step]()
    for environment in wanted:
        name = inputs.choice.title_of(environment.name)
        finding = Resolve(
            title=_("Find the files for {name}").format(name=name),
            environment=environment,
            catalog=inputs.catalog,
            upgrade=inputs.spec.upgrade,
        )
        download = Download(
            title=_("Download {name}").format(name=name),
            needs=(finding.id,),
            environment=environment,
            finding=finding,
            others=tuple(set(wanted) - {environment}),
            may_build=may_build,
            meanwhile=meanwhile if environment == wanted[-1] else (),
        )
        resolving.append(finding)
        downloading.append(download)
    return resolving + downloading


def _variables(environment: Environment, inputs: PlanInputs, after: str) -> Step:
    member = max(environment.members, key=lambda one: _installer(one, inputs).serves_others)
    title = _("Set environment variables for all terminals")
    values = _installer(member, inputs).shell_variables(environment, member.build, inputs.spec)
    return SetVariables(title=title, needs=(after,), environment=environment, variables=values)


def _proofs(inputs: PlanInputs, ready: dict[Environment, str], started: list[str]) -> list[Step]:
    targets, beside, deferred = [], [], []
    for environment, last in ready.items():
        if _is_for_elsewhere(environment, inputs):
            deferred.append(deferral(environment, inputs.spec.gpu or "", last))
        for member in environment.members:
            framework, device = _installer(member, inputs), member.build.device
            if device != CPU and inputs.machine.gpu_elsewhere:
                continue
            needs = (last, *(started if device != CPU else ()))
            targets.append(
                target := Target(framework, environment.python, device, environment, needs)
            )
            for name in framework.also_proves:
                beside.append(replace(target, framework=inputs.catalog.frameworks[name]))
    probes = proof_steps([*targets, *beside], inputs.machine, inputs.catalog)
    matching = probes[len(targets) :]
    renamed = (replace(one, id=f"verify:matching-{one.target.framework.name}") for one in matching)
    cards = card_tests(targets, inputs.catalog, *started)
    return [*cards, *probes[: len(targets)], *renamed, *deferred]


def _is_for_elsewhere(environment: Environment, inputs: PlanInputs) -> bool:
    uses_gpu = any(member.build.device != CPU for member in environment.members)
    return uses_gpu and inputs.machine.gpu_elsewhere


def _installer(member: Member, inputs: PlanInputs) -> Framework:
    return inputs.catalog.installer_of(member.framework, member.build)
