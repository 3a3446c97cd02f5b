"""The machine's NVIDIA cards, and the drivers that suit them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gpu_wizard.base import at_least, branch, numbers, within
from gpu_wizard.catalog import Card, Catalog
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.model.machine import Gpu, Machine
from gpu_wizard.model.makers import NVIDIA


@dataclass(frozen=True)
class NvidiaCard(Card):
    cc: str
    generation: tables.Generation
    guess: bool = False  # the catalog does not know it; `cc` is that of its nearest relative
    # For a late model, the first branch to install. An older one that already drives it may stay.
    listed_from: int = 0

    def runs_with(self, driver: str | None) -> bool:
        return driver is not None and within(str(branch(driver)), self.generation.drivers)


def nvidia_gpus(machine: Machine) -> tuple[Gpu, ...]:
    return tuple(gpu for gpu in machine.gpus or () if gpu.maker == NVIDIA)


def nvidia_cards(cards: Iterable[Card]) -> list[NvidiaCard]:
    return [card for card in cards if isinstance(card, NvidiaCard)]


def has_kepler_or_newer(cards: Iterable[Card]) -> bool:
    return any(at_least(card.cc, "3.0") for card in nvidia_cards(cards))


def identify(machine: Machine, catalog: Catalog) -> list[NvidiaCard]:
    """One of each kind, newest first. Those from before CUDA's oldest generation are left out."""
    kinds: dict[tuple[str, bool], NvidiaCard] = {}
    for card in filter(None, (_card(gpu, catalog) for gpu in nvidia_gpus(machine))):
        twin = kinds.setdefault((card.cc, card.guess), card)
        if card.listed_from > twin.listed_from:
            kinds[card.cc, card.guess] = card
    generations = catalog.table(tables.GENERATIONS)
    return sorted(kinds.values(), key=lambda card: -generations.index(card.generation))


def are_too_old(cards: Sequence[NvidiaCard]) -> bool:
    """Whether even the newest card is beyond the help of any driver."""
    return not cards or not at_least(cards[0].cc, "3.5")


def can_share_a_driver(cards: Sequence[NvidiaCard], machine: Machine) -> bool:
    modules = {card.generation.module for card in cards}
    if machine.os == "linux" and {"open", "proprietary"} <= modules:
        return False
    lowest, highest = branch_range(cards)
    return highest is None or lowest <= highest


def branch_range(cards: Sequence[NvidiaCard]) -> tuple[int, int | None]:
    firsts = (max(card.generation.first_branch, card.listed_from) for card in cards)
    lasts = filter(None, (card.generation.last_branch for card in cards))
    return max(firsts, default=0), min(lasts, default=None)


def _card(gpu: Gpu, catalog: Catalog) -> NvidiaCard | None:
    known_cc = gpu.cc or tables.cc_of(catalog, gpu.pci_id)
    cc = known_cc or _cc_of_nearest_id(gpu.pci_id, catalog.table(tables.PCI))
    if cc is None:
        return None
    name = gpu.name or "NVIDIA GPU"
    if generation := tables.generation(catalog, cc):
        device = (gpu.pci_id or "").partition(":")[2]
        listed_from = catalog.table(tables.LATE_CARDS).get(device, 0)
        return NvidiaCard(name, cc, generation, known_cc is None, listed_from)
    older = [row for row in catalog.table(tables.GENERATIONS) if numbers(row.cc) <= numbers(cc)]
    if not older:
        return None
    # Of the same major version if there is one, because compiled kernels carry over within it.
    relative = max(older, key=lambda row: numbers(row.cc))
    return NvidiaCard(name, relative.cc.partition("-")[0], relative, guess=True)


def _cc_of_nearest_id(pci_id: str | None, known: dict[str, str]) -> str | None:
    """NVIDIA hands out ids in blocks, a chip at a time, and in rising order since Kepler."""
    if pci_id is None:
        return None
    device = pci_id.partition(":")[2]
    if device > max(known):
        return max((cc for cc in known.values() if cc.endswith(".0")), key=numbers)
    nearest = min(known, key=lambda other: abs(int(other, 16) - int(device, 16)))
    before_kepler = numbers(known[nearest]) < (3,)
    return None if before_kepler else known[nearest]
