"""Knows a card by its chip, for the vendors whose builds are compiled for a list of targets."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from gpu_wizard.model.build import Name
from gpu_wizard.model.machine import Gpu

PciIds = Annotated[str, msgspec.Meta(pattern=r"^\s*[0-9a-f]{4}(\s+[0-9a-f]{4})*\s*\Z")]


@dataclass(frozen=True, kw_only=True)
class Chip:
    target: Name = ""  # as the builds name it
    # Its maker lists it as supported; it has code but no such promise; it has code but is slower
    # than its own CPU; or nothing runs on it.
    support: Literal["listed", "unlisted", "slow", "none"]
    integrated: bool = False
    ids: PciIds
    models: str = ""  # a pattern for shop names, for a card whose id is not known

    def __post_init__(self) -> None:
        require_pattern(self.models)

    @property
    def is_usable(self) -> bool:
        return self.support in ("listed", "unlisted") and bool(self.target)


@dataclass(frozen=True)
class KnownCard:
    gpu: Gpu
    chip: Chip | None  # None for one that the catalog does not know

    @property
    def name(self) -> str:
        return self.gpu.name or f"GPU {self.gpu.pci_id}"

    @property
    def target(self) -> str:
        """Empty if no build could serve it."""
        return self.chip.target if self.chip and self.chip.is_usable else ""

    @property
    def is_integrated(self) -> bool:
        return bool(self.chip and self.chip.integrated)


def require_pattern(text: str) -> None:
    """Raises ValueError, which msgspec reports as a malformed field of the catalog."""
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(error) from None


def identify(gpus: Iterable[Gpu], chips: Sequence[Chip]) -> list[KnownCard]:
    """The best first: one that works, a card before an integrated GPU, and then the larger."""

    def rank(card: KnownCard) -> tuple[bool, bool, bool, int]:
        is_listed = bool(card.chip and card.chip.support == "listed")
        return bool(card.target), not card.is_integrated, is_listed, card.gpu.memory_bytes or 0

    return sorted((KnownCard(gpu, _chip(gpu, chips)) for gpu in gpus), key=rank, reverse=True)


def by_name(name: str, chips: Sequence[Chip]) -> Chip | None:
    """From a shop name such as "Radeon(TM) RX 7900 XT", or from a target such as "gfx1100"."""
    words = " ".join(re.sub(r"\((tm|r)\)|[™®_]", " ", name.lower()).split())
    for chip in chips:
        if words == chip.target or (chip.models and re.search(rf"\b({chip.models})", words)):
            return chip if words else None
    return None


def _chip(gpu: Gpu, chips: Sequence[Chip]) -> Chip | None:
    """By the target that the kernel reports, then by id. Shop names are reused, so come last."""
    device = (gpu.pci_id or "").partition(":")[2]
    alike = [chip for chip in chips if gpu.target and chip.target == gpu.target]
    by_id = (chip for chip in alike or chips if device in chip.ids.split())
    if found := next(by_id, None) or next(iter(alike), None):
        return found
    return None if gpu.pci_id else by_name(gpu.name, chips)
