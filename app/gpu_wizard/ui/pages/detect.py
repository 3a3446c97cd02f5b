"""Detect: starts by itself, and gives a verdict with a row for each fact.

This page is part of the first paint, so it imports the core only where it uses it.
"""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from gpu_wizard.base import WizardError, _
from gpu_wizard.ui import widgets
from gpu_wizard.ui.pages.page import Page, PageId
from gpu_wizard.ui.session import Session

_ICONS = {"good": "done", "warning": "warning", "note": "note"}


class DetectPage(Page):
    _destination = PageId.CHOOSE

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._action_buttons: list[QWidget] = []
        session.worker.busy_changed.connect(self._enable_action_buttons)

    def initializePage(self) -> None:
        if self.session.machine:
            self._show_machine()
        else:
            self._show_waiting(_("Looking at this computer…"))

    def start(self) -> None:
        """Called once the window has been painted."""
        if not self.session.machine and not self.session.worker.busy:
            self._look()

    def isComplete(self) -> bool:
        return super().isComplete() and self.session.machine is not None

    def nextId(self) -> int:
        return self._destination

    def _look(self) -> None:
        self._show_waiting(_("Looking at this computer…"))
        self.session.detect(self._show_machine)

    def empty(self) -> None:
        super().empty()
        self._action_buttons = []

    def _enable_action_buttons(self) -> None:
        """Each gives the worker a task, and it takes one at a time."""
        for button in self._action_buttons:
            button.setEnabled(not self.session.worker.busy)
        if self._action_buttons and not self.session.workspace.home.is_ours:
            self.environments.setEnabled(False)

    def _show_waiting(self, heading: str) -> None:
        self.empty()
        self.say(heading, _("Nothing is changed yet."))
        progress = widgets.bar(self.heading.text())
        widgets.fill(progress, None)
        self.body.addWidget(progress)
        self.body.addStretch(1)

    def _show_machine(self) -> None:
        from gpu_wizard.jobs import summary
        from gpu_wizard.ui import glossary

        session = self.session
        assert session.machine
        self.empty()
        verdict = summary.verdict(session.machine, session.workspace.catalog)
        self.say(verdict, _("Press Next to choose what to install."))
        if session.unfinished:
            names = ", ".join(chosen.title for chosen in session.unfinished.choice.selections)
            self.resume = widgets.button(_("Continue"), self._continue, "primary")
            unfinished = _("An earlier install was not finished.")
            offer = widgets.notice("running", unfinished, names, self.resume)
            self.body.addWidget(widgets.card(widgets.column(offer)))
            self._action_buttons.append(self.resume)
        rows = widgets.column()
        for fact in summary.facts(session.machine, session.workspace.catalog):
            if rows.count():
                rows.addWidget(widgets.rule())
            rows.addWidget(_fact_row(fact.topic, _ICONS[fact.severity], fact.text, fact.detail))
        facts = widgets.card(rows)
        self.body.addWidget(facts)
        self.body.addWidget(glossary.footnote(self.heading, facts))
        self.body.addStretch(1)
        self.check_python = widgets.button(_("Check an existing Python"), self._ask_for_python)
        self.explain = widgets.button(_("Explain an error"), self._explain)
        again = widgets.button(_("Look again"), self._look, "link")
        self.open_course = widgets.button(_("Open a course or pack…"), self._pick_course)
        self.environments = widgets.button(_("My environments"), self._show_storage)
        self._action_buttons += [self.check_python, self.explain, again]
        self._action_buttons += [self.open_course, self.environments]
        self._enable_action_buttons()
        self.footer.addLayout(widgets.row(self.check_python, self.explain, None, again))
        self.footer.addLayout(widgets.row(self.open_course, self.environments, None))
        self.completeChanged.emit()
        if session.resumes_at_once and session.unfinished:
            session.resumes_at_once = False
            self._continue()

    def _continue(self) -> None:
        from gpu_wizard.ui.consent import with_consent

        self.session.resume()
        with_consent(self.session.run, self, lambda: self.go(PageId.DOWNLOAD))

    def _ask_for_python(self) -> None:
        from gpu_wizard.model.environment import environments
        from gpu_wizard.ui.python_dialog import PythonDialog

        assert self.session.machine
        known = [str(made.python) for made in environments(self.session.workspace.home)]
        known += [one.path for one in self.session.machine.software if one.kind == "python"]
        self.dialog = dialog = PythonDialog(known, self)
        dialog.accepted.connect(lambda: self._check(dialog.python))
        dialog.open()

    def open(self, path: Path) -> None:
        try:
            self.session.open(path)
        except WizardError as error:
            widgets.show_problem(self, error.problem)
        else:
            self.go(PageId.CHOOSE)

    def _pick_course(self) -> None:
        if path := QFileDialog.getOpenFileName(
            self, self.open_course.text(), "", "*.toml *.toml.txt pack.json"
        )[0]:
            self.open(Path(path))

    def _show_storage(self) -> None:
        from gpu_wizard.ui.storage_dialog import StorageDialog

        dialog = StorageDialog(self.session, self)
        dialog.verify_clicked.connect(self._check)
        dialog.open()

    def _check(self, python: Path) -> None:
        def go_on() -> None:
            self._show_machine()  # for the way back
            self.go(PageId.VERIFY)

        self._show_waiting(_("Looking at this Python…"))
        self.session.check(python, go_on)

    def _explain(self) -> None:
        from gpu_wizard.ui.findings import ExplainDialog

        ExplainDialog(self.session, self).open()

    def go(self, destination: PageId) -> None:
        """Leaves for any page, by way of this one."""
        while not self.is_current:
            self.wizard().back()
        self._destination = destination
        self.wizard().next()
        self._destination = PageId.CHOOSE


def _fact_row(topic: str, icon: str, text: str, detail: str) -> QWidget:
    name = widgets.label(topic, "muted", wrap=False)
    name.setFixedWidth(110)
    name.setAlignment(Qt.AlignmentFlag.AlignTop)
    return widgets.holder(widgets.row(name, widgets.notice(icon, text, detail)))
