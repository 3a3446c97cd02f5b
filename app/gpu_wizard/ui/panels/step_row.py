"""One step: its state, its problem with Retry and Skip, and its commands and log folded below."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QPushButton, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.base.errors import RESTART_NEEDED
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.installers import SupplyFile
from gpu_wizard.jobs import summary
from gpu_wizard.model.journal import Record
from gpu_wizard.ui import controls, remedies, theme, widgets

LOG_LINES = 400  # the whole log is in the home


def _in_words(record: Record) -> str:
    if record.state == "blocked":
        return _("Waiting for a restart") if record.problem else _("Waiting for an earlier step")
    seconds = f" · {units.duration(record.seconds)}" if record.seconds else ""
    return summary.state_word(record.state) + seconds


class StepRow(QWidget):
    retry_clicked = Signal(str)
    skip_clicked = Signal(str)

    def __init__(self, step: Step, remedies_for: Callable[[str], list[QPushButton]]) -> None:
        super().__init__()
        self.step, self._remedies_for = step, remedies_for
        self._lines: deque[str] = deque(maxlen=LOG_LINES)
        self._log: QPlainTextEdit | None = None
        self._problem_details = ""
        self._icon, self._state = widgets.icon("pending"), widgets.label("", "muted", wrap=False)
        self.note = widgets.label("", "muted")
        self._message, self._remedy = widgets.label("", "bad"), widgets.label()
        self.details = widgets.button(_("Details"), self._toggle_log, "link")
        self.details.setAccessibleName(_("Details of “{step}”").format(step=step.title))
        self.retry = widgets.button(_("Retry"), lambda: self.retry_clicked.emit(step.id), "primary")
        self.skip = widgets.button(_("Skip"), lambda: self.skip_clicked.emit(step.id))
        self.restart = widgets.button(_("Restart now"), lambda: remedies.restart(self), "primary")
        self.restart.setProperty("drastic", True)  # so that it never takes the focus unasked
        self.pick = widgets.button(_("Choose the file…"), self._pick, "primary")
        for button in (self.retry, self.skip):
            button.setAccessibleName(f"{button.text()}: {step.title}")
        if not isinstance(step, SupplyFile):
            self.pick.hide()
        self.buttons = widgets.row(self.restart, self.pick, self.retry, self.skip, None)
        self._offers = widgets.row()
        trouble = widgets.column(self._message, self._remedy, self._offers, self.buttons, spacing=6)
        self._trouble = widgets.holder(trouble)

        title = widgets.label(widgets.breakable(step.title))
        heading = widgets.row(self._icon, title, self._state, self.details)
        if step.admin:
            shield = widgets.icon("shield", 18)
            shield.setToolTip(_("Runs as administrator"))
            shield.setAccessibleName(shield.toolTip())
            heading.insertWidget(2, shield)
        self._below = widgets.column(self.note, self._trouble, spacing=4)
        self._below.setContentsMargins(30, 0, 0, 0)
        self.setLayout(widgets.column(heading, self._below, spacing=2))
        self.note.hide()

    def show_record(self, record: Record) -> None:
        if record.state == "running":
            self._lines.clear()
        self._icon.setPixmap(theme.icon(record.state))
        self._state.setText(_in_words(record))
        problem = record.problem
        self._trouble.setVisible(problem is not None or record.state == "skipped")
        needs_restart = problem is not None and problem.cause == RESTART_NEEDED
        self.restart.setVisible(needs_restart)
        self.retry.setVisible(not needs_restart)
        self.skip.setVisible(problem is not None and not needs_restart)
        widgets.restyle(self._message, "role", "strong" if needs_restart else "bad")
        widgets.show_text(self._message, problem.message if problem else "")
        widgets.show_text(self._remedy, problem.remedy if problem else "")
        widgets.clear(self._offers)
        if problem and (offers := self._remedies_for(problem.cause)):
            self._offers.addLayout(widgets.row(*offers, None))
        self._problem_details = problem.details if problem else ""
        self._refill_log()

    def hide_advice(self) -> None:
        """Until the next record. The page has better advice to give."""
        for part in (self._remedy, self.retry, self.skip):
            part.hide()

    def show_share(self, share: float) -> None:
        self._state.setText(f"{summary.state_word('running')} · {share:.0%}")

    def show_note(self, text: str) -> None:
        widgets.show_text(self.note, text)

    def show_busy(self, busy: bool) -> None:
        for button in (self.pick, self.retry, self.skip):
            button.setEnabled(not busy)

    def add_line(self, line: str) -> None:
        self._lines.append(line[:2000])
        if self._log and self._log.isVisible():
            self._log.appendPlainText(self._lines[-1])

    def _pick(self) -> None:
        path, _filter = QFileDialog.getOpenFileName(self, self.step.title)
        if path and isinstance(self.step, SupplyFile):
            self.step.picked.append(Path(path))
            self.retry_clicked.emit(self.step.id)

    def _toggle_log(self) -> None:
        if self._log is None:  # most are never opened
            self._log = controls.text_box(self.details.accessibleName())
            self._log.setMaximumBlockCount(LOG_LINES)
            self._log.setFixedHeight(150)
            self._below.addWidget(self._log)
            self._log.hide()
        self._log.setVisible(self._log.isHidden())
        self.details.setText(_("Details") if self._log.isHidden() else _("Hide"))
        self._refill_log()

    def _refill_log(self) -> None:
        if self._log and not self._log.isHidden():
            commands = [f"$ {summary.command_line(argv)}" for argv in self.step.commands()]
            is_full = len(self._lines) == LOG_LINES
            ran = is_full or any(line.startswith("$ ") for line in self._lines)
            lines = self._lines if ran else [*commands, *self._lines]
            text = "\n".join(lines)
            extra = [line for line in self._problem_details.splitlines() if line not in text]
            self._log.setPlainText("")
            self._log.appendPlainText("\n".join([text, *extra]).strip() or _("Nothing yet."))
