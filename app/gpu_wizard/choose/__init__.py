"""Pure rules: Machine + Spec + Catalog → Choice. Nothing here touches disk or network."""

from dataclasses import replace

from gpu_wizard.catalog import Catalog, Situation
from gpu_wizard.choose.elsewhere import machine_for
from gpu_wizard.choose.search import Scenario, narrowing, obstacle
from gpu_wizard.choose.selections import select
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Choice, DriverChoice
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Spec


def choose(machine: Machine, spec: Spec, catalog: Catalog) -> Choice:
    """The newest releases that work with the driver already there, unless a vendor changes it."""
    machine = machine_for(spec.gpu, machine, catalog)
    now = replace(
        _today(machine, catalog), python=spec.python, registries_only=spec.registries_only
    )
    choice = Choice(DriverChoice(), select(Scenario.of(now, spec), spec))
    for vendor in catalog.vendors:
        choice = vendor.choose_driver(choice, now, spec)
    return choice


def why_unusable(framework: str, build: Build, machine: Machine, catalog: Catalog) -> str | None:
    """For a build that is already installed. One card that it can use is enough."""
    reasons = [obstacle(framework, build, one) for one in narrowing(_today(machine, catalog))]
    return reasons[-1] if reasons and all(reasons) else None


def _today(machine: Machine, catalog: Catalog) -> Situation:
    cards = tuple(card for vendor in catalog.vendors for card in vendor.cards(machine, catalog))
    return Situation(machine, catalog, machine.driver, cards)
