"""The wizard's window: five pages beside a rail that shows where the student is."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QWizard

from gpu_wizard.base import _, i18n
from gpu_wizard.ui import theme, widgets
from gpu_wizard.ui.pages.detect import DetectPage
from gpu_wizard.ui.pages.page import Page, PageId
from gpu_wizard.ui.session import Session

Button = QWizard.WizardButton

_DIRECTLY = Qt.FindChildOption.FindDirectChildrenOnly
_BUTTONS = (Button.CancelButton, Button.BackButton, Button.NextButton, Button.FinishButton)


class Window(QWizard):
    language_chosen = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._painted = session, False
        self.setWindowTitle("GPU Wizard")
        self.setWindowIcon(QIcon(theme.icon("gpu-wizard", 64)))
        self.setWizardStyle(QWizard.WizardStyle.ClassicStyle)  # the only one alike everywhere
        # On Windows, Qt starts in the Aero style, whose arrow outlives it.
        for arrow in self.findChildren(QAbstractButton, options=_DIRECTLY):
            arrow.hide()
        self.setOptions(QWizard.WizardOption.NoBackButtonOnStartPage)
        for which, text, role in (
            (Button.CancelButton, _("Close"), ""),
            (Button.BackButton, _("Back"), ""),
            (Button.NextButton, _("Next"), "primary"),
            (Button.FinishButton, _("Finish"), "primary"),
        ):
            self.setButton(which, widgets.button(text, role=role))
            self.setButtonText(which, text)
        self.setButtonLayout([Button.Stretch, *_BUTTONS])

        self.detect = DetectPage(session)
        self._add(self.detect)
        self._rail = self._make_rail()  # setSideWidget takes no ownership
        self.setSideWidget(self._rail)
        self.currentIdChanged.connect(self._show_position)
        session.worker.failed.connect(self._show_error)
        # Once the page has been rebuilt, and its buttons enabled.
        self._refocus = QTimer(self, singleShot=True)
        self._refocus.timeout.connect(self._focus_the_way_on)
        self.currentIdChanged.connect(lambda: self._refocus.start())
        session.worker.busy_changed.connect(self._refocus.start)
        widgets.resize_within_screen(self, 980, 660)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self.load)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self._page.area.keyPressEvent(event)
        elif event.key() != Qt.Key.Key_Escape:  # one too many, after a dialog, would end the run
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        widgets.order_tabs([self._page, *map(self.button, _BUTTONS), self.switch])
        moved = super().focusNextPrevChild(forwards)
        widgets.keep_focus_in_sight(self)
        return moved

    def load(self) -> None:
        """The later pages bring the engine and pyqtgraph, so they wait for the first paint."""
        if len(self.pageIds()) > 1:
            return
        from gpu_wizard.ui.pages import choose, download, install, verify
        from gpu_wizard.ui.plots import collect_garbage_between_events

        collect_garbage_between_events()
        self.choose = choose.ChoosePage(self.session)
        self.download = download.DownloadPage(self.session)
        self.install = install.InstallPage(self.session)
        self.verify = verify.VerifyPage(self.session)
        self._add(self.choose, self.download, self.install, self.verify)
        self.verify.restarted.connect(self.detect.go)
        self.detect.start()

    def done(self, result: int) -> None:
        run, worker = self.session.run, self.session.worker
        if worker.busy and run and any(step.admin for step in run.in_state("running")):
            # A package manager is never cut short. The window stays alive, and closes after it.
            worker.cancel()
            worker.busy_changed.connect(self.reject)
            self.install.say(_("Closing as soon as this step is safely over…"))
            return
        self.session.close()
        super().done(result)

    @property
    def _page(self) -> Page:
        page = self.currentPage()
        assert isinstance(page, Page)
        return page

    def _focus_the_way_on(self) -> None:
        """Left to Qt, the focus falls on Close whenever the other buttons are disabled."""
        if not self.isVisible():
            return
        page = self._page
        onward = self.button(Button.FinishButton if page.isFinalPage() else Button.NextButton)
        offers = [part for part in widgets.controls(page) if part.property("role") == "primary"]
        if not offers:
            (onward if onward.isEnabled() else page.heading).setFocus()
            return
        page.area.ensureWidgetVisible(offers[0])
        (page.heading if offers[0].property("drastic") else offers[0]).setFocus()

    def _add(self, *pages: Page) -> None:
        for page in pages:
            self.addPage(page)
            page.completeChanged.connect(self._show_position)

    def _make_rail(self) -> QFrame:
        names = (_("Detect"), _("Choose"), _("Download"), _("Install"), _("Verify"))
        numbered = (f"{number}   {name}" for number, name in enumerate(names, 1))
        self._stops = [widgets.label(text, wrap=False) for text in numbered]
        logo, brand = widgets.icon("gpu-wizard", 30), widgets.label("GPU Wizard", wrap=False)
        logo.setObjectName("logo")
        brand.setObjectName("brand")
        other = next(code for code in i18n.LANGUAGES if code != i18n.language())
        name = i18n.LANGUAGES[other]
        self.switch = widgets.button(name, lambda: self.language_chosen.emit(other))
        top = widgets.row(logo, brand, None, spacing=8)
        layout = widgets.column(top, *self._stops, None, self.switch, spacing=4)
        layout.insertSpacing(1, 18)
        layout.setContentsMargins(14, 18, 14, 14)
        rail = QFrame()
        rail.setObjectName("rail")
        rail.setLayout(layout)
        rail.setFixedWidth(188)
        return rail

    def _show_position(self) -> None:
        busy = self.session.worker.busy
        for page_id, stop in zip(PageId, self._stops, strict=True):
            widgets.restyle(stop, "current", page_id == self.currentId())
        self.switch.setEnabled(not busy)
        self.button(Button.BackButton).setEnabled(not busy and len(self.visitedIds()) > 1)
        for which in (Button.NextButton, Button.FinishButton):
            self.button(which).setAccessibleName(self.button(which).text())

    def _show_error(self, error: Exception) -> None:
        from gpu_wizard.engine.run import problem_of

        if self.detect.is_current:
            self.detect.initializePage()
        widgets.show_problem(self, problem_of(error))
