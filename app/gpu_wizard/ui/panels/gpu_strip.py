"""The card at a glance, above the environments."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.jobs import summary
from gpu_wizard.jobs.monitoring import HEAT, LOAD, MEMORY
from gpu_wizard.ui import plots, widgets
from gpu_wizard.ui.routes import Place
from gpu_wizard.ui.session import INTERVAL_S, SPANS_S, Session
from gpu_wizard.ui.watch import Watch


class GpuStrip(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, span_s = session, SPANS_S[0]
        self._name, self._facts = widgets.label("", "large"), widgets.label("", "muted")
        self.plot = plots.LivePlot(_(LOAD.title), 58, has_time_axis=False)
        self.plot.set_time(-span_s, 0, ())
        self.plot.setFixedWidth(280)
        monitor = partial(session.place_wanted.emit, Place.MONITOR)
        self._link = widgets.button(_("Monitor"), monitor, "link")
        line = widgets.row(self.plot, self._link, spacing=0)
        line.insertLayout(0, widgets.column(None, self._name, self._facts, None, spacing=1), 1)
        self.setLayout(widgets.column(widgets.card(line)))
        self.watch = Watch(self, session.history, INTERVAL_S)
        self.watch.read.connect(self.refresh)
        self.watch.ended.connect(self.refresh)

    def refresh(self) -> None:
        machine, catalog = self._session.machine, self._session.workspace.catalog
        assert machine
        history, gpu = self._session.history, summary.main_card(machine, catalog)
        reading = history.latest[0] if history.latest else None
        self._name.setText(next((one.name for one in (reading, gpu) if one), _("No GPU to use")))
        facts = [f"{_('Driver')} {machine.driver}"] if machine.driver else []
        for part in (self.plot, self._link):
            part.setVisible(reading is not None)
        if reading:
            if MEMORY.value(reading) is not None:
                facts.append(_("{amount} in use").format(amount=MEMORY.text(reading)))
            if HEAT.value(reading) is not None:
                facts.append(HEAT.text(reading))
            self.plot.draw_quantity(LOAD, reading, history.trace(0, LOAD, SPANS_S[0]), history.now)
        self._facts.setText(" · ".join(facts) or summary.verdict(machine, catalog))
