"""What the monitor shows, for both fronts: four quantities, their history, and the words."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gpu_wizard.base import N_, _, units
from gpu_wizard.model.readings import Program, Reading, Slowdown
from gpu_wizard.model.results import Verification

if TYPE_CHECKING:
    from gpu_wizard.environments.prove import Probe

MISSING = "—"
NO_CARD = N_("No graphics card is reporting any readings. The card’s driver may be missing.")
ASLEEP = N_("This card is asleep to save power. It wakes when a program uses it.")
PROGRAM_COLUMNS = (N_("Program"), N_("Environment"), N_("GPU memory"), N_("Running for"), "PID")

_POINTS = 300  # more than this cannot be told apart on a screen
_LATE_S = 3.0  # a longer silence is a gap
_SLOWDOWNS: dict[Slowdown, tuple[str, str]] = {
    "heat": (
        N_("Slowed by heat"),
        N_("The card has slowed down to stay cool. Make sure that the vents are clear."),
    ),
    "power-supply": (
        N_("Short of power"),
        N_("The card is not getting enough power. Plug in the charger, or check the cables."),
    ),
    "hardware": (
        N_("Slowed for safety"),
        N_("The card is protecting itself. Check its cooling and its power supply."),
    ),
    "power-limit": (
        N_("At its power limit"),
        N_("This is normal under heavy load. A laptop runs faster with its charger plugged in."),
    ),
}


@dataclass(frozen=True)
class Quantity:
    title: str
    unit: str
    value: Callable[[Reading], float | None]
    limit: Callable[[Reading], float | None]
    least_top: float = 0  # its scale reaches at least this high
    is_share: bool = True  # it is read as so much "of" its limit

    def top(self, reading: Reading, trace: "Trace") -> float:
        """The card's own limit, so that an idle card looks idle. Without one, leaves headroom."""
        known = max(self.least_top, self.limit(reading) or 0)
        return known or 10 * math.ceil(max(trace.peak, 1) * 2 / 10)

    def amount(self, value: float) -> str:
        return f"{self._number(value)}{self.unit}"

    def text(self, reading: Reading) -> str:
        value, limit = self.value(reading), self.limit(reading)
        if value is None:
            return MISSING
        if not (limit and self.is_share):
            return self.amount(value)
        return _("{held} of {total}").format(held=self._number(value), total=self.amount(limit))

    def _number(self, value: float) -> str:
        return f"{round(value, 1 if self is MEMORY and value < 100 else 0):g}"


def _gib(size_bytes: int | None) -> float | None:
    return None if size_bytes is None else size_bytes / 2**30


LOAD = Quantity(
    N_("Utilization"), "%", lambda card: card.utilization, lambda _card: None, least_top=100
)
MEMORY = Quantity(
    N_("GPU memory"),
    " GB",
    lambda card: _gib(card.memory_used_bytes),
    lambda card: _gib(card.memory_bytes),
)
HEAT = Quantity(
    N_("Temperature"),
    " °C",
    lambda card: card.temperature,
    lambda card: card.temperature_limit,
    least_top=100,
    is_share=False,
)
POWER = Quantity(
    N_("Power"), " W", lambda card: card.power_watts, lambda card: card.power_limit_watts
)
QUANTITIES = (LOAD, MEMORY, HEAT, POWER)


@dataclass
class Trace:
    """The last `span_s` of one value. Readings are averaged into steps, so it never grows."""

    span_s: float
    most_points: int = _POINTS
    times: deque[float] = field(default_factory=deque)
    values: deque[float] = field(default_factory=deque)  # NaN where there was no reading
    _in_last: int = 0  # readings that the last point stands for

    def add(self, now: float, value: float | None) -> None:
        step_s = self.span_s / self.most_points
        if self.times and now - self.times[-1] > step_s + _LATE_S:
            self._append(self.times[-1], None)
        if not self.times or now // step_s != self.times[-1] // step_s:
            self._append(now, value)
        elif value is not None:
            earlier = self.values[-1] * self._in_last if self._in_last else 0
            self._in_last += 1
            self.times[-1], self.values[-1] = now, (earlier + value) / self._in_last
        while self.times[0] < now - self.span_s - step_s:
            self.times.popleft()
            self.values.popleft()

    @property
    def has_values(self) -> bool:
        return not all(map(math.isnan, self.values))

    @property
    def peak(self) -> float:
        return max((value for value in self.values if not math.isnan(value)), default=0)

    def _append(self, now: float, value: float | None) -> None:
        self.times.append(now)
        self.values.append(math.nan if value is None else value)
        self._in_last = int(value is not None)


class History:
    """Every quantity of every card, over each of some spans."""

    def __init__(self, *spans_s: float, points: int = _POINTS) -> None:
        self.latest: list[Reading] = []
        self.now = 0.0  # the time of the latest
        self._spans_s, self._points = spans_s, points
        self._traces: dict[tuple[int, str, float], Trace] = {}

    def add(self, now: float, readings: list[Reading]) -> None:
        self.now, self.latest = now, readings
        for card, reading in enumerate(readings):
            for quantity in QUANTITIES:
                for span_s in self._spans_s:
                    self.trace(card, quantity, span_s).add(now, quantity.value(reading))

    def trace(self, card: int, quantity: Quantity, span_s: float) -> Trace:
        key = card, quantity.title, span_s
        if key not in self._traces:
            self._traces[key] = Trace(span_s, self._points)
        return self._traces[key]


@dataclass(frozen=True, kw_only=True)
class Tested:
    """What is known of the card that a test is using."""

    vendor: str | None = None  # None if any make will do
    number: int | None = None  # among that vendor's readings
    slot: str | None = None
    name: str | None = None
    pci_id: str | None = None

    @classmethod
    def by(cls, probe: "Probe", found: Verification) -> "Tested":
        device, check = probe.target.device, found.check
        vendor, result = probe.catalog.vendor(device), found.frameworks.get(probe.reported_as)
        planned = vendor.main_gpu(probe.machine, probe.catalog)
        known = result.properties if result else {}
        self_tested = check.gpus if check and check.device == device else ()
        return cls(
            vendor=vendor.name if vendor.pci_vendor else None,
            number=self_tested[0].number if self_tested else None,
            slot=str(known.get("slot", "")),
            name=(result.card_name or result.where) if result else None,
            pci_id=str(known.get("pci_id") or (planned and planned.pci_id) or ""),
        )

    def among(self, readings: Sequence[Reading]) -> int:
        """Its index. Frameworks take a card before an integrated GPU, so the first wins a tie."""
        own = [index for index, card in enumerate(readings) if self.vendor in (None, card.vendor)]
        if self.number is not None and self.number < len(own):
            return own[self.number]

        def likeness(index: int) -> list[bool]:
            card = readings[index]
            pairs = (self.slot, card.slot), (self.name, card.name), (self.pci_id, card.pci_id)
            return [bool(known) and known == found for known, found in pairs]

        return max(own, key=likeness, default=0)


def slowdown(reading: Reading) -> tuple[str, str] | None:
    """A few words for why the card is slowed, and a sentence on what to do."""
    if not reading.slowed_by:
        return None
    title, advice = _SLOWDOWNS[reading.slowed_by]
    return _(title), _(advice)


def program_cells(program: Program) -> tuple[str, ...]:
    """One for each of PROGRAM_COLUMNS."""
    memory, seconds = program.memory_bytes, program.running_seconds
    return (
        program.name or _("Unknown program"),
        program.environment or MISSING,
        MISSING if memory is None else units.memory(memory),
        MISSING if seconds is None else units.duration(seconds),
        str(program.pid),
    )


def why_no_programs(reading: Reading) -> str:
    if reading.asleep:
        return _(ASLEEP)
    if reading.processes is None:
        return _("This driver does not say which programs use the card.")
    return _("No program is using this card.")
