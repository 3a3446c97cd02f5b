"""The GPU monitor: load, memory, heat and power, why the card is slowed, and who uses it."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gpu_wizard.base import Problem, _
from gpu_wizard.jobs import monitoring
from gpu_wizard.jobs.monitoring import LOAD, QUANTITIES, History, Quantity
from gpu_wizard.model.readings import Reading
from gpu_wizard.ui import controls, plots, remedies, widgets
from gpu_wizard.ui.routes import Place
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import INTERVAL_S, SPANS_S, Session
from gpu_wizard.ui.watch import Watch

_PROGRAMS_SHOWN = 3
_MOST_WORDED_TABS = 6  # cards whose tabs fit with a word each


class Gauge(QWidget):
    def __init__(self, quantity: Quantity) -> None:
        super().__init__()
        self._quantity, self._is_main = quantity, quantity is LOAD
        self.value = widgets.label("", "large" if self._is_main else "strong", wrap=False)
        self.plot = plots.LivePlot(_(quantity.title), 110 if self._is_main else 84)
        self._title = widgets.label(_(quantity.title), "muted")
        inside = widgets.column(widgets.row(self._title, self.value, spacing=4), spacing=0)
        inside.addWidget(self.plot, 1)
        self.setLayout(widgets.column(widgets.card(inside)))

    def draw(self, history: History, card: int, span_s: int) -> None:
        quantity, reading = self._quantity, history.latest[card]
        missing = _("Asleep") if reading.asleep else _("Not reported")
        self.value.setText(missing if quantity.value(reading) is None else quantity.text(reading))
        if not quantity.is_share and (limit := quantity.limit(reading)):
            self.plot.setToolTip(
                _("The card slows down at {limit}.").format(limit=quantity.amount(limit))
            )
        self.plot.set_time(-span_s, 0, plots.ticks_until_now(span_s, ends_only=not self._is_main))
        trace = history.trace(card, quantity, span_s)
        self.plot.draw_quantity(quantity, reading, trace, history.now, halves=self._is_main)


class MonitorPlace(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.say(_("GPU monitor"))
        self.spans = controls.Tabs([_("1 min"), _("5 min"), _("1 hour")])
        self.spans.picked.connect(self._draw)
        self.corner.addWidget(self.spans)
        self.cards, self._card_slot = controls.Tabs(()), widgets.column()
        self.gauges = {quantity: Gauge(quantity) for quantity in QUANTITIES}
        self._chip, self._advice = widgets.chip("", "warning"), widgets.label()
        self.slowed = widgets.card(widgets.row(self._chip, self._advice))
        self.slowed.setProperty("tone", "warning")
        self.programs = controls.table(_("Programs"), list(map(_, monitoring.PROGRAM_COLUMNS)))
        header = self.programs.horizontalHeader()
        for column in range(1, header.count()):
            header.setSectionResizeMode(column, header.ResizeMode.Fixed)
            header.resizeSection(column, 150 if column == 1 else 100)
        self._nobody = widgets.label("", "muted")

        main, *others = self.gauges.values()
        everything = widgets.column(self._card_slot, spacing=12)
        everything.addWidget(main, 2)
        everything.addLayout(widgets.row(*others, spacing=12), 1)
        everything.addWidget(self.slowed)
        everything.addWidget(widgets.card(widgets.column(self.programs, self._nobody)))
        self._why = widgets.column()
        self._readings, self._trouble = widgets.holder(everything), widgets.holder(self._why)
        self.body.addWidget(self._readings)
        self.body.addWidget(self._trouble)
        self._explain(widgets.label(_("Asking the driver…"), "muted"))

        self.watch = Watch(self, session.history, INTERVAL_S)
        self.watch.read.connect(self._draw)
        self.watch.ended.connect(self._on_ended)

    def _draw(self) -> None:
        history = self.session.history
        if not history.latest:
            return
        self._trouble.hide()
        self._readings.show()
        self.spans.show()
        self._show_cards(history.latest)
        card, reading = self.cards.index, history.latest[self.cards.index]
        self.say(reading.name)
        for gauge in self.gauges.values():
            gauge.draw(history, card, SPANS_S[self.spans.index])
        if slowdown := monitoring.slowdown(reading):
            self._chip.setText(f"! {slowdown[0]}")
            self._advice.setText(slowdown[1])
        self.slowed.setVisible(bool(slowdown))
        controls.fill_table(
            self.programs, list(map(monitoring.program_cells, reading.processes or ()))
        )
        rows_high = min(self.programs.rowCount(), _PROGRAMS_SHOWN) * self.programs.rowHeight(0)
        self.programs.setFixedHeight(
            self.programs.horizontalHeader().sizeHint().height() + rows_high + 6
        )
        self._nobody.setText(monitoring.why_no_programs(reading))
        self.programs.setVisible(bool(reading.processes))
        self._nobody.setVisible(not reading.processes)

    def _show_cards(self, readings: list[Reading]) -> None:
        """With several, a tab for each shows its load, so that a free one stands out."""
        if len(self.cards.buttons) != len(readings):
            widgets.clear(self._card_slot)
            self.cards = controls.Tabs([f"{at}: {one.name}" for at, one in enumerate(readings)])
            self.cards.picked.connect(self._draw)
            self._card_slot.addLayout(widgets.row(self.cards, None))
            self.cards.setVisible(len(readings) > 1)
        for at, (tab, reading) in enumerate(zip(self.cards.buttons, readings, strict=True)):
            tab.setText(
                f"{'GPU ' if len(readings) <= _MOST_WORDED_TABS else ''}{at}: {LOAD.text(reading)}"
            )

    def _on_ended(self, problem: Problem | None) -> None:
        self.say(_("GPU monitor"))
        again = widgets.button(_("Check again"), self.watch.start)
        troubleshoot = partial(self.session.place_wanted.emit, Place.TROUBLESHOOT)
        fixes = remedies.buttons(self, problem.cause, None) if problem else []
        text = str(problem or _(monitoring.NO_CARD))
        buttons = widgets.row(*fixes, again, widgets.button(_("Troubleshoot"), troubleshoot), None)
        self._explain(widgets.card(widgets.column(widgets.notice("warning", text), buttons)))

    def _explain(self, why: QWidget) -> None:
        widgets.clear(self._why)
        self._why.addWidget(why)
        self._why.addStretch(1)
        self._trouble.show()
        self._readings.hide()
        self.spans.hide()
