"""Install: a row for each step."""

from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.engine.events import Event, StepChanged
from gpu_wizard.engine.step import Stage
from gpu_wizard.ui import widgets
from gpu_wizard.ui.pages.steps import StepsPage


class InstallPage(StepsPage):
    stage = Stage.INSTALL

    def build(self, rows: QWidget) -> None:
        self._bar = widgets.bar(_("Steps done"))
        self.resume = widgets.button(_("Resume"), self.start, "primary")
        self.body.addWidget(self._bar)
        self.body.addWidget(rows)
        self.body.addStretch(1)
        self.footer.addWidget(self.resume)

    def show_state(self) -> None:
        busy = self.session.worker.busy
        if busy:
            lead = _("If you close the wizard, it continues from here next time.")
            self.say(_("Installing…"), lead)
        elif self.run.awaits_restart:
            self.say(_("One restart, and then it is done"), _("Save your other work first."))
        elif self.failed:
            self.say(_("A step failed"), _("Retry it alone. The steps that are done stay done."))
        elif "skipped" in self.states and not self.due:
            self.say_skipped()
        else:
            self.say(_("Paused") if self.due else _("Installed"))
        self.resume.setVisible(self.due and not busy)
        widgets.fill(self._bar, self.states.count("done") / max(len(self.rows), 1))

    def show_event(self, event: Event) -> None:
        if isinstance(event, StepChanged) and not self.session.worker.cancelled:
            self.show_state()
