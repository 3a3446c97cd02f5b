"""Makes readings of Windows' counters, whose instances name a card, a program and an engine."""

import sys

assert sys.platform == "win32"

import math
import re
import time
from collections import defaultdict
from functools import cache

from gpu_wizard.hardware.wddm import adapters
from gpu_wizard.hardware.wddm.adapters import Adapter
from gpu_wizard.hardware.wddm.counters import Counters
from gpu_wizard.model.readings import FIRST_SPAN_S, Program, Reading

_LOAD = r"\GPU Engine(*)\Utilization Percentage"
_CARD_MEMORY = (r"\GPU Adapter Memory(*)\Dedicated Usage", r"\GPU Adapter Memory(*)\Shared Usage")
_PROGRAM_MEMORY = (
    r"\GPU Process Memory(*)\Dedicated Usage",
    r"\GPU Process Memory(*)\Shared Usage",
)
# Such as pid_412_luid_0x00000000_0x0000D1F2_phys_0_eng_3_engtype_Compute_0
_INSTANCE = re.compile(
    r"(?:pid_(?P<pid>\d+)_)?luid_0x(?P<high>[0-9a-f]+)_0x(?P<low>[0-9a-f]+)"
    r"_(?P<engine>phys_\d+(?:_eng_\d+)?)",
    re.IGNORECASE,
)
_AWAKE_S = 5.0  # for which a card is taken to be awake after it has worked

_Values = dict[str, list[tuple[str, float]]]


def readings(maker: str) -> list[Reading]:
    cards = _cards(maker)
    return cards.read() if cards else []


class _Cards:
    def __init__(self, own: list[Adapter], are_alone: bool) -> None:
        self._counters = Counters((_LOAD, *_CARD_MEMORY, *_PROGRAM_MEMORY))
        first = self._counters.collect()
        # A remote desktop's screen is listed as another card of the same name, with no counters.
        counted = [one for one in own if _sums(first, _CARD_MEMORY, one, "engine")]
        names = {one.name for one in counted}
        self._adapters = [one for one in own if one in counted or one.name not in names]
        self._are_alone, self._worked_at = are_alone, dict.fromkeys(own, -math.inf)
        time.sleep(FIRST_SPAN_S)

    def read(self) -> list[Reading]:
        values = self._counters.collect()
        return [self._reading(adapter, values) for adapter in self._adapters]

    def _reading(self, adapter: Adapter, values: _Values) -> Reading:
        """An integrated GPU computes in the shared memory as well as in its own."""
        pools = 2 if adapter.integrated else 1
        engines = _sums(values, (_LOAD,), adapter, "engine").values()
        load = min(100, round(max(engines))) if engines else None  # the busiest, like Task Manager
        used = _sums(values, _CARD_MEMORY[:pools], adapter, "engine").values()
        held = _sums(values, _PROGRAM_MEMORY[:pools], adapter, "pid")
        programs = (Program(pid=int(pid), memory_bytes=round(size)) for pid, size in held.items())
        if load:
            self._worked_at[adapter] = time.monotonic()
        # Only the temperature comes from the card itself, which may be asleep beside another.
        is_awake = self._are_alone or time.monotonic() - self._worked_at[adapter] < _AWAKE_S
        return Reading(
            name=adapter.name,
            pci_id=adapter.pci_id,
            integrated=adapter.integrated,
            utilization=load,
            memory_used_bytes=round(sum(used)) if used else None,
            memory_bytes=sum((adapter.dedicated_bytes, adapter.shared_bytes)[:pools]),
            temperature=adapters.temperature(adapter) if is_awake else None,
            processes=tuple(one for one in programs if one.pid and one.memory_bytes)
            if values[_PROGRAM_MEMORY[0]]
            else None,
        )


@cache
def _cards(maker: str) -> _Cards | None:
    every = adapters.adapters()
    own = [adapter for adapter in every if adapter.pci_id.startswith(f"{maker}:")]
    return _Cards(own, len({adapter.pci_id for adapter in every}) == 1) if own else None


def _sums(values: _Values, paths: tuple[str, ...], adapter: Adapter, by: str) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for instance, value in (pair for path in paths for pair in values[path]):
        found = _INSTANCE.match(instance)
        if found and found[by] and (int(found["low"], 16), int(found["high"], 16)) == adapter.luid:
            sums[found[by]] += value
    return sums
