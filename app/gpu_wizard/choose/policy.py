"""The policy: the newest release that works with the driver already there.

The driver changes only when a framework cannot otherwise use the card, or when the user takes
the offer of a newer release.
"""

from dataclasses import dataclass, replace
from itertools import islice

from gpu_wizard.base.versions import branch, numbers
from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.choose import reasons
from gpu_wizard.choose.fit import Situation, needs_jit
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.choose.search import Found, Grade, best
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.hardware.nvidia.cards import Card, branch_range, can_share_a_driver, identify
from gpu_wizard.hardware.nvidia.legacy import choose as legacy
from gpu_wizard.model.choice import Action, Choice, DriverChoice, Selection
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Request, Wish

_NEED_WSL = ("tensorflow", "jax")


@dataclass(frozen=True)
class _Outlook:
    """What each request would get in one situation."""

    situation: Situation
    found: dict[Request, Found]

    @classmethod
    def of(cls, situation: Situation, wish: Wish) -> "_Outlook":
        found: dict[Request, Found] = {}
        for request in sorted(wish.requests, key=lambda each: each.framework == "toolkit"):
            place = _in_wsl(situation) if wish.wsl and request.framework in _NEED_WSL else situation
            found[request] = best(request, place, _cuda_to_match(found))
        return cls(situation, found)

    @property
    def grades(self) -> int:
        return sum(each.grade for each in self.found.values())

    @property
    def merits(self) -> list[tuple[Grade, tuple[int, ...]]]:
        return [each.merit for each in self.found.values()]


def choose(machine: Machine, wish: Wish, catalog: Catalog) -> Choice:
    def usual_driver() -> DriverChoice:
        return _by_the_rules(machine, Wish((Request("torch"),)), catalog).driver

    return legacy.revised(
        _by_the_rules(machine, wish, catalog), machine, wish, catalog, usual_driver
    )


def _by_the_rules(machine: Machine, wish: Wish, catalog: Catalog) -> Choice:
    cards = identify(machine, catalog)
    driven = tuple(card for card in cards if card.runs_with(machine.driver))
    now = _Outlook.of(
        Situation(machine, catalog, machine.driver, driven, wish.python, wish.registries_only), wish
    )
    driver, outlook = DriverChoice(), now
    if futures := [_Outlook.of(each, wish) for each in _with_other_drivers(now.situation, cards)]:
        # The first that does the job, unless the point is to get the newest releases.
        sufficient = max(futures, key=lambda each: each.grades)
        newest = max(futures, key=lambda each: (each.grades, each.merits))
        needed = sufficient.grades > now.grades or not _drives_the_card(now, sufficient)
        later = sufficient if needed and not wish.update_driver else newest
        driver, outlook = _weigh(now, later, wish)
    driver = replace(driver, reasons=driver.reasons or reasons.driver_kept(machine, cards))
    return Choice(driver, tuple(_select(each, outlook, wish, cards) for each in wish.requests))


def _in_wsl(situation: Situation) -> Situation:
    if situation.machine.os != "windows":
        return situation
    return replace(situation, machine=situation.machine.inside_wsl())


def _cuda_to_match(found: dict[Request, Found]) -> str | None:
    """The toolkit compiles extensions for the first framework that has them, PyTorch before all."""
    for name in FRAMEWORKS:
        for request, each in found.items():
            if request.framework == name and each.build and each.build.cudnn:
                return each.build.cuda
    return None


def _with_other_drivers(now: Situation, cards: tuple[Card, ...]) -> list[Situation]:
    """The drivers worth installing, the least intrusive first."""
    machine, branches = now.machine, now.catalog.branches
    if not cards or machine.os == "macos":
        return []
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
    offered = _offered(now, ideal, highest) if machine.os == "linux" else []
    targets = [x for x in offered if lowest <= x <= (highest or x)] or [ideal]
    return [replace(now, driver=str(x), cards=tuple(served)) for x in targets if x > present]


def _offered(now: Situation, ideal: int, highest: int | None) -> list[int]:
    """The nearest branch that the distribution packages, then the nearest that NVIDIA does."""
    distribution = now.catalog.distribution(now.machine)
    if distribution is None:
        return []
    nearest_first = sorted(
        range(300, now.catalog.branches.newest + 1, 5), key=lambda x: abs(x - ideal)
    )
    own = (x for x in nearest_first if distribution.own_has(x, highest) and x <= (highest or x))
    return [*islice(own, 1), *islice(filter(distribution.nvidia_has, nearest_first), 1)]


def _drives_the_card(now: _Outlook, later: _Outlook) -> bool:
    """Whether the present driver runs the newest card that the other one would."""
    is_driven = later.situation.cards[0] in now.situation.cards
    return is_driven and not _is_unloadable(now.situation.machine)


def _weigh(now: _Outlook, later: _Outlook, wish: Wish) -> tuple[DriverChoice, _Outlook]:
    """Keeps the driver, offers the later one, or changes to it. Returns the outlook that holds."""
    machine, target = now.situation.machine, later.situation.driver
    newest_card = later.situation.cards[0]
    working = _drives_the_card(now, later)
    gains = {each: found for each, found in later.found.items() if found.grade > Grade.CPU}
    needy = [
        FRAMEWORKS[request.framework].title
        for request, found in gains.items()
        if _uses_nvidia(found, machine) and (not working or found.grade > now.found[request].grade)
    ]
    newer = [
        FRAMEWORKS[request.framework].label(found.build)
        for request, found in gains.items()
        if found.merit > now.found[request].merit
    ]
    if not needy and not (newer and wish.update_driver):
        if not newer or not _can_change(machine):
            return DriverChoice(), now
        kept = reasons.driver_kept(machine, now.situation.cards)
        return DriverChoice(offer=target, reasons=(*kept, reasons.offer(target, newer))), now
    lowest, highest = branch_range(later.situation.cards)
    modules = {card.generation.module for card in later.situation.cards} - {"either"}
    wanted = DriverChoice(
        lowest=max(lowest, *(_lowest_branch(found) for found in gains.values())),
        highest=highest,
        module=modules.pop() if modules else "either",
    )
    if not _can_change(machine):
        return replace(wanted, wanted=target, reasons=reasons.cannot_change(machine, target)), now
    action = _action(machine, newest_card)
    why = reasons.driver_change(action, machine, newest_card, target, needy or newer)
    return replace(wanted, action=action, target=target, reasons=why), later


def _is_unloadable(machine: Machine) -> bool:
    return machine.driver_fault in ("driver-not-loaded", "library-not-found")


def _uses_nvidia(found: Found, machine: Machine) -> bool:
    only_nvidia = machine.gpus == machine.nvidia_gpus
    return found.build is not None and (found.build.device == "cuda" or only_nvidia)


def _can_change(machine: Machine) -> bool:
    # WSL's driver is Windows's, so rights inside WSL do not matter.
    return not machine.container and (machine.admin or machine.os == "wsl")


def _action(machine: Machine, card: Card) -> Action:
    if machine.driver is None or _is_unloadable(machine):
        return "install"
    last = card.generation.last_branch
    return "downgrade" if last and branch(machine.driver) > last else "upgrade"


def _lowest_branch(found: Found) -> int:
    if not found.build or not found.build.cuda:
        return 0
    full = any(needs_jit(found.build, card) for card in found.situation.cards)
    return branch(found.situation.driver_for(found.build, full=full))


def _select(request: Request, outlook: _Outlook, wish: Wish, cards: tuple[Card, ...]) -> Selection:
    found = outlook.found[request]
    free = Request(request.framework)
    place = replace(outlook.situation, machine=found.situation.machine)
    if request != free or wish.python:
        unconstrained = best(free, replace(place, python=None))
        falls_to_cpu = found.grade == Grade.CPU < unconstrained.grade and not request.variant
        if unconstrained.build and (not found.build or falls_to_cpu):
            return _refuse(request, place, unconstrained)
    if not found.build:
        return Selection(framework=request.framework, reasons=reasons.impossible(request, found))
    sizes = found.situation.catalog.download_mb.get(request.framework, {})
    guesses = reasons.guesses(found) if found.build.device == "cuda" else ()
    return Selection(
        framework=request.framework,
        build=found.build,
        recipe=recipe_for(request.framework, found.build, found.situation, wish),
        download_mb=sizes.get("cuda" if found.build.cuda else "other"),
        in_wsl=found.situation.machine != outlook.situation.machine,
        guess=bool(guesses),
        reasons=(*reasons.chosen(request, found, cards, wish), *guesses),
    )


def _refuse(request: Request, situation: Situation, unconstrained: Found) -> Selection:
    """Names the release nearest to the wanted one that uses the same device."""
    builds = situation.catalog.builds(request.framework)
    versions = sorted({build.version for build in builds}, key=numbers)
    wanted = numbers(request.version or versions[-1])
    position = sum(numbers(each)[: len(wanted)] < wanted for each in versions)
    by_distance = sorted(versions, key=lambda each: abs(versions.index(each) - position + 0.25))
    nearest = next(
        found.build
        for python in (situation.python, None)
        for version in by_distance
        if (found := best(Request(request.framework, version), replace(situation, python=python)))
        and found.build
        and found.grade >= unconstrained.grade
    )
    return Selection(
        framework=request.framework,
        refused=True,
        nearest=Request(request.framework, nearest.version),
        reasons=reasons.refusal(request, situation, nearest),
    )
