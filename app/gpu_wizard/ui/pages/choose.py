"""Choose: a card for each framework, and the recommendation with its reasons."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QFrame, QGridLayout, QWidget, QWizard

from gpu_wizard.base import files
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.choose import Choice, Request, Selection, Wish
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.hardware.nvidia.plan import SystemPlan
from gpu_wizard.jobs import summary
from gpu_wizard.model import settings
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import CHINA
from gpu_wizard.ui import glossary, widgets
from gpu_wizard.ui.advanced import AdvancedDialog
from gpu_wizard.ui.consent import with_consent
from gpu_wizard.ui.note import note_buttons
from gpu_wizard.ui.pages.page import Page

_CARDS_PER_ROW = 4
_DEVICES = {"cuda": "GPU (CUDA)", "metal": "GPU (Metal)", "vulkan": "GPU (Vulkan)", "cpu": "CPU"}


class FrameworkCard(QFrame):
    def __init__(self, framework: Framework) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.box = QCheckBox(framework.title)
        self.box.setProperty("role", "strong")
        self.box.setAccessibleName(f"{framework.title}: {_(framework.summary)}")
        self.box.toggled.connect(lambda picked: widgets.restyle(self, "picked", picked))
        layout = widgets.column(
            self.box, widgets.label(_(framework.summary), "muted"), None, spacing=2
        )
        layout.setContentsMargins(10, 9, 6, 9)
        self.setLayout(layout)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self.box.click()


class ChoosePage(Page):
    choice: Choice | None = None
    _consented = False

    def initializePage(self) -> None:
        self.empty()
        self.say(
            _("What do you want to use?"),
            _(
                "Tick the frameworks (computing libraries) that you need. "
                "The right versions are picked for you."
            ),
        )
        if course := self.session.options.course:
            self.lead.setText(
                _("Chosen by the course “{name}”, in the builds that suit this computer.").format(
                    name=course.name
                )
            )
        self.setButtonText(QWizard.WizardButton.NextButton, _("Install"))
        self.cards = {name: FrameworkCard(framework) for name, framework in FRAMEWORKS.items()}
        grid = QGridLayout()
        grid.setSpacing(8)
        for index, (name, card) in enumerate(self.cards.items()):
            card.box.setChecked(any(each.framework == name for each in self.session.wish.requests))
            card.box.clicked.connect(self._on_ticked)
            grid.addWidget(card, *divmod(index, _CARDS_PER_ROW))
            grid.setColumnStretch(index % _CARDS_PER_ROW, 1)
        self.advanced = widgets.button(_("Advanced…"), self._open_advanced)
        grid.addWidget(
            self.advanced, *divmod(len(self.cards), _CARDS_PER_ROW), Qt.AlignmentFlag.AlignCenter
        )
        self._advice = widgets.column()
        self.body.addLayout(grid)
        self._meanings = glossary.footnote()
        self.body.addWidget(widgets.card(self._advice))
        self.body.addWidget(self._meanings)
        self.body.addStretch(1)
        self._refresh()

    def isComplete(self) -> bool:
        selections = self.choice.selections if self.choice else ()
        installable = any(each.build for each in selections)
        usable = installable and not any(each.refused for each in selections)
        return usable and not self._home_fault() and super().isComplete()

    def validatePage(self) -> bool:
        if self._consented:
            return True
        try:
            self.session.begin()
        except WizardError as error:
            widgets.show_problem(self, error.problem)
            return False
        assert self.session.run
        if not self.session.run.admin_commands():
            return True
        with_consent(self.session.run, self, self._go_on)
        return False

    def _go_on(self) -> None:
        self._consented = True
        self.wizard().next()
        self._consented = False

    def set_home(self, home: Home) -> None:
        self.session.options.home = home
        if not self._home_fault():
            settings.remember_home(home)
        self._refresh()

    def set_wish(self, wish: Wish) -> None:
        self.session.wish = wish
        self._refresh()

    def _on_ticked(self) -> None:
        earlier = {each.framework: each for each in self.session.wish.requests}
        ticked = (name for name, card in self.cards.items() if card.box.isChecked())
        requests = tuple(earlier.get(name, Request(name)) for name in ticked)
        self.set_wish(replace(self.session.wish, requests=requests))

    def _refresh(self) -> None:
        session = self.session
        assert session.machine
        focused = self.window().focusWidget()
        widgets.clear(self._advice)
        widgets.clear(self.footer)
        self.choice = session.options.choose(session.machine, session.wish)
        rows = [self._selection_row(each) for each in self.choice.selections]
        for row in rows:
            self._advice.addWidget(row)
            self._advice.addWidget(widgets.rule())
        nothing = _("Tick at least one framework.")
        rows.append(self._driver_row(self.choice) if rows else widgets.notice("note", nothing))
        self._advice.addWidget(rows[-1])
        self._meanings.setText(glossary.meanings(*rows))
        if session.options.china_may_help and not session.options.pack:
            use = widgets.button(_("Use mirrors in mainland China"), self._use_china)
            self.footer.addWidget(
                widgets.notice(
                    "note", _("In mainland China, mirrors are many times faster."), "", use
                )
            )
        self.footer.addWidget(self._folder_row(self.choice))
        self.completeChanged.emit()
        if focused and not focused.isVisible():  # it was in a row that has just been replaced
            self.heading.setFocus()

    def _selection_row(self, selection: Selection) -> QWidget:
        reasons = summary.paragraph(selection.reasons)
        if nearest := selection.nearest:
            use = widgets.button(
                _("Use {version}").format(version=nearest.version), lambda: self._use(nearest)
            )
            return widgets.notice("failed", selection.title, reasons, use)
        if not selection.recipe:
            return widgets.notice("failed", selection.title, reasons)
        title = (
            f"{selection.title} · {_DEVICES[selection.device]} · Python {selection.recipe.python}"
        )
        doubtful = selection.device == "cpu" or selection.guess
        title += " · WSL" * selection.in_wsl
        return widgets.notice(
            "warning" if doubtful else "done", title, reasons, *self._wsl_offer(selection)
        )

    def _wsl_offer(self, selection: Selection) -> list[QWidget]:
        session = self.session
        assert session.machine
        wish = replace(session.wish, wsl=True)
        there = session.options.choose(session.machine, wish)[selection.framework]
        if session.wish.wsl or not (there.in_wsl and there.device == "cuda"):
            return []
        return [widgets.button(_("Use WSL"), lambda: self.set_wish(wish))]

    def _driver_row(self, choice: Choice) -> QWidget:
        driver, reasons = choice.driver, summary.paragraph(choice.driver.reasons)
        if driver.action != "keep":
            return widgets.notice(
                "shield", _("Needs an administrator’s password and a restart"), reasons
            )
        if self.session.wish.system_cuda or any(each.in_wsl for each in choice.selections):
            return widgets.notice("shield", _("Needs an administrator’s password"), reasons)
        if driver.wanted:
            title = _("The driver has to stay as it is")
            return widgets.notice("warning", title, reasons, *self._note_buttons(choice))
        buttons = []
        if driver.offer:
            taken = replace(self.session.wish, update_driver=True)
            buttons.append(widgets.button(_("Update the driver"), lambda: self.set_wish(taken)))
        title = _("Needs no administrator and no restart")
        return widgets.notice("done", title, reasons, *buttons)

    def _note_buttons(self, choice: Choice) -> list[QWidget]:
        machine, wish, options = self.session.machine, self.session.wish, self.session.options
        assert machine
        plan = SystemPlan(machine, options.catalog, choice, wish, options.home, options.network)
        return note_buttons(plan.driver())

    def _folder_row(self, choice: Choice) -> QWidget:
        home, fault = self.session.options.home, self._home_fault()
        detail = fault or summary.paragraph(home.warnings())
        icon = "failed" if fault else "warning" if detail else "note"
        detail = detail or summary.download_size(choice, home, bool(self.session.options.pack))
        change = widgets.button(_("Change…"), self._pick_folder)
        change.setAccessibleName(_("Change the folder"))
        return widgets.notice(
            icon, _("Everything goes into {path}").format(path=home.root), detail, change
        )

    def _home_fault(self) -> str:
        try:
            self.session.options.home.check()
        except WizardError as error:
            return str(error)
        return ""

    def _use(self, request: Request) -> None:
        assert self.session.machine
        wish = self.session.wish.asking(request)
        if self.session.options.choose(self.session.machine, wish)[request.framework].refused:
            wish = replace(wish, python=None)
        self.set_wish(wish)

    def _use_china(self) -> None:
        self.session.options.network = self.session.options.network.with_mirrors([CHINA])
        self._refresh()

    def _pick_folder(self) -> None:
        start = files.nearest_existing(self.session.options.home.root)
        if picked := QFileDialog.getExistingDirectory(self, _("Change the folder"), str(start)):
            self.set_home(Home.within(picked))

    def _open_advanced(self) -> None:
        self.dialog = AdvancedDialog(self.session, self)
        self.dialog.changed.connect(self._refresh)
        self.dialog.open()
