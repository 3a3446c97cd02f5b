"""Starts Qt, and replaces the window when the language or the colour scheme changes."""

import signal
import sys
from contextlib import nullcontext
from types import TracebackType

from PySide6.QtCore import QEvent, QLibraryInfo, QObject, Qt, QTranslator
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication

from gpu_wizard.base import Problem, crash, i18n, resource
from gpu_wizard.model import settings
from gpu_wizard.ui import theme
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.session import Session
from gpu_wizard.ui.window import Window


class Shell(QObject):
    def __init__(self, application: QApplication, session: Session) -> None:
        super().__init__()
        self._application, self._session = application, session
        self._translator, self._scheme = QTranslator(self), application.styleHints().colorScheme()
        self.window = self._open()
        self.window.show()
        application.styleHints().colorSchemeChanged.connect(self._follow_scheme)
        session.worker.busy_changed.connect(self._follow_scheme, Qt.ConnectionType.QueuedConnection)

    def switch_language(self, code: str) -> None:
        i18n.set_language(code)
        settings.remember(language=None if code == i18n.system_language() else code)
        self.reopen()

    def reopen(self) -> None:
        """Pages read their text and colours when built. The session carries the work over."""
        old, session = self.window, self._session
        if session.worker.busy or not old.is_loaded:
            return
        place, reached = old.place, PageId(old.wizard.currentId())
        old.wizard.open_at(PageId.DETECT)  # its pages no longer follow the run
        session.refresh()
        self.window = self._open()
        self.window.load()
        self.window.setGeometry(old.geometry())
        if session.errand:
            self.window.show_page(reached)
        if place:
            self.window.show_place(place)
        self.window.show()
        old.hide()
        old.deleteLater()

    def close(self) -> None:
        """Destroys the window now. Left to Python's exit, Qt's objects die in the wrong order."""
        self._session.worker.busy_changed.disconnect(self._follow_scheme)
        self._application.styleHints().colorSchemeChanged.disconnect(self._follow_scheme)
        self._session.close()
        self.window.deleteLater()
        self._application.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _follow_scheme(self) -> None:
        """It waits for the worker, or dark text would stand on the old dark colours."""
        scheme, is_busy = self._application.styleHints().colorScheme(), self._session.worker.busy
        if scheme != self._scheme and self.window.is_loaded and not is_busy:
            self._scheme = scheme
            theme.apply(self._application)
            self.reopen()

    def _open(self) -> Window:
        self._application.removeTranslator(self._translator)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if self._translator.load(f"qtbase_{i18n.language()}", folder):  # Qt's own dialogs
            self._application.installTranslator(self._translator)
        window = Window(self._session)
        window.rail.language_chosen.connect(self.switch_language)
        return window


def create() -> QApplication:
    # Each call between Qt and Python waits its turn behind a busy worker, and a page makes many.
    sys.setswitchinterval(0.0002)
    application = QApplication(["gpu-wizard"])
    application.setApplicationName("GPU Wizard")
    application.setDesktopFileName("gpu-wizard")
    for font in resource("fonts").glob("*"):  # Chinese, in the Linux packages
        QFontDatabase.addApplicationFont(str(font))
    theme.apply(application)
    return application


def run(application: QApplication, session: Session) -> int:
    shell = Shell(application, session)

    def show(problem: Problem) -> None:
        from gpu_wizard.ui.dialogs.messages import show_problem

        show_problem(shell.window, problem)

    def show_crash(_kind: object, error: BaseException, _trace: TracebackType | None) -> None:
        show(crash.record(error))

    sys.excepthook = show_crash
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler never runs inside Qt's loop
    with crash.watching_for_aborts() if getattr(sys, "frozen", False) else nullcontext() as earlier:
        if earlier:
            show(earlier)
        try:
            return application.exec()
        finally:
            shell.close()
