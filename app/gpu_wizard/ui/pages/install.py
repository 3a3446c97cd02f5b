"""Install: the overall progress, a row for each step, and what the tools are saying."""

from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QWidget

from gpu_wizard.base import _
from gpu_wizard.engine.events import Event, Output, StepChanged
from gpu_wizard.engine.step import Stage
from gpu_wizard.ui import controls, widgets
from gpu_wizard.ui.pages.steps import StepsPage

_LOG_LINES, _LOG_WIDTH = 200, 300


class InstallPage(StepsPage):
    stage = Stage.INSTALL

    def build(self, rows: QWidget) -> None:
        self._count, self._time = widgets.label("", "large"), widgets.label("", "muted", wrap=False)
        self._bar = widgets.bar(_("Steps done"))
        self.log = controls.text_box(_("What is happening"))
        self.log.setPlaceholderText(_("The installers’ messages appear here."))
        self.log.setMaximumBlockCount(_LOG_LINES)
        self.log.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.log.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.log.setMinimumHeight(60)
        self.log.setProperty("role", "muted")
        progress = widgets.column(widgets.row(self._count, self._time), self._bar)
        self.body.addWidget(widgets.card(progress))
        self.body.addWidget(rows)
        talk = widgets.column(widgets.label(_("What is happening"), "strong"), self.log, spacing=2)
        talk.setStretch(1, 1)
        self.body.addWidget(widgets.card(talk), 1)
        buttons = (self.back, self.cancel, self.onward, self.resume)
        self.footer.addLayout(widgets.row(self.report, None, *buttons))

    def show_state(self) -> None:
        if self.is_working:
            lead = _("If you close the wizard, you can continue from here next time.")
            self.say(_("Installing…"), lead)
        elif self.run.awaits_restart:
            self.say(_("Restart to finish"), _("Save your other work first."))
        elif self.failed:
            self.say(_("A step failed"), _("You can retry just that step."))
        elif "skipped" in self.states and not self.has_pending:
            self.say_skipped()
        else:
            self.say(_("Paused") if self.has_pending else _("Installed"))
        self.resume.setVisible(self.has_pending and not self.session.worker.busy)
        self.show_footer_buttons()
        done, steps = self.states.count("done"), len(self.rows)
        self._count.setText(_("{done} of {count} steps done").format(done=done, count=steps))
        widgets.fill(self._bar, done / max(steps, 1))
        self.show_time()

    def show_time(self) -> None:
        self._time.setText(self.elapsed)

    def show_event(self, event: Event) -> None:
        if isinstance(event, Output):
            self.log.appendPlainText(event.line[:_LOG_WIDTH])
        elif isinstance(event, StepChanged) and not self.session.worker.cancelled:
            self.show_state()
