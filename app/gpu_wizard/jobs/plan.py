"""Turns a Choice into steps. Like choosing, it touches neither disk nor network."""

from collections.abc import Iterable
from dataclasses import replace

from gpu_wizard.base import _
from gpu_wizard.base.actions import Write
from gpu_wizard.catalog import Catalog, Framework, PlanInputs
from gpu_wizard.engine.step import SimpleStep, Step
from gpu_wizard.environments.fetch import Download, Resolve
from gpu_wizard.environments.plan import filling, jupyter_kernel
from gpu_wizard.environments.prove import Target, card_tests, proof_step
from gpu_wizard.environments.shell_variables import SetVariables
from gpu_wizard.hardware.windows_parts import enable_long_paths, needs_long_paths
from gpu_wizard.jobs import wsl
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.jobs.packing import TakeFromPack
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home


def environments_for(choice: Choice, catalog: Catalog, home: Home) -> dict[str, Environment]:
    """What serves the others goes first, so that they are configured with it in place."""
    frameworks = catalog.frameworks
    ordered = sorted(choice.selections, key=lambda it: not frameworks[it.framework].serves_others)
    return {
        chosen.environment: Environment(home, chosen.environment, chosen.framework, chosen.recipe)
        for chosen in ordered
        if chosen.recipe and not chosen.in_wsl
    }


def plan(inputs: PlanInputs, pack: Pack | None = None) -> list[Step]:
    """Everything is downloaded first, and the privileged steps stand together, for one prompt."""
    wanted = tuple(environments_for(inputs.choice, inputs.catalog, inputs.home).values())
    outside = [step for vendor in inputs.catalog.vendors for step in vendor.steps(inputs)]
    started = [step.id for step in outside if step.kind == "restart"]
    early = []
    if needs_long_paths(inputs):  # before files are written, so the other privileged steps join it
        early = [enable_long_paths(), *(step for step in outside if step.admin)]
    steps = [*_fetching(wanted, inputs, pack), *early]
    ready = {}  # for each environment, the step after which it can be used
    for environment in wanted:
        name = environment.name
        steps += filling(environment, inputs, "download:pack" if pack else f"download:{name}")
        ready[environment] = steps[-1].id
        if inputs.spec.jupyter and _installer(environment, inputs).importable:
            steps.append(jupyter_kernel(environment, inputs, ready[environment]))
    if inputs.spec.shell_variables and wanted:
        steps.append(_variables(wanted[0], inputs, ready[wanted[0]]))
    steps += [*outside, *wsl.steps(inputs, started), *_proofs(inputs, ready, started)]
    unique: dict[str, Step] = {}  # two environments may share a step
    for step in steps:
        unique.setdefault(step.id, step)
    return sorted(unique.values(), key=lambda step: step.stage)


def note_for_administrator(steps: Iterable[Step]) -> str:
    notes = (step for step in steps if isinstance(step, SimpleStep) and step.kind == "note")
    actions = (action for step in notes for action in step.actions)
    return "".join(action.text for action in actions if isinstance(action, Write))


def _fetching(wanted: tuple[Environment, ...], inputs: PlanInputs, pack: Pack | None) -> list[Step]:
    if pack:
        title = _("Copy and check the pack’s files")
        return [TakeFromPack(id="download:pack", title=title, pack=pack, environments=wanted)]
    resolving, downloading = list[Step](), list[Step]()
    for environment in wanted:
        name = inputs.choice[environment.name].title
        finding = Resolve(
            title=_("Find the files for {name}").format(name=name),
            environment=environment,
            build=inputs.build(environment.name),
            framework=_installer(environment, inputs),
            download_id=f"download:{environment.name}",
        )
        title, others = _("Download {name}").format(name=name), tuple(set(wanted) - {environment})
        resolving.append(finding)
        needs = (finding.id,)
        downloading.append(
            Download(title=title, needs=needs, environment=environment, others=others)
        )
    return resolving + downloading


def _variables(environment: Environment, inputs: PlanInputs, after: str) -> Step:
    framework, build = _installer(environment, inputs), inputs.build(environment.name)
    title = _("Set the variables for every terminal")
    values = framework.shell_variables(environment, build, inputs.spec)
    return SetVariables(title=title, needs=(after,), environment=environment, variables=values)


def _proofs(inputs: PlanInputs, ready: dict[Environment, str], started: list[str]) -> list[Step]:
    targets, extra = [], []
    for environment, last in ready.items():
        chosen, framework = inputs.choice[environment.name], _installer(environment, inputs)
        needs = (last, *(started if chosen.uses_gpu else ()))
        name, python = environment.name, environment.python
        target = Target(name, framework, python, chosen.device, environment, needs)
        targets.append(target)
        for name in framework.also_proves:
            beside = replace(target, name=name, framework=inputs.catalog.frameworks[name])
            extra.append(proof_step(beside, f"verify:matching-{name}"))
    return [*card_tests(targets, inputs.catalog, *started), *map(proof_step, targets), *extra]


def _installer(environment: Environment, inputs: PlanInputs) -> Framework:
    return inputs.catalog.installer_of(environment.framework, inputs.build(environment.name))
