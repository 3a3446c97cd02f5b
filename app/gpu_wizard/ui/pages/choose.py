"""Choose: a card for each framework, and the recommendation with its reasons."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QFrame, QGridLayout, QWidget, QWizard

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.catalog import Framework, PlanInputs
from gpu_wizard.jobs import remembered, summary
from gpu_wizard.jobs.plan import plan
from gpu_wizard.jobs.replacing import Replacement, replacements
from gpu_wizard.model import settings
from gpu_wizard.model.choice import Choice, Selection, sentences
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import CHINA
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.ui import glossary, widgets
from gpu_wizard.ui.advanced import AdvancedDialog
from gpu_wizard.ui.consent import note_buttons, with_consent
from gpu_wizard.ui.pages.page import Page
from gpu_wizard.ui.replace_dialog import ReplaceDialog

_CARDS_PER_ROW = 4


class FrameworkCard(QFrame):
    def __init__(self, framework: Framework) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.box = QCheckBox(framework.title)
        self.box.setProperty("role", "strong")
        self.box.setAccessibleName(f"{framework.title}: {_(framework.summary)}")
        self.box.toggled.connect(lambda picked: widgets.restyle(self, "picked", picked))
        about = widgets.label(_(framework.summary), "muted")
        layout = widgets.column(self.box, about, None, spacing=2)
        layout.setContentsMargins(10, 9, 6, 9)
        self.setLayout(layout)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self.box.click()


class ChoosePage(Page):
    choice: Choice | None = None
    _consented = False
    _to_replace: tuple[str, ...] = ()  # environments that the student has agreed to change

    def initializePage(self) -> None:
        self.empty()
        lead = _(
            "Tick the frameworks (computing libraries) that you need. "
            "The right versions are picked for you."
        )
        self.say(_("What do you want to use?"), lead)
        if course := self.session.workspace.course:
            lead = _("Chosen by the course “{name}”, in the builds that suit this computer.")
            self.lead.setText(lead.format(name=course.name))
        self.setButtonText(QWizard.WizardButton.NextButton, _("Install"))
        frameworks = self.session.workspace.catalog.frameworks
        wanted = {request.framework for request in self.session.spec.requests}
        self.cards = {name: FrameworkCard(framework) for name, framework in frameworks.items()}
        grid = QGridLayout()
        grid.setSpacing(8)
        for index, (name, card) in enumerate(self.cards.items()):
            card.box.setChecked(name in wanted)
            card.box.clicked.connect(self._on_ticked)
            grid.addWidget(card, *divmod(index, _CARDS_PER_ROW))
            grid.setColumnStretch(index % _CARDS_PER_ROW, 1)
        self.advanced = widgets.button(_("Advanced…"), self._open_advanced)
        last_cell = divmod(len(self.cards), _CARDS_PER_ROW)
        grid.addWidget(self.advanced, *last_cell, Qt.AlignmentFlag.AlignCenter)
        self._advice = widgets.column()
        self.body.addLayout(grid)
        self._meanings = glossary.footnote()
        self.body.addWidget(widgets.card(self._advice))
        self.body.addWidget(self._meanings)
        self.body.addStretch(1)
        self._refresh()

    def isComplete(self) -> bool:
        selections = self.choice.selections if self.choice else ()
        installable = any(chosen.build for chosen in selections)
        usable = installable and not any(chosen.refused for chosen in selections)
        return usable and not self._home_fault() and super().isComplete()

    def validatePage(self) -> bool:
        if self._consented:
            return True
        try:
            self.session.begin()
        except WizardError as error:
            widgets.show_problem(self, error.problem)
            return False
        assert self.session.job and self.session.run
        changes = replacements(self.session.job)
        if change := next((one for one in changes if one.name not in self._to_replace), None):
            self._ask_about(change)
            return False
        self._to_replace = ()
        if not self.session.run.admin_commands():
            return True
        with_consent(self.session.run, self, self._go_on)
        return False

    def _ask_about(self, change: Replacement) -> None:
        agreed, self._to_replace = self._to_replace, ()

        def keep_both() -> None:
            self._to_replace = agreed
            self.set_spec(self.session.spec.named(change.spare_name, instead_of=change.name))
            self.wizard().next()

        def replace_it() -> None:
            self._to_replace = (*agreed, change.name)
            self.wizard().next()

        self.question = ReplaceDialog(change, self)
        self.question.keep_both.clicked.connect(keep_both)
        self.question.replace.clicked.connect(replace_it)
        self.question.open()

    def _go_on(self) -> None:
        self._consented = True
        self.wizard().next()
        self._consented = False

    def set_home(self, home: Home) -> None:
        self.session.workspace = replace(self.session.workspace, home=home)
        if not self._home_fault():
            settings.remember_home(home)
        self._refresh()

    def set_spec(self, spec: Spec) -> None:
        self.session.spec = spec
        self._refresh()

    def _on_ticked(self) -> None:
        earlier = {request.framework: request for request in self.session.spec.requests}
        ticked = (name for name, card in self.cards.items() if card.box.isChecked())
        requests = tuple(earlier.get(name, Request(name)) for name in ticked)
        self.set_spec(replace(self.session.spec, requests=requests))

    def _refresh(self) -> None:
        session = self.session
        assert session.machine
        focused = self.window().focusWidget()
        widgets.clear(self._advice)
        widgets.clear(self.footer)
        spec, _asked = remembered.completed(session.spec, session.workspace, session.machine)
        self.choice = session.workspace.choose(session.machine, spec)
        rows = list(map(self._selection_row, self.choice.selections))
        for row in rows:
            self._advice.addWidget(row)
            self._advice.addWidget(widgets.rule())
        nothing = _("Tick at least one framework.")
        rows.append(self._driver_row(self.choice) if rows else widgets.notice("note", nothing))
        self._advice.addWidget(rows[-1])
        self._meanings.setText(glossary.meanings(*rows))
        if session.workspace.china_may_help:
            use = widgets.button(_("Use mirrors in mainland China"), self._use_china)
            advice = _("In mainland China, mirrors are many times faster.")
            self.footer.addWidget(widgets.notice("note", advice, "", use))
        self.footer.addWidget(self._folder_row(self.choice))
        self.completeChanged.emit()
        if focused and not focused.isVisible():  # it was in a row that has just been replaced
            self.heading.setFocus()

    def _selection_row(self, selection: Selection) -> QWidget:
        reasons = summary.paragraph(sentences(selection.reasons))
        if nearest := selection.nearest:
            text = _("Use {version}").format(version=nearest.version)
            use = widgets.button(text, lambda: self._use(nearest))
            return widgets.notice("failed", selection.title, reasons, use)
        if not selection.recipe:
            return widgets.notice("failed", selection.title, reasons)
        session, device, offers = self.session, "CPU", []
        assert session.machine
        if selection.uses_gpu:
            vendor = session.workspace.catalog.vendor(selection.device)
            device = f"GPU ({vendor.devices[selection.device]})"
        title = f"{selection.title} · {device} · Python {selection.recipe.python}"
        if selection.in_wsl:
            title += " · WSL"
        if selection.environment in session.workspace.helped_by_wsl(session.machine, session.spec):
            taken = replace(session.spec, wsl=True)
            offers.append(widgets.button(_("Use WSL"), lambda: self.set_spec(taken)))
        icon = "done" if selection.uses_gpu and not selection.is_guess else "warning"
        return widgets.notice(icon, title, reasons, *offers)

    def _driver_row(self, choice: Choice) -> QWidget:
        driver, reasons = choice.driver, summary.paragraph(sentences(choice.driver.reasons))
        if driver.action != "keep":
            title = _("Needs an administrator’s password and a restart")
            return widgets.notice("shield", title, reasons)
        if self.session.spec.system_cuda or any(chosen.in_wsl for chosen in choice.selections):
            return widgets.notice("shield", _("Needs an administrator’s password"), reasons)
        if driver.wanted:
            title = _("The driver has to stay as it is")
            return widgets.notice("warning", title, reasons, *self._note_buttons(choice))
        buttons = []
        if driver.offer:
            taken = replace(self.session.spec, update_driver=True)
            buttons.append(widgets.button(_("Update the driver"), lambda: self.set_spec(taken)))
        title = _("Needs no administrator and no restart")
        return widgets.notice("done", title, reasons, *buttons)

    def _note_buttons(self, choice: Choice) -> list[QWidget]:
        machine, spec, workspace = self.session.machine, self.session.spec, self.session.workspace
        assert machine
        catalog, network = workspace.catalog, workspace.network
        inputs = PlanInputs(machine, catalog, choice, spec, workspace.home, network)
        return note_buttons(plan(inputs))

    def _folder_row(self, choice: Choice) -> QWidget:
        home, fault = self.session.workspace.home, self._home_fault()
        detail = fault or summary.paragraph(home.warnings())
        icon = "warning" if detail else "note"
        detail = detail or summary.download_size(choice, home, bool(self.session.workspace.pack))
        change = widgets.button(_("Change…"), self._pick_folder)
        change.setAccessibleName(_("Change the folder"))
        title = _("Everything goes into {path}").format(path=home.root)
        return widgets.notice("failed" if fault else icon, title, detail, change)

    def _home_fault(self) -> str:
        try:
            self.session.workspace.home.check_usable()
        except WizardError as error:
            return str(error)
        return ""

    def _use(self, request: Request) -> None:
        assert self.session.machine
        spec = self.session.spec.asking(request)
        if self.session.workspace.choose(self.session.machine, spec)[request.name].refused:
            spec = replace(spec, python=None)
        self.set_spec(spec)

    def _use_china(self) -> None:
        self.session.workspace = self.session.workspace.with_mirrors(CHINA)
        self._refresh()

    def _pick_folder(self) -> None:
        start = files.nearest_existing(self.session.workspace.home.root)
        if picked := QFileDialog.getExistingDirectory(self, _("Change the folder"), str(start)):
            self.set_home(Home.within(picked))

    def _open_advanced(self) -> None:
        self.dialog = AdvancedDialog(self.session, self)
        self.dialog.changed.connect(self._refresh)
        self.dialog.open()
