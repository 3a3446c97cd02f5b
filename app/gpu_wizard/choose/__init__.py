"""Pure rules: Machine + Spec + Catalog → Choice. Nothing here touches disk or network."""

from gpu_wizard.catalog import Catalog, Situation
from gpu_wizard.choose.search import Scenario
from gpu_wizard.choose.selections import select
from gpu_wizard.model.choice import Choice, DriverChoice
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Spec


def choose(machine: Machine, spec: Spec, catalog: Catalog) -> Choice:
    """The newest releases that work with the driver already there, unless a vendor changes it."""
    cards = tuple(card for vendor in catalog.vendors for card in vendor.cards(machine, catalog))
    now = Situation(machine, catalog, machine.driver, cards, spec.python, spec.registries_only)
    choice = Choice(DriverChoice(), select(Scenario.of(now, spec), spec))
    for vendor in catalog.vendors:
        choice = vendor.choose_driver(choice, now, spec)
    return choice
