"""An Intel GPU's sensors. Linux has two drivers for them, i915 and xe, whose files differ."""

import time
from dataclasses import replace
from functools import cache
from pathlib import Path

from gpu_wizard.hardware import drm, wddm
from gpu_wizard.hardware.drm import number, scaled
from gpu_wizard.model.makers import INTEL
from gpu_wizard.model.readings import FIRST_SPAN_S, Reading

_INTEGRATED_SLOT = "0000:00:02.0"


def readings(root: Path) -> list[Reading]:
    return list(map(_read, _cards(root))) or wddm.readings(INTEL)


@cache
def _cards(root: Path) -> list[drm.Card]:
    """Load and power are the rise of counters, so even the first reading needs one before it."""
    cards = drm.cards(INTEL, root)
    for card in cards:
        _read(card)
    if cards:
        time.sleep(FIRST_SPAN_S)
    return cards


def _read(card: drm.Card) -> Reading:
    return card.reading(_measure, integrated=card.slot == _INTEGRATED_SLOT)


def _measure(card: drm.Card, known: Reading) -> Reading:
    monitor = card.monitor
    # The whole card's memory is for root only, so this is what the user's own programs hold.
    sizes = [one.memory_bytes for one in known.processes or () if one.memory_bytes is not None]
    microwatts = card.rise_per_s(monitor / "energy1_input", monitor / "energy2_input")
    chip = monitor / ("temp2_input" if card.driver == "xe" else "temp1_input")
    return replace(
        known,
        utilization=_percent_awake(card),
        memory_used_bytes=sum(sizes) if sizes else None,
        temperature=scaled(number(chip), 1e3),
        power_watts=scaled(microwatts, 1e6),
        power_limit_watts=scaled(number(monitor / "power1_max", monitor / "power2_max"), 1e6),
    )


def _percent_awake(card: drm.Card) -> float | None:
    """The nearest to its load that needs no root. It is somewhat more under a light one."""
    if number(card.folder / "gt/gt0/rc6_enable", card.folder / "power/rc6_enable") == 0:
        return None  # it never rests, so the counter stands still
    idle_ms = card.rise_per_s(
        card.device / "tile0/gt0/gtidle/idle_residency_ms",
        card.folder / "gt/gt0/rc6_residency_ms",
        card.folder / "power/rc6_residency_ms",
    )
    return None if idle_ms is None else max(0, round(100 - idle_ms / 10))
