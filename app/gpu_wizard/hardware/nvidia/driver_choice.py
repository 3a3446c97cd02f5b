"""Whether the driver changes: only when a framework cannot otherwise use the card, or when the
user takes the offer of a newer release."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from gpu_wizard.base import _, branch
from gpu_wizard.catalog import Situation
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.choose.search import Scenario
from gpu_wizard.choose.selections import select
from gpu_wizard.hardware.nvidia import driver_advice, fit, tables
from gpu_wizard.hardware.nvidia.cards import (
    NvidiaCard,
    branch_range,
    can_share_a_driver,
    identify,
    nvidia_cards,
)
from gpu_wizard.model.choice import Choice, DriverAction, DriverChoice, Reason
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.makers import NVIDIA
from gpu_wizard.model.spec import Spec


def choose_driver(choice: Choice, situation: Situation, spec: Spec) -> Choice:
    choice = _keep_or_change(choice, situation, spec)
    if warning := driver_advice.loader_warning(situation.machine):
        reasons = (*choice.driver.reasons, Reason("note", warning))
        return replace(choice, driver=replace(choice.driver, reasons=reasons))
    return choice


def _keep_or_change(choice: Choice, situation: Situation, spec: Spec) -> Choice:
    machine, cards = situation.machine, identify(situation.machine, situation.catalog)
    kept = Choice(DriverChoice(reasons=(_kept(machine, cards),)), choice.selections)
    options = [Scenario.of(other, spec) for other in _with_other_drivers(situation, cards)]
    if not options:
        return kept
    # The first that does the job, unless the point is to get the newest releases.
    now = Scenario.of(situation, spec)
    later = max(options, key=lambda option: option.grades)
    is_needed = later.grades > now.grades or not _drives_the_card(now, later)
    if spec.update_driver or not is_needed:
        later = max(options, key=lambda option: (option.grades, option.ranks))

    target, (need_new_driver, newer) = later.situation.driver, _gains(now, later)
    if not need_new_driver and not (newer and spec.update_driver):
        if not newer or not _can_change(machine):
            return kept
        message = _("Optional: with driver {target} or newer, you could use {releases}.")
        offer = Reason("advice", message.format(target=target, releases=_(", ").join(newer)))
        reasons = (_kept(machine, nvidia_cards(situation.cards)), offer)
        return replace(kept, driver=DriverChoice(offer=target, reasons=reasons))
    driver = range_for(later)
    if not _can_change(machine):
        driver = replace(driver, wanted=target, reasons=(_cannot_change(machine, target),))
        return replace(kept, driver=driver)
    card = nvidia_cards(later.situation.cards)[0]
    action = _action(machine, card)
    why = tuple(_why_change(action, machine, card, target, need_new_driver or newer))
    return Choice(replace(driver, action=action, target=target, reasons=why), select(later, spec))


def _with_other_drivers(now: Situation, cards: list[NvidiaCard]) -> list[Situation]:
    """The drivers worth installing, the least intrusive first."""
    machine = now.machine
    is_windows_on_arm = machine.os == "windows" and machine.arch == "arm64"
    if not cards or machine.os == "macos" or is_windows_on_arm:
        return []
    branches = now.catalog.table(tables.BRANCHES)
    usual = str(branches.recommended)
    # An old spare card must not hold the newest one on a retired branch.
    served = [card for card in cards if card.runs_with(usual) or not cards[0].runs_with(usual)]
    while not can_share_a_driver(served, machine):
        served.pop()
    lowest, highest = branch_range(served)
    is_running = cards[0].runs_with(machine.driver) and not _is_unloadable(machine)
    present = branch(machine.driver) if machine.driver and is_running else 0
    unknown = cards[0].guess and not present
    ideal = branches.newest if unknown or present >= branches.recommended else branches.recommended
    ideal = max(lowest, min(ideal, highest or ideal))
    offered = _packaged_branches(now, ideal, highest) if machine.os == "linux" else []
    targets = [target for target in offered if lowest <= target <= (highest or 9999)] or [ideal]
    cards_then = (*served, *(card for card in now.cards if card not in cards))
    newer = (target for target in targets if target > present)
    return [replace(now, driver=str(target), cards=cards_then) for target in newer]


def _packaged_branches(now: Situation, ideal: int, highest: int | None) -> list[int]:
    """The nearest branch that the distribution packages, then one that NVIDIA does."""
    distribution = tables.distribution(now.catalog, now.machine)
    if distribution is None:
        return []
    every = range(300, now.catalog.table(tables.BRANCHES).newest + 1, 5)
    nearest = sorted(every, key=lambda number: abs(number - ideal))
    allowed = (number for number in nearest if number <= (highest or number))
    packaged = (number for number in allowed if distribution.own_has(number, highest))
    # Failing the ideal, the newest: the branches in between are short-lived, and get no fixes.
    from_nvidia = filter(distribution.nvidia_has, (ideal, *reversed(every)))
    return [*islice(packaged, 1), *islice(from_nvidia, 1)]


def _gains(now: Scenario, later: Scenario) -> tuple[list[str], list[str]]:
    """The frameworks that need the later driver, and the newer releases that it would allow."""
    machine, is_working = now.situation.machine, _drives_the_card(now, later)
    only_nvidia = all(gpu.maker == NVIDIA for gpu in machine.gpus or ())
    need_new_driver, newer = [], []
    for request, found in later.found.items():
        if not found.build or found.grade == Grade.CPU:
            continue
        framework, before = now.situation.catalog.frameworks[request.framework], now.found[request]
        uses_nvidia = found.build.device == "cuda" or only_nvidia
        if uses_nvidia and (not is_working or found.grade > before.grade):
            need_new_driver.append(framework.title)
        if found.rank > before.rank:
            newer.append(framework.label(found.build))
    return need_new_driver, newer


def range_for(later: Scenario) -> DriverChoice:
    """The branches that serve both the cards and the builds."""
    cards = nvidia_cards(later.situation.cards)
    lowest, highest = branch_range(cards)
    for found in later.found.values():
        if found.build and found.build.cuda:
            full = fit.needs_jit(found.build, found.situation)
            needed = fit.driver_for(found.build.cuda, found.situation, full=full)
            lowest = max(lowest, branch(needed))
    modules = {card.generation.module for card in cards} - {"either"}
    return DriverChoice(lowest=lowest, highest=highest, module=min(modules, default="either"))


def _drives_the_card(now: Scenario, later: Scenario) -> bool:
    """Whether the present driver runs the newest card that the other one would."""
    is_driven = later.situation.cards[0] in now.situation.cards
    return is_driven and not _is_unloadable(now.situation.machine)


def _is_unloadable(machine: Machine) -> bool:
    return machine.driver_fault in ("driver-not-loaded", "library-not-found")


def _can_change(machine: Machine) -> bool:
    # WSL's driver is Windows's, so rights inside WSL do not matter.
    return not machine.container and (machine.admin or machine.os == "wsl")


def _action(machine: Machine, card: NvidiaCard) -> DriverAction:
    if machine.driver is None or _is_unloadable(machine):
        return "install"
    last = card.generation.last_branch
    return "downgrade" if last and branch(machine.driver) > last else "upgrade"


def _kept(machine: Machine, cards: Sequence[NvidiaCard]) -> Reason:
    if machine.gpus is None:
        message = _(
            "The wizard could not check the graphics cards, so it will not change the driver."
        )
    elif not cards or machine.os == "macos":
        message = _("No NVIDIA driver is needed.")
    elif machine.driver is None:
        message = _("These frameworks could not use this card even with an NVIDIA driver.")
    else:
        message = _("Your current driver ({driver}) will be kept.")
    return Reason("result", message.format(driver=machine.driver))


def _cannot_change(machine: Machine, target: str | None) -> Reason:
    if machine.container:
        message = _(
            "Driver {target} would work better, but a container has to use its host’s driver."
        )
    elif machine.driver is None:
        message = _("The card needs driver {target}, which only an administrator can install.")
    else:
        message = _("Driver {target} would work better, but only an administrator can install it.")
    return Reason("result", message.format(target=target))


def _why_change(
    action: DriverAction, machine: Machine, card: NvidiaCard, target: str | None, users: list[str]
) -> Iterator[Reason]:
    if action == "install":
        why = _("The {card} has no working driver, so driver {target} will be installed.")
    elif action == "downgrade":
        why = _(
            "Driver {driver} no longer supports the {card}. The last driver that does is {target}."
        )
    elif not card.runs_with(machine.driver):
        why = _("Driver {driver} is too old for the {card}, so it will be updated to {target}.")
    else:
        why = _("Driver {driver} is too old for {users}, so it will be updated to {target}.")
    facts = {"card": card.name, "driver": machine.driver, "target": target}
    yield Reason("result", why.format(**facts, users=_(", ").join(users)))
    if machine.os == "windows":
        yield Reason(
            "note", _("The screen may go dark for a moment while the driver is installed.")
        )
    if machine.os == "wsl":
        yield Reason("note", _("WSL uses the Windows driver, so this must be done in Windows."))
