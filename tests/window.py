"""Drives the real window as a student would."""

import time
from dataclasses import replace

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QWizard
from shiboken6 import isValid

from gpu_wizard.jobs.flags import Flags
from gpu_wizard.ui import theme
from gpu_wizard.ui.application import Shell
from gpu_wizard.ui.session import Session
from tests.release import FROZEN_CATALOG

PATIENCE_MS = 300_000


class Bot:
    """The two calls of pytest-qt's qtbot that Student uses, for scripts that run without pytest."""

    mouseClick = staticmethod(QTest.mouseClick)

    def waitUntil(self, condition, timeout=5000):
        deadline = time.monotonic() + timeout / 1000
        while not condition():
            assert time.monotonic() < deadline, "the window did not get there in time"
            loop = QEventLoop()
            QTimer.singleShot(10, loop.quit)
            loop.exec()


class Student:
    def __init__(self, qtbot, application, dark=False, resume=False, **options):
        """The options are values for what the workspace would otherwise read, such as `home`."""
        theme.apply(application, dark)
        self.qtbot, self.session = qtbot, Session(Flags(catalog_file=FROZEN_CATALOG), resume)
        self.session.workspace = replace(self.session.workspace, **options)
        self.shell = Shell(application, self.session)
        self.clicks = 0
        self.wait(lambda: self.session.machine and self.idle)

    @property
    def window(self):
        return self.shell.window

    @property
    def page(self):
        return self.window.currentPage()

    @property
    def idle(self):
        return not self.session.worker.busy

    @property
    def text(self):
        QApplication.processEvents()  # a layout shows new widgets on the next turn
        return "\n".join(x.text() for x in self.page.findChildren(QLabel) if x.isVisible())

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle_on(self, page):
        self.wait(lambda: self.page is page and self.idle)

    def click(self, widget):
        self.qtbot.waitUntil(lambda: widget.isVisible() and widget.isEnabled())
        self.clicks += 1
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    @property
    def focus(self):
        """The control that a key would reach, in the dialog if one is open."""
        QApplication.processEvents()
        top = QApplication.activeModalWidget() or self.window
        if QApplication.activeWindow() is not top:  # there is no window manager to do it
            top.activateWindow()
            self.wait(lambda: QApplication.activeWindow() is top)
        return top.focusWidget()

    def press(self, key):
        QTest.keyClick(self.focus, key)

    def tab_to(self, widget):
        for _each in range(40):
            if self.focus is widget:
                return
            self.press(Qt.Key.Key_Tab)
        raise AssertionError(f"Tab never reaches {widget.accessibleName()}")

    def next(self):
        self.click(self.window.button(QWizard.WizardButton.NextButton))

    def pick(self, *frameworks):
        for name, card in self.window.choose.cards.items():
            if card.box.isChecked() != (name in frameworks):
                self.click(card)

    def check_python(self, python):
        self.click(self.page.check_python)
        self.page.dialog.paths.setCurrentText(str(python))
        self.click(self.page.dialog.check)

    def close(self):
        if isValid(self.window):
            self.shell.close()
