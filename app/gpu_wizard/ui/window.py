"""The window: a rail, beside either the wizard or one of the places."""

import gc
import importlib
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QIcon, QKeyEvent, QPaintEvent, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from gpu_wizard.base import _
from gpu_wizard.ui import focus, theme, widgets
from gpu_wizard.ui.rail import Rail
from gpu_wizard.ui.routes import PageId, Place
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import BREAK_MS, Errand, Session

if TYPE_CHECKING:  # the pages bring the core and pyqtgraph, so they load after the first paint
    from gpu_wizard.ui.wizard import Wizard


class Window(QWidget):
    wizard: "Wizard"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._painted, self._has_pages = session, False, False
        self.setStyleSheet(theme.style_sheet())
        self.setWindowTitle("GPU Wizard")
        self.setWindowIcon(QIcon(theme.icon("gpu-wizard", 64)))
        self.rail, self._stack, opening = Rail(), QStackedWidget(), Screen(session)
        self.place = None if session.errand else Place.ENVIRONMENTS
        self.places: dict[Place, Screen] = {}
        opening.show_detecting()
        self._stack.addWidget(opening)
        self.setLayout(widgets.row(self.rail, self._stack, spacing=0))

        # Once the screen has been rebuilt, and its buttons enabled.
        self._refocus = QTimer(self, singleShot=True)
        self._refocus.timeout.connect(self._focus_main_button)
        self.rail.place_clicked.connect(self.show_place)
        self.rail.step_clicked.connect(self._show_wizard)
        session.worker.busy_changed.connect(self._on_progress)
        session.worker.failed.connect(self._show_error)
        session.reader.failed.connect(self._show_readers_error)
        session.wizard_wanted.connect(self._show_wizard)
        session.home_changed.connect(self._on_home_changed)
        session.page_wanted.connect(self.show_page)
        session.place_wanted.connect(self.show_place)
        QShortcut("Ctrl+Q", self, self.close)
        self._show_position()
        widgets.resize_within_screen(self, 1040, 680)

    @property
    def screen_now(self) -> Screen:
        shown = self._stack.currentWidget()
        return shown if isinstance(shown, Screen) else self.wizard.screen_now

    @property
    def is_loaded(self) -> bool:
        return self._has_pages and self.session.machine is not None

    def load(self) -> None:
        from gpu_wizard.ui.plots import collect_garbage_between_events
        from gpu_wizard.ui.wizard import Wizard

        collect_garbage_between_events()
        self.wizard, self._has_pages = Wizard(self.session), True
        self._stack.addWidget(self.wizard)
        self.wizard.currentIdChanged.connect(self._on_progress)

    def show_page(self, page: PageId) -> None:
        if errand := self.session.errand:  # Back may lead to a page that it had skipped
            errand.first = min(errand.first, page)
        self.wizard.open_at(page)
        self._show_wizard()

    def show_place(self, place: Place) -> None:
        session = self.session
        is_over = session.run and session.run.succeeded and not session.worker.busy
        if is_over and place is Place.ENVIRONMENTS:
            session.leave(to=place)  # which comes back here
            return
        self.place = place
        if self.is_loaded:  # or else it opens there as soon as it can
            self._open_place(place)
        self._show_position()

    def _open_place(self, place: Place) -> None:
        from gpu_wizard.ui.places.all import PLACES

        if place not in self.places:
            self.places[place] = PLACES[place](self.session)
            self._stack.addWidget(self.places[place])
        self._stack.setCurrentWidget(self.places[place])
        self.places[place].heading.setFocus()
        if not self.session.errand or not self.wizard.currentPage():
            self.wizard.open_at(PageId.DETECT)  # so that no page holds on to a finished run

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted and not self.is_loaded:
            self._painted = True
            QTimer.singleShot(0, self, self._start)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.screen_now.area.keyPressEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        focus.order_tabs([self.screen_now, self.rail])
        moved = super().focusNextPrevChild(forwards)
        focus.keep_in_sight(self)
        return moved

    def closeEvent(self, event: QCloseEvent) -> None:
        run, worker = self.session.run, self.session.worker
        if worker.busy and run and any(step.admin for step in run.in_state("running")):
            # A package manager is never cut short. The window stays alive, and closes after it.
            event.ignore()
            worker.cancel()
            worker.busy_changed.connect(self.close)
            self._show_wizard()
            self.screen_now.say(_("Closing as soon as this step has finished safely…"))
            return
        self.session.close()

    def _start(self) -> None:
        def load_modules() -> None:  # which takes most of a second
            for name in ("wizard", "places.all"):
                importlib.import_module(f"gpu_wizard.ui.{name}")

        gc.disable()  # it must not free Qt's objects in that thread; `load` takes it over
        self.session.in_background(load_modules, self._warm_up)

    def _warm_up(self) -> None:
        """A first plot, and the search for fonts with our signs, would otherwise stall Verify."""
        from gpu_wizard.ui import controls, plots

        unseen = widgets.holder(widgets.column(plots.LivePlot("", 50), widgets.chip("✓ ● — ×")))
        unseen.setParent(self)
        for font in (self.font(), controls.fixed_font()):
            unseen.setFont(font)
            unseen.grab()
        unseen.deleteLater()
        QTimer.singleShot(BREAK_MS, self, self._detect)

    def _detect(self) -> None:
        self.load()
        self.session.detect(self._show_first_screen, failed=self._show_first_screen)

    def _show_first_screen(self) -> None:
        from gpu_wizard.ui import errands

        if not self.session.machine:  # a mistake in a flag's file, such as --catalog
            self.session.begin(Errand())
            self.wizard.detect.show_failure()
        elif self.place:
            self.show_place(self.place)
        else:
            self.show_page(PageId.DETECT)
        if self.session.resumes_at_once and self.session.unfinished:
            errands.resume(self.screen_now)

    def _show_wizard(self) -> None:
        self.place = None
        if self._has_pages and self.wizard.currentPage():
            self._stack.setCurrentWidget(self.wizard)
        self._on_progress()

    def _on_progress(self) -> None:
        self._show_position()
        if not self.place:
            self._refocus.start()

    def _focus_main_button(self) -> None:
        if self.isVisible() and not self.place:
            self.screen_now.focus_main_button()

    def _show_position(self) -> None:
        errand, run = self.session.errand, self.session.run
        route = range(errand.first, errand.last + 1) if errand else range(0)
        reached = max(self.wizard.currentId(), 0) if self._has_pages else 0
        stuck = run.in_state("failed", "blocked", "skipped") if run else ()
        failed = {PageId[step.stage.name].value for step in stuck}
        self.rail.show_position(self.place, route, reached, failed)
        self.rail.switch.setEnabled(self.is_loaded and not self.session.worker.busy)
        for button in self.rail.places.values():  # while it loads, a click is kept for later
            button.setEnabled(self.is_loaded or not self._has_pages or self.session.worker.busy)

    def _on_home_changed(self) -> None:
        if not (self.session.errand or self.place):  # the wizard's errand has ended with it
            self.show_place(Place.ENVIRONMENTS)
        self._show_position()

    def _show_readers_error(self, error: Exception) -> None:
        if not self.session.worker.busy:  # or it only tripped over that work, and reads again
            self._show_error(error)

    def _show_error(self, error: Exception) -> None:
        from gpu_wizard.engine.run import problem_of
        from gpu_wizard.ui.dialogs.messages import show_problem

        show_problem(self, problem_of(error))
