"""Troubleshoot: check a Python or the card, or have an error explained."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QPushButton, QSizePolicy, QWidget

from gpu_wizard.base import _
from gpu_wizard.environments.probes import interpreter
from gpu_wizard.explain import UNKNOWN, causes, explain
from gpu_wizard.explain.causes import Finding
from gpu_wizard.model.environment import environments
from gpu_wizard.ui import controls, errands, remedies, widgets
from gpu_wizard.ui.dialogs.messages import showing_problems
from gpu_wizard.ui.panels.findings import finding_rows
from gpu_wizard.ui.panels.log_box import LogBox
from gpu_wizard.ui.routes import Place
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Session


class TroubleshootPlace(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._findings, self._answer = list[Finding](), widgets.column()
        self.say(_("Troubleshoot"), _("Find out what is wrong. Nothing changes until you agree."))
        self.body.addWidget(self._python_card())
        self.body.addWidget(self._error_card(), 1)
        self.body.addLayout(self._answer)
        test = partial(errands.check, session, None, Place.TROUBLESHOOT)
        card = widgets.button(_("Test the graphics card"), test)
        report = widgets.button(_("Save report"), self._save_report, "link")
        self.footer.addLayout(widgets.row(self.when_idle(report), None, self.when_idle(card)))

    def showEvent(self, event: QShowEvent) -> None:
        assert self.session.machine
        known = [str(made.python) for made in environments(self.session.workspace.home)]
        known += [one.path for one in self.session.machine.software if one.kind == "python"]
        typed = self.paths.currentText()
        self.paths.clear()
        self.paths.addItems(list(dict.fromkeys(known)))
        if typed:
            self.paths.setCurrentText(typed)

    def _python_card(self) -> QWidget:
        self.paths = QComboBox(editable=True)
        self.paths.setAccessibleName(_("Path of the Python"))
        self.paths.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.paths.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.check = self.when_idle(widgets.button(_("Check"), self._check))
        hint = _(
            "Pick the Python that you use, or paste the path that VS Code or PyCharm shows. "
            "The wizard tests it on your card, and offers to fix what it finds."
        )
        picking = widgets.row(self.paths, widgets.button(_("Browse…"), self._browse), self.check)
        picking.setStretch(0, 1)
        title = widgets.label(_("Check a Python"), "strong")
        return widgets.card(widgets.column(title, widgets.label(hint, "muted"), picking, spacing=6))

    def _error_card(self) -> QWidget:
        self.log = LogBox()
        self.log.setPlaceholderText(_("Paste the error here, or drop a log file."))
        self.log.setAccessibleName(self.log.placeholderText())
        self.log.setTabChangesFocus(True)
        self.log.setFont(controls.fixed_font())
        self.log.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.log.setMinimumHeight(80)
        self.explain = self.when_idle(widgets.button(_("Explain"), self._explain, "primary"))
        browse = widgets.button(_("Open a log file…"), self._open_log)
        title = widgets.label(_("Explain an error"), "strong")
        layout = widgets.column(title, self.log, widgets.row(None, browse, self.explain), spacing=8)
        layout.setStretch(1, 1)
        return widgets.card(layout)

    def _check(self) -> None:
        # Explorer's "Copy as path" adds quotes.
        if not (typed := self.paths.currentText().strip().strip("\"'")):
            self.paths.setFocus()
            return
        with showing_problems(self):
            errands.check(self.session, interpreter(Path(typed)), Place.TROUBLESHOOT)

    def _browse(self) -> None:
        options = QFileDialog.Option.DontResolveSymlinks  # a venv's python is a link
        if path := QFileDialog.getOpenFileName(self, _("Check a Python"), options=options)[0]:
            self.paths.setCurrentText(path)

    def _open_log(self) -> None:
        if path := QFileDialog.getOpenFileName(self, _("Open a log file…"))[0]:
            self.log.load(Path(path))

    def _explain(self) -> None:
        text, machine = self.log.whole_text(), self.session.machine
        assert machine
        if text.strip():
            read = partial(explain, text, machine, self.session.workspace.catalog)
            self.session.work_out(read, self._show_findings)
        else:
            self.log.setFocus()

    def _show_findings(self, findings: list[Finding]) -> None:
        self._findings = findings
        widgets.clear(self._answer)
        rows = finding_rows(findings, self._buttons_for)
        if not findings:
            rows.addWidget(widgets.notice("note", _(UNKNOWN)))
        answer = widgets.card(rows)
        answer.setAccessibleName(_("What the error means"))
        answer.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._answer.addWidget(answer)
        answer.setFocus()

    def _buttons_for(self, finding: Finding) -> list[QPushButton]:
        buttons = remedies.buttons(self, finding.cause, None)
        if "install" in causes.offers(finding.cause):  # which the doctor may manage in place
            buttons.append(self.when_idle(widgets.button(_("Check the Python above"), self._check)))
        return buttons

    def _save_report(self) -> None:
        remedies.save_report(self, self._findings)
