"""Starts Qt, and replaces the window when the language or the colour scheme changes."""

import signal
import sys
from contextlib import nullcontext
from types import TracebackType

from PySide6.QtCore import QEvent, QLibraryInfo, QObject, QTranslator
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication

from gpu_wizard.base import crash, i18n, resource
from gpu_wizard.model import settings
from gpu_wizard.ui import theme, widgets
from gpu_wizard.ui.pages.page import PageId
from gpu_wizard.ui.session import Session
from gpu_wizard.ui.window import Window


class Shell(QObject):
    def __init__(self, application: QApplication, session: Session) -> None:
        super().__init__()
        self._application, self._session = application, session
        self._translator = QTranslator(self)
        self.window = self._open()
        self.window.show()

    def switch_language(self, code: str) -> None:
        i18n.set_language(code)
        settings.remember(language=None if code == i18n.system_language() else code)
        self.reopen()

    def reopen(self) -> None:
        """Pages read their text and colours when built. The session carries the work over."""
        if self._session.worker.busy:
            return
        old, reached = self.window, self.window.currentId()
        self._session.watcher.stop()
        self._session.refresh()
        self.window = self._open()
        self.window.setGeometry(old.geometry())
        self.window.show()
        self.window.load()
        if reached == PageId.CHOOSE:
            self.window.next()
        elif reached > PageId.CHOOSE:
            self.window.detect.go(PageId(reached))
        old.hide()
        old.deleteLater()

    def close(self) -> None:
        """Destroys the window now. Left to Python's exit, Qt's objects die in the wrong order."""
        self.window.reject()
        self.window.deleteLater()
        self._application.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _open(self) -> Window:
        self._application.removeTranslator(self._translator)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if self._translator.load(f"qtbase_{i18n.language()}", folder):  # Qt's own dialogs
            self._application.installTranslator(self._translator)
        window = Window(self._session)
        window.language_chosen.connect(self.switch_language)
        return window


def create() -> QApplication:
    application = QApplication(["gpu-wizard"])
    application.setApplicationName("GPU Wizard")
    application.setDesktopFileName("gpu-wizard")
    for font in resource("fonts").glob("*"):  # Chinese, in the Linux packages
        QFontDatabase.addApplicationFont(str(font))
    theme.apply(application)
    return application


def run(application: QApplication, session: Session) -> int:
    shell = Shell(application, session)

    def follow_scheme() -> None:
        theme.apply(application)
        shell.reopen()

    def show_crash(_kind: object, error: BaseException, _trace: TracebackType | None) -> None:
        widgets.show_problem(shell.window, crash.record(error))

    application.styleHints().colorSchemeChanged.connect(follow_scheme)
    sys.excepthook = show_crash
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler never runs inside Qt's loop
    with crash.watching_for_aborts() if getattr(sys, "frozen", False) else nullcontext() as earlier:
        if earlier:
            widgets.show_problem(shell.window, earlier)
        try:
            return application.exec()
        finally:
            shell.close()
