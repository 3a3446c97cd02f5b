"""Troubleshoot: check a Python or the card, or have an error explained."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QPushButton, QSizePolicy, QWidget

from gpu_wizard.base import _
from gpu_wizard.environments import probes
from gpu_wizard.explain import CHECKS, POSSIBILITIES, UNKNOWN, Explanation, causes, explain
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
        self._findings: Sequence[Finding] = ()
        self._answer = widgets.column()
        self._was_picked = False  # otherwise the box shows only the first Python that was found
        self.say(_("Troubleshoot"), _("Find out what is wrong. Nothing changes until you agree."))
        self.body.addWidget(self._python_card())
        self.body.addWidget(self._error_card(), 1)
        self.body.addLayout(self._answer)
        card = widgets.button(_("Test the graphics card"), self._test_card)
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
        self.paths.activated.connect(self._note_pick)
        if editor := self.paths.lineEdit():
            editor.textEdited.connect(self._note_pick)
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

    def _typed_python(self) -> str:
        return self.paths.currentText().strip().strip("\"'")  # Explorer's "Copy as path" adds them

    def _note_pick(self) -> None:
        self._was_picked = True

    def _check(self) -> None:
        if not (typed := self._typed_python()):
            self.paths.setFocus()
            return
        with showing_problems(self):
            errands.check(self.session, probes.interpreter(Path(typed)), Place.TROUBLESHOOT)

    def _test_card(self) -> None:
        errands.check(self.session, None, Place.TROUBLESHOOT)

    def _browse(self) -> None:
        options = QFileDialog.Option.DontResolveSymlinks  # a venv's python is a link
        if path := QFileDialog.getOpenFileName(self, _("Check a Python"), options=options)[0]:
            self.paths.setCurrentText(path)
            self._note_pick()

    def _open_log(self) -> None:
        if path := QFileDialog.getOpenFileName(self, _("Open a log file…"))[0]:
            self.log.load(Path(path))

    def _explain(self) -> None:
        text, machine, typed = self.log.whole_text(), self.session.machine, self._typed_python()
        catalog = self.session.workspace.catalog
        assert machine
        if not text.strip():
            self.log.setFocus()
            return
        # Only a Python that we know of, since nothing that the text names may be run.
        known = [self.paths.itemText(row) for row in range(self.paths.count())]
        named = next((path for path in known if _appears_in(Path(path), text)), "")
        self.paths.setCurrentText(named or typed)
        meant = named or (typed if self._was_picked else "")

        def read() -> Explanation:
            python = probes.describe(probes.interpreter(Path(meant)), catalog) if meant else None
            return explain(text, machine, catalog, python=python)

        self.session.work_out(read, self._show_explanation)

    def _show_explanation(self, found: Explanation) -> None:
        self._findings = found.findings
        widgets.clear(self._answer)
        offering = partial(self._harmless_buttons, found) if found.check else self._buttons_for
        rows = finding_rows(found.findings, offering)
        if found.is_open:
            rows.insertWidget(0, widgets.label(_(POSSIBILITIES), "strong"))
        if found.check:
            how = widgets.label(_(CHECKS[found.check]), "strong")
            rows.addLayout(widgets.row(how, self._check_button(found.check)))
        for hint in found.hints:
            rows.addWidget(widgets.notice("note", _("Hint: {hint}").format(hint=hint)))
        if not (found.findings or found.hints):
            rows.addWidget(widgets.notice("note", _(UNKNOWN), "", self._check_button("python")))
        answer = widgets.card(rows)
        answer.setAccessibleName(_("What the error means"))
        answer.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._answer.addWidget(answer)
        answer.setFocus()

    def _check_button(self, check: causes.Check) -> QPushButton:
        show_monitor = partial(self.session.place_wanted.emit, Place.MONITOR)
        buttons: dict[causes.Check, tuple[str, Callable[[], object]]] = {
            "python": (_("Check the Python above"), self._check),
            "card": (_("Test the card now"), self._test_card),
            "monitor": (_("Open the GPU monitor"), show_monitor),
            "project": (_("Set up the project…"), partial(errands.pick_project, self)),
        }
        return self.when_idle(widgets.button(*buttons[check]))

    def _harmless_buttons(self, found: Explanation, finding: Finding) -> list[QPushButton]:
        """Only what changes nothing that exists: a project gets an environment of its own."""
        is_offered = "project" in causes.offers(finding.cause) and found.check != "project"
        return [self._check_button("project")] if is_offered else []

    def _buttons_for(self, finding: Finding) -> list[QPushButton]:
        buttons = remedies.buttons(self, finding.cause, None)
        known = causes.cause(finding.cause)
        if known and known.check == "python":  # where the doctor may manage it in place
            buttons.append(self._check_button("python"))
        return buttons

    def _save_report(self) -> None:
        remedies.save_report(self, self._findings)


def _appears_in(python: Path, log: str) -> bool:
    """Whether the end of the log shows files of that Python."""
    folder = python.parent.parent if python.parent.name in ("bin", "Scripts") else python.parent
    return os.path.normcase(f"{folder / 'lib'}{os.sep}") in os.path.normcase(log[-100_000:])
