"""What a card's sensors say at one moment. None is a value that the card does not report."""

from dataclasses import dataclass, replace
from typing import Literal, TypeVar

Number = TypeVar("Number", int, float)
Slowdown = Literal["heat", "power-supply", "hardware", "power-limit"]

FIRST_SPAN_S = 0.2  # over which the first reading takes the rise of a counter

_HOTTEST_C = 150
_HIGHEST_WATTS = 3000
_LAPTOP_WATTS = 175  # the most that any is allowed. The cards that give no limit are in laptops.
_SPIKE = 2  # a card may draw this many times its limit for a moment
_IDLE_PERCENT = 20


@dataclass(frozen=True, kw_only=True)
class Program:
    pid: int
    name: str | None = None
    environment: str | None = None
    memory_bytes: int | None = None  # on Windows, NVIDIA's driver never tells
    running_seconds: int | None = None


@dataclass(frozen=True, kw_only=True)
class Reading:
    name: str
    vendor: str | None = None  # the name of the one that read it
    pci_id: str | None = None
    slot: str | None = None  # on the PCI bus, as Linux writes it
    integrated: bool = False  # it shares the processor's memory
    asleep: bool = False  # and was left so, unread
    utilization: float | None = None  # percent
    memory_used_bytes: int | None = None
    memory_bytes: int | None = None
    temperature: float | None = None  # °C
    temperature_limit: float | None = None  # where the card starts to slow itself
    power_watts: float | None = None
    power_limit_watts: float | None = None
    slowed_by: Slowdown | None = None
    processes: tuple[Program, ...] | None = None

    def believable(self) -> "Reading":
        """Drivers fill a field that they cannot read with zero, all ones or a stale register."""
        power_limit = _between(self.power_limit_watts, 1, _HIGHEST_WATTS)
        most_watts = (power_limit or _LAPTOP_WATTS) * _SPIKE
        total = _between(self.memory_bytes, 1, 2**44)
        load = _between(self.utilization, 0, 100)
        programs = self.processes and tuple(
            replace(program, memory_bytes=_between(program.memory_bytes, 0, total or 2**44))
            for program in self.processes
        )
        # An idle laptop card reports limits that hold nothing back.
        is_idle = load is not None and load < _IDLE_PERCENT
        return replace(
            self,
            utilization=load,
            memory_used_bytes=_between(self.memory_used_bytes, 0, total or 2**44),
            memory_bytes=total,
            temperature=_between(self.temperature, 1, _HOTTEST_C),
            temperature_limit=_between(self.temperature_limit, 50, _HOTTEST_C),
            power_watts=_between(self.power_watts, 0.1, most_watts),
            power_limit_watts=power_limit,
            slowed_by=None if is_idle else self.slowed_by,
            processes=programs,
        )


def _between(value: Number | None, lowest: float, highest: float) -> Number | None:
    return value if value is not None and lowest <= value <= highest else None
