"""Proves what is already there, in the home or in any Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from gpu_wizard.base import BadInput, _
from gpu_wizard.catalog import Catalog
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.choose import choose
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import probes
from gpu_wizard.environments.deferring import deferral
from gpu_wizard.environments.prove import Target, card_tests, proof_steps
from gpu_wizard.environments.prove_project import project_proof
from gpu_wizard.explain import explained
from gpu_wizard.jobs import states, upkeep
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.build import CPU
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Request, Spec


def targets_in_home(workspace: Workspace) -> list[Target]:
    catalog = workspace.catalog
    return [
        Target(catalog.frameworks[member.framework], made.python, member.build.device, made)
        for made in upkeep.described(workspace.home, catalog)
        for member in made.members
    ]


def targets_in_python(path: Path, workspace: Workspace, machine: Machine) -> list[Target]:
    """The frameworks in any Python, each with the device that it could use on this machine."""
    if ours := [target for target in targets_in_home(workspace) if target.python == path]:
        return ours
    catalog, targets = workspace.catalog, []
    python = probes.describe(path, catalog)
    if not (names := python.frameworks):
        message = _("{python} has none of the frameworks that the wizard can test.")
        remedy = _("Choose another Python, or let the wizard install a framework.")
        raise BadInput(message.format(python=path), remedy)
    choice = choose(replace(machine, admin=True), Spec(tuple(map(Request, names))), catalog)
    for name in names:  # one that cannot run here is tried on its usual device, to hear why
        build = choice[name].build or catalog.builds(name)[0]
        is_unproven = catalog.vendor(build.device).grade(build, Request(name)) == Grade.UNPROVEN
        # A CPU build is no fault there. The build for such a card says so, as in "2.14.0+xpu".
        is_for_it = build.device in python.versions.get(name, "")
        device = CPU if is_unproven and not is_for_it else build.device
        framework = catalog.frameworks[name]
        targets.append(Target(framework, path, framework.device_in(python, device)))
    return targets


def gpu_offers(targets: Sequence[Target], machine: Machine, catalog: Catalog) -> list[str]:
    ours = dict.fromkeys(target.environment for target in targets if target.environment)
    return list(filter(None, (states.gpu_offer(made, machine, catalog) for made in ours)))


@contextmanager
def verification(
    targets: Sequence[Target], machine: Machine, catalog: Catalog, more: Sequence[Step] = ()
) -> Iterator[Run]:
    """A run that only proves things, in a scratch home, and leaves only its verdicts behind."""
    ours = dict.fromkeys(target.environment for target in targets if target.environment)
    away = {made: card for made in ours if (card := states.card_elsewhere(made, machine, catalog))}
    here = [target for target in targets if target.device == CPU or target.environment not in away]
    steps = [*card_tests(here, catalog), *proof_steps(here, machine, catalog)]
    projects = (made for made in ours if made.recipe.project and made not in away)
    steps += [project_proof(made, machine, catalog) for made in projects]
    steps += [deferral(made, card) for made, card in away.items()]
    if not targets:
        present = (vendor for vendor in catalog.vendors if vendor.gpus(machine))
        steps = [step for vendor in present for step in vendor.test_steps(())]
    with Home.scratch() as home:
        explain = partial(explained, machine=machine, catalog=catalog)
        yield Run([*steps, *more], home, Network(), explain=explain)
