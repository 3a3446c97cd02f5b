"""What the three working pages share: rows for one stage's steps, and running that stage."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QWidget

from gpu_wizard.base import _
from gpu_wizard.doctor import report
from gpu_wizard.engine.events import Event, Notice, Output, StepChanged
from gpu_wizard.engine.run import Run, problem_of
from gpu_wizard.engine.step import Stage
from gpu_wizard.explain.causes import Finding
from gpu_wizard.model.journal import State
from gpu_wizard.ui import widgets
from gpu_wizard.ui.pages.page import Page
from gpu_wizard.ui.session import Session
from gpu_wizard.ui.step_row import StepRow


class StepsPage(Page):
    stage: ClassVar[Stage]
    run: Run  # the one that the page was entered for

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rows: dict[str, StepRow] = {}
        self._entered = False
        session.worker.emitted.connect(self._on_event)
        session.worker.busy_changed.connect(self._on_busy_changed)

    def build(self, rows: QWidget) -> None:
        """Fills the page around the card of rows."""
        raise NotImplementedError

    def show_state(self) -> None:
        """Brings the heading and buttons up to date."""
        raise NotImplementedError

    def show_event(self, event: Event) -> None:
        """For events beyond a step's state and log."""

    def on_stage_over(self) -> None:
        """Called whenever the worker has run out of this page's steps."""

    def findings(self) -> Sequence[Finding]:
        """What the doctor has found, for the report."""
        return ()

    def ask_where_to_report(self) -> None:
        suggestion = str(Path.home() / "gpu-wizard-report.md")
        path = QFileDialog.getSaveFileName(self, _("Save report"), suggestion, "*.md;;*.json")[0]
        if not path or not self.session.machine:
            return
        catalog = self.session.workspace.catalog
        found = report.gather(self.session.machine, catalog, [self.run], self.findings())
        try:
            report.save(found, Path(path))
        except OSError as error:
            widgets.show_problem(self, problem_of(error))
        else:
            saved = _("The report is saved as {path}. Send it with your question.")
            widgets.show_message(self, saved.format(path=path))

    def initializePage(self) -> None:
        self.empty()
        assert self.session.run
        self.run, self._entered = self.session.run, True
        steps = [step for step in self.run.steps.values() if step.stage == self.stage]
        self.rows = {step.id: StepRow(step) for step in steps}
        listing = widgets.column(spacing=6)
        for row in self.rows.values():
            if listing.count():
                listing.addWidget(widgets.rule())
            listing.addWidget(row)
            row.retry_clicked.connect(self.retry)
            row.skip_clicked.connect(self._skip)
            row.report_clicked.connect(self.ask_where_to_report)
        self.build(widgets.card(listing))
        self._show_records()
        self.start()

    def cleanupPage(self) -> None:
        self.rows, self._entered = {}, False

    def isComplete(self) -> bool:
        """With a failure, the student may go on if something else can still be finished."""
        if not self._entered or not super().isComplete() or self.due:
            return False
        return self.isFinalPage() or self.run.can_continue_after(self.stage)

    @property
    def states(self) -> list[State]:
        return [self.run.records[step_id].state for step_id in self.rows]

    @property
    def due(self) -> bool:
        return "pending" in self.states

    @property
    def failed(self) -> bool:
        return "failed" in self.states or "blocked" in self.states

    def say_skipped(self) -> None:
        self.say(_("Some steps were skipped"), _("Retry them, or go back and choose again."))

    def start(self) -> None:
        self.session.execute(self.stage, self._on_finished)
        self.show_state()

    def _on_finished(self) -> None:
        self._show_records()
        self.on_stage_over()
        if self.isComplete() and not self.failed and not self.isFinalPage():
            QTimer.singleShot(0, self, self.wizard().next)

    def retry(self, step_id: str) -> None:
        self.run.reopen(step_id)
        self._show_records()
        self.start()

    def _skip(self, step_id: str) -> None:
        self.run.skip(step_id)
        self._on_finished()
        self.completeChanged.emit()
        self.heading.setFocus()  # the button has gone

    def _show_records(self) -> None:
        for step_id, row in self.rows.items():
            row.show_record(self.run.records[step_id])
        self.show_state()

    def _on_busy_changed(self) -> None:
        for row in self.rows.values():
            row.show_busy(self.session.worker.busy)
        if self._entered:
            self.show_state()

    def _on_event(self, event: Event) -> None:
        match event:
            case _ if not self._entered:
                return
            case StepChanged(step_id, record) if step_id in self.rows:
                self.rows[step_id].show_record(record)
                if record.state in ("running", "failed") and self.stage == Stage.INSTALL:
                    self.area.ensureWidgetVisible(self.rows[step_id])
            case Notice(step_id, text) if step_id in self.rows:
                self.rows[step_id].show_note(text)
            case Output(step_id, line) if step_id in self.rows:
                self.rows[step_id].add_line(line)
        self.show_event(event)
