"""Chooses for a card in another computer, whose driver cannot be seen from here."""

from dataclasses import replace

from gpu_wizard.base import _
from gpu_wizard.catalog import Situation
from gpu_wizard.choose.search import Scenario
from gpu_wizard.choose.selections import select
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.hardware.nvidia.cards import branch_range, identify
from gpu_wizard.hardware.nvidia.driver_choice import range_for
from gpu_wizard.model.choice import Choice, DriverChoice, Reason
from gpu_wizard.model.spec import Spec

# Clusters keep a driver for years, and newer drivers run all that this one does.
_MODEST_BRANCH = 535


def for_an_unseen_driver(choice: Choice, situation: Situation, spec: Spec) -> Choice:
    """Asks as little of that driver as the requests allow."""
    if not (cards := identify(situation.machine, situation.catalog)):
        kept = Reason("result", _("The card is in another computer, so no driver is changed here."))
        return Choice(DriverChoice(reasons=(kept,)), choice.selections)
    lowest, highest = branch_range(cards)
    newest = highest or situation.catalog.table(tables.BRANCHES).newest
    branches = (min(max(lowest, _MODEST_BRANCH), newest), newest)
    options = [
        Scenario.of(replace(situation, driver=str(branch), cards=tuple(cards)), spec)
        for branch in branches
    ]
    scenario = max(options, key=lambda option: option.grades)
    message = _(
        "The wizard cannot see the driver of the computer with the {card}. "
        "These versions need driver {needed} or newer there."
    )
    said = message.format(card=cards[0].name, needed=range_for(scenario).lowest)
    return Choice(DriverChoice(reasons=(Reason("result", said),)), select(scenario, spec))
