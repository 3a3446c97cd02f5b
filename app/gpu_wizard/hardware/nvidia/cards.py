"""The machine's NVIDIA cards, and the drivers that suit them."""

from collections.abc import Sequence
from dataclasses import dataclass

from gpu_wizard.base.versions import branch, numbers, within
from gpu_wizard.catalog.catalog import Catalog, Generation
from gpu_wizard.model.machine import Gpu, Machine


@dataclass(frozen=True)
class Card:
    name: str
    cc: str
    generation: Generation
    guess: bool = False  # the catalog does not know it; `cc` is that of its nearest relative

    def runs_with(self, driver: str | None) -> bool:
        return driver is not None and within(str(branch(driver)), self.generation.drivers)


def identify(machine: Machine, catalog: Catalog) -> tuple[Card, ...]:
    """Newest first. Cards from before CUDA's oldest supported generation are left out."""
    cards = filter(None, (_card(gpu, catalog) for gpu in machine.nvidia_gpus))
    return tuple(sorted(cards, key=lambda card: -catalog.generations.index(card.generation)))


def can_share_a_driver(cards: Sequence[Card], machine: Machine) -> bool:
    modules = {card.generation.module for card in cards}
    if machine.os == "linux" and {"open", "proprietary"} <= modules:
        return False
    lowest, highest = branch_range(cards)
    return highest is None or lowest <= highest


def branch_range(cards: Sequence[Card]) -> tuple[int, int | None]:
    lasts = filter(None, (card.generation.last_branch for card in cards))
    return max(card.generation.first_branch for card in cards), min(lasts, default=None)


def _card(gpu: Gpu, catalog: Catalog) -> Card | None:
    known_cc = gpu.cc or catalog.cc_of(gpu.pci_id)
    cc = known_cc or _cc_of_nearest_id(gpu.pci_id, catalog)
    if cc is None:
        return None
    name = gpu.name or "NVIDIA GPU"
    if generation := catalog.generation(cc):
        return Card(name, cc, generation, guess=known_cc is None)
    older = [each for each in catalog.generations if numbers(each.cc) <= numbers(cc)]
    if not older:
        return None
    # Of the same major version if there is one, because compiled kernels carry over within it.
    relative = max(older, key=lambda each: numbers(each.cc))
    return Card(name, relative.cc.partition("-")[0], relative, guess=True)


def _cc_of_nearest_id(pci_id: str | None, catalog: Catalog) -> str | None:
    """NVIDIA hands out ids in blocks, a chip at a time, and in rising order since Kepler."""
    if pci_id is None:
        return None
    device = pci_id.partition(":")[2]
    if device > max(catalog.pci):
        return max((cc for cc in catalog.pci.values() if cc.endswith(".0")), key=numbers)
    nearest = min(catalog.pci, key=lambda known: abs(int(known, 16) - int(device, 16)))
    before_kepler = numbers(catalog.pci[nearest]) < (3,)
    return None if before_kepler else catalog.pci[nearest]
