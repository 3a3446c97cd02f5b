"""The doctor in the window: findings as rows, and the dialog that explains a pasted error."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QVBoxLayout, QWidget

from gpu_wizard.base import BadInput, _
from gpu_wizard.base.text import MAX_FILE_BYTES, read_user_file
from gpu_wizard.explain import UNKNOWN, explain
from gpu_wizard.explain.causes import Finding
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialog import Dialog
from gpu_wizard.ui.session import Session

_SHOWN_LETTERS = 20_000


def finding_rows(findings: Sequence[Finding]) -> QVBoxLayout:
    rows = widgets.column()
    for finding in findings:
        icon = "done" if finding.cause == "harmless" else "warning"
        fix = widgets.label(finding.fix)
        fix.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        fix.setContentsMargins(30, 0, 0, 0)
        meaning = widgets.notice(icon, finding.meaning, finding.evidence)
        rows.addLayout(widgets.column(meaning, fix, spacing=4))
    return rows


class _LogBox(QPlainTextEdit):
    """Takes a dropped file as well as text. Of a long log it shows the end, and keeps the rest."""

    hidden_start = ""

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasUrls() or source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if source.hasUrls() and source.urls()[0].isLocalFile():
            self.load(Path(source.urls()[0].toLocalFile()))
        elif len(source.text()) > _SHOWN_LETTERS:
            self._take(source.text())
        else:
            self.insertPlainText(source.text())

    def load(self, path: Path) -> None:
        try:
            self._take(read_user_file(path))
        except BadInput as error:
            widgets.show_problem(self, error.problem)

    def whole_text(self) -> str:
        shown = self.toPlainText()
        return shown and self.hidden_start + shown

    def _take(self, text: str) -> None:
        self.hidden_start = text[:-_SHOWN_LETTERS][-MAX_FILE_BYTES:]
        self.setPlainText(text[-_SHOWN_LETTERS:])


class ExplainDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(_("Explain an error"), parent)
        self._session, self._findings = session, list[Finding]()
        self.log = _LogBox()
        self.log.setPlaceholderText(_("Paste the error here, or drop a log file."))
        self.log.setAccessibleName(self.log.placeholderText())
        self.log.setTabChangesFocus(True)
        self.log.setFixedHeight(170)
        self.explain = widgets.button(_("Explain"), self._explain, "primary")
        self._answer = widgets.column()
        self._area = widgets.scrolled(widgets.column(self._answer, None))
        self._area.setAccessibleName(_("What the error means"))
        browse = widgets.button(_("Open a log file…"), self._browse)
        buttons = widgets.row(browse, None, widgets.button(_("Close"), self.reject), self.explain)
        self.fill(self.log, buttons, self._area, width=760, height=540)

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, _("Open a log file…"))[0]:
            self.log.load(Path(path))

    def _explain(self) -> None:
        text, machine = self.log.whole_text(), self._session.machine

        def read() -> None:
            assert machine
            self._findings = explain(text, machine, self._session.workspace.catalog)

        if not text.strip():
            self.log.setFocus()
        elif not self._session.worker.busy:
            self._session.in_background(read, self._show_findings)

    def _show_findings(self) -> None:
        widgets.clear(self._answer)
        rows = finding_rows(self._findings)
        if not self._findings:
            rows.addWidget(widgets.notice("note", _(UNKNOWN)))
        self._answer.addWidget(widgets.card(rows))
        self._area.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # the arrow keys scroll it
