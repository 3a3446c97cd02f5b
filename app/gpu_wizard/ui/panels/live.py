"""Verify's large plot: the sensors, with the tests marked on their time axis."""

import time
from dataclasses import dataclass, field

from PySide6.QtWidgets import QComboBox, QWidget

from gpu_wizard.base import Problem, _
from gpu_wizard.jobs.monitoring import MEMORY, QUANTITIES, History, Tested
from gpu_wizard.ui import controls, plots, widgets
from gpu_wizard.ui.plots import Mark
from gpu_wizard.ui.watch import Watch

_INTERVAL_S = 0.2
_SHORTEST_S, _USUAL_S, _LONGEST_S = 15, 60, 180


def _history() -> History:
    return History(_LONGEST_S, points=round(_LONGEST_S / _INTERVAL_S))


@dataclass
class Recording:
    """It outlives the page, which is rebuilt when the language changes."""

    processor: bool
    started: float = field(default_factory=time.monotonic)
    history: History = field(default_factory=_history)
    marks: list[Mark] = field(default_factory=list)
    devices: tuple[str, ...] = ()  # those of the tests
    tested: Tested = field(default_factory=Tested)

    def note(self, activity: str) -> None:
        last = self.marks[-1] if self.marks and self.marks[-1].end is None else None
        if last and last.title == activity:
            return
        if last:
            last.end = time.monotonic()
        if activity:
            self.marks.append(Mark(activity, time.monotonic()))

    def window(self, now: float) -> tuple[float, float]:
        """The seconds to show: it widens to hold the tests and a while after, and then moves on."""
        elapsed = now - self.started
        tested = (self.marks[-1].end or now) - self.started if self.marks else 0
        span = min(max(_USUAL_S, tested + _USUAL_S / 2), _LONGEST_S)
        return max(0, elapsed - span), max(_SHORTEST_S, elapsed)


class LivePanel(QWidget):
    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self._recording, self._follows_the_test = recording, True
        self.tabs = controls.Tabs([_(quantity.title) for quantity in QUANTITIES])
        self.cards = QComboBox()
        self.cards.setAccessibleName(_("Graphics card"))
        self.status = widgets.label("", "small", wrap=False)
        self.plot = plots.LivePlot(_("Live readings"), 120)
        self.plot.set_scale(100, [(0, "0"), (50, "50%"), (100, "100%")])
        inside = widgets.column(widgets.row(self.tabs, None, self.status), self.cards, spacing=2)
        inside.addWidget(self.plot, 1)
        self.setLayout(widgets.column(widgets.card(inside)))
        self.cards.hide()
        self.watch = Watch(
            self, recording.history, _INTERVAL_S, recording.processor, recording.devices
        )
        self.cards.activated.connect(self._stop_following)
        self.watch.ended.connect(self._on_ended)
        for signal in (self.watch.read, self.tabs.picked, self.cards.activated):
            signal.connect(self._draw)

    def _stop_following(self) -> None:
        self._follows_the_test = False

    def _on_ended(self, problem: Problem | None) -> None:
        if problem or self._recording.processor:
            self.status.setText(_("No readings"))
            return
        # This card has no sensors that we can read, so the processor is the one to show.
        self._recording.processor = self.watch.processor = True
        self.watch.start()

    def _draw(self) -> None:
        recording, history = self._recording, self._recording.history
        if not history.latest:
            return
        if self.cards.count() != len(history.latest):
            self.cards.clear()
            self.cards.addItems([f"{at}: {one.name}" for at, one in enumerate(history.latest)])
            self.cards.setVisible(len(history.latest) > 1)
        if self._follows_the_test:
            self.cards.setCurrentIndex(recording.tested.among(history.latest))
        card = self.cards.currentIndex()
        reading, quantity = history.latest[card], QUANTITIES[self.tabs.index]
        for tab, one in zip(self.tabs.buttons, QUANTITIES, strict=True):
            title = _("Memory") if one is MEMORY and recording.processor else _(one.title)
            tab.setText(f"{title} {one.text(reading)}")
            tab.setVisible(one is quantity or history.trace(card, one, _LONGEST_S).has_values)
        status = _("Live, from the CPU") if recording.processor else _("Live")
        self.status.setText(_("Asleep") if reading.asleep else f"● {status}")
        start, end = recording.window(history.now)
        self.plot.set_time(start, end, plots.ticks_between(start, end))
        trace = history.trace(card, quantity, _LONGEST_S)
        self.plot.draw_quantity(quantity, reading, trace, recording.started, halves=True)
        self.plot.show_marks(recording.marks, recording.started, history.now)
