"""What the three working pages share: rows for one stage's steps, and running that stage."""

import time
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.engine.events import Event, Notice, Output, Progress, StepChanged
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments.parts import InstallPart
from gpu_wizard.explain.causes import Finding
from gpu_wizard.jobs import second_choice
from gpu_wizard.model.journal import State
from gpu_wizard.ui import errands, remedies, widgets
from gpu_wizard.ui.dialogs.dialog import Dialog
from gpu_wizard.ui.dialogs.messages import confirm
from gpu_wizard.ui.panels.step_row import StepRow
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Errand, Session


class StepsPage(Screen):
    stage: ClassVar[Stage]
    errand: Errand
    run: Run  # the one that the page was entered for

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rows: dict[str, StepRow] = {}
        self.is_entered = self.is_working = self._is_leaving = False
        self._worked_s = self._since = 0.0
        self._question: Dialog | None = None
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self.show_time)
        session.worker.emitted.connect(self._on_event)
        session.worker.busy_changed.connect(self._on_busy_changed)

    def build(self, rows: QWidget) -> None:
        """Fills the page around the card of rows."""
        raise NotImplementedError

    def show_state(self) -> None:
        """Brings the heading and buttons up to date."""
        raise NotImplementedError

    def show_time(self) -> None:
        """Called every second while the stage runs."""

    def show_event(self, event: Event) -> None:
        """For events beyond a step's state and log."""

    def on_stage_over(self) -> None:
        """Called whenever the worker has run out of this page's steps."""

    def findings(self) -> Sequence[Finding]:
        """What the doctor has found, for the report."""
        return ()

    def save_report(self) -> None:
        remedies.save_report(self, self.findings())

    def initializePage(self) -> None:
        self.empty()
        assert self.session.errand and self.session.errand.run
        self.errand, self.run = self.session.errand, self.session.errand.run
        self.is_entered, self._is_leaving, self._worked_s = True, False, 0
        steps = [step for step in self.run.steps.values() if step.stage == self.stage]
        self.rows = {step.id: StepRow(step, partial(self._remedies, step)) for step in steps}
        for row in self.rows.values():
            row.retry_clicked.connect(self.retry)
            row.skip_clicked.connect(self._skip)
        self.report = widgets.button(_("Save report"), self.save_report, "link")
        self.cancel = widgets.button(_("Cancel"), self._ask_to_cancel)
        self.back = widgets.button(_("Back"), partial(self.session.page_wanted.emit, PageId.CHOOSE))
        self.resume = widgets.button(_("Resume"), self.start, "primary")
        self.onward = widgets.button(_("Continue anyway"), self._move_on)
        self.build(widgets.card(widgets.ruled(list(self.rows.values()), spacing=6)))
        self._show_records()
        if not self.errand.is_paused:
            self.start()

    def cleanupPage(self) -> None:
        self.rows, self.is_entered = {}, False
        self.empty()

    @property
    def states(self) -> list[State]:
        return [self.run.records[step_id].state for step_id in self.rows]

    @property
    def has_pending(self) -> bool:
        return "pending" in self.states

    @property
    def failed(self) -> bool:
        return "failed" in self.states or "blocked" in self.states

    @property
    def is_last(self) -> bool:
        return self.errand.last.name == self.stage.name

    @property
    def elapsed(self) -> str:
        seconds = self._worked_s + (time.monotonic() - self._since if self.is_working else 0)
        return _("{time} elapsed").format(time=units.clock(seconds))

    def say_skipped(self) -> None:
        self.say(_("Some steps were skipped"), _("Retry them, or go back and choose again."))

    def show_footer_buttons(self) -> None:
        """With a failure, the student may go on if something else can still be finished."""
        is_stuck = (
            not self.session.worker.busy and not self.has_pending and set(self.states) != {"done"}
        )
        self.back.setVisible(is_stuck and self.errand.job is not None)
        self.onward.setVisible(is_stuck and self._can_go_on and not self.run.awaits_restart)
        self.cancel.setEnabled(not self._is_leaving)
        self.report.setVisible("failed" in self.states or self.stage == Stage.VERIFY)

    def start(self) -> None:
        self.is_working, self._since = True, time.monotonic()
        self.errand.is_paused = False
        self._clock.start()
        self.session.execute(self.run, self.stage, self._on_finished)

    def retry(self, step_id: str) -> None:
        self.run.reopen(step_id)
        self._show_records()
        self.start()

    @property
    def _can_go_on(self) -> bool:
        return not self.is_last and not self.has_pending and self.run.can_continue_after(self.stage)

    def _remedies(self, step: Step, cause: str) -> list[QPushButton]:
        if not self.errand.job:  # a doctor's findings carry the buttons, and a pack is no install
            return []
        made = step.environment and step.environment.installed()
        buttons = remedies.buttons(self, cause, made if made and made.has_been_ready else None)
        if offer := second_choice.after(step, self.errand.job):
            take = partial(errands.take_second_choice, self, offer)
            buttons.insert(0, self.when_idle(widgets.button(offer.label, take)))
        return buttons

    def _on_finished(self) -> None:
        """While the student is asked about stopping, the run waits at the end of its stage."""
        is_too_late = self.is_last and self.run.succeeded
        if self._is_leaving and not is_too_late:
            self.session.leave(discard=True)
            return
        if self._question and is_too_late:
            self._question.reject()
        self._show_records()
        self.on_stage_over()
        if self._can_go_on and not (self.failed or self._question):
            self._move_on()

    def _move_on(self) -> None:
        self.errand.is_paused = False
        self.wizard().next()
        self.cleanupPage()

    def _ask_to_cancel(self) -> None:
        text = _(
            "The files downloaded so far are kept for next time. "
            "An environment that you already had stays as it was."
        )
        title, stop, go_on = _("Stop now?"), _("Stop"), _("Keep going")
        question = confirm(self, title, text, stop, self._leave, loses=True, cancel_text=go_on)
        question.finished.connect(self._on_answered)
        self._question = question

    def _on_answered(self, has_stopped: int) -> None:
        self._question = None
        if not (has_stopped or self.is_working or self.failed) and self._can_go_on:
            self._move_on()

    def _leave(self) -> None:
        self._is_leaving = True
        if self.is_working:
            self.session.worker.cancel()
            self.show_state()
        elif not self.session.worker.busy:
            self.session.leave(discard=True)

    def _skip(self, step_id: str) -> None:
        if isinstance(step := self.run.steps[step_id], InstallPart):
            errands.skip_part(self.session, step)
            return
        self.run.skip(step_id)
        self.heading.setFocus()  # the button has gone
        self._on_finished()

    def _show_records(self) -> None:
        for step_id, row in self.rows.items():
            row.show_record(self.run.records[step_id])
        self.show_state()

    def _on_busy_changed(self) -> None:
        if self.is_working and not self.session.worker.busy:
            self.is_working = False
            self._worked_s += time.monotonic() - self._since
            self._clock.stop()
        for row in self.rows.values():
            row.show_busy(self.session.worker.busy)
        if self.is_entered:
            self.show_state()

    def _on_event(self, event: Event) -> None:
        if not self.is_entered:
            return
        match event:
            case StepChanged(step_id, record) if step_id in self.rows:
                self.rows[step_id].show_record(record)
                if record.state in ("running", "failed") and self.stage == Stage.INSTALL:
                    self.area.ensureWidgetVisible(self.rows[step_id])
            case Notice(step_id, text) if step_id in self.rows and self.stage != Stage.VERIFY:
                self.rows[step_id].show_note(text)
            case Progress(step_id, share) if step_id in self.rows:
                self.rows[step_id].show_share(share)
            case Output(step_id, line) if step_id in self.rows:
                self.rows[step_id].add_line(line)
        self.show_event(event)
