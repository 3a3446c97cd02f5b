"""Drives the real window as a student would."""

import os
import time
from dataclasses import replace

from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QLabel, QPlainTextEdit
from shiboken6 import isValid

from gpu_wizard.base import _
from gpu_wizard.jobs.flags import Flags
from gpu_wizard.ui import theme
from gpu_wizard.ui.application import Shell
from gpu_wizard.ui.routes import Place
from gpu_wizard.ui.session import Session
from tests.release import FROZEN_CATALOG

PATIENCE_MS = int(os.environ.get("PATIENCE_S", 300)) * 1000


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
    def __init__(self, qtbot, application, dark=False, resume=False, keyboard=False, **options):
        """The options are values for what the workspace would otherwise read, such as `home`.

        With `keyboard`, every click is made with Tab and Enter instead.
        """
        theme.apply(application, dark)
        flags = Flags(
            catalog_file=FROZEN_CATALOG,
            home_folder=str(options.pop("home").root),
            sources=options.pop("sources", ()),
            **options.pop("flags", {}),
        )
        self.qtbot, self.keyboard, self.clicks = qtbot, keyboard, 0
        self.session = Session(flags, resume)
        self.session.workspace = replace(self.session.workspace, **options)
        self.shell = Shell(application, self.session)
        self.wait(lambda: self.session.machine and self.idle)

    @property
    def window(self):
        return self.shell.window

    @property
    def wizard(self):
        return self.window.wizard

    @property
    def page(self):
        return self.window.screen_now

    @property
    def dialog(self):
        self.wait(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    @property
    def idle(self):
        return not self.session.worker.busy

    @property
    def text(self):
        """All that the open dialog says, or else the page."""
        QApplication.processEvents()  # a layout shows new widgets on the next turn
        view = QApplication.activeModalWidget() or self.page
        labels = [x.text() for x in view.findChildren(QLabel) if x.isVisible()]
        boxes = [x.toPlainText() for x in view.findChildren(QPlainTextEdit) if x.isVisible()]
        return "\n".join(labels + boxes).replace("\u200b", "")

    def wait(self, condition):
        try:
            self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)
        except Exception as error:
            error.add_note(f"The window said:\n{self.text}")
            raise

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() >= end)

    def settle_on(self, page):
        self.wait(lambda: self.page is page and self.idle)

    def buttons(self, name):
        """By accessible name, or the part of that before a colon."""
        view, name = QApplication.activeModalWidget() or self.window, _(name)
        shown = (x for x in view.findChildren(QAbstractButton) if x.isVisible())
        return [x for x in shown if name in (x.accessibleName(), x.accessibleName().split(":")[0])]

    def click(self, target):
        """A widget, or a button's name in English."""

        def usable():
            found = self.buttons(target) if isinstance(target, str) else [target]
            return [x for x in found if x.isVisible() and x.isEnabled()]

        self.qtbot.waitUntil(lambda: bool(usable()), timeout=60_000)
        QApplication.processEvents()
        widget = usable()[0]
        if self.keyboard:
            widget = getattr(widget, "box", widget)
            self.tab_to(widget)
            self.press(Qt.Key.Key_Space if isinstance(widget, QCheckBox) else Qt.Key.Key_Return)
        else:
            self.clicks += 1
            box = isinstance(widget, QCheckBox)
            spot = QPoint(10, widget.height() // 2) if box else widget.rect().center()
            self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=spot)

    def type(self, field, text):
        if self.keyboard:
            self.tab_to(field)
        else:
            self.click(field)
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Backspace)
        for sign in text:  # as an input method does, for any language
            event = QInputMethodEvent()
            event.setCommitString(sign)
            QApplication.sendEvent(field, event)

    def select(self, box, text):
        self.wait(lambda: box.is_judged)
        if self.keyboard:
            self.tab_to(box)
            self.press(Qt.Key.Key_Space)
        else:
            self.click(box)
        view, row = box.view(), box.findText(text)
        self.wait(view.isVisible)
        if self.keyboard:
            QTest.keyClick(view, Qt.Key.Key_Home)
            for _each in range(box.count()):
                if view.currentIndex().row() < row:
                    QTest.keyClick(view, Qt.Key.Key_Down)
            QTest.keyClick(view, Qt.Key.Key_Return)
        else:
            self.pause(QApplication.doubleClickInterval() / 500)  # or Qt ignores the click
            view.scrollTo(index := box.model().index(row, 0))
            spot = view.visualRect(index).center()
            QTest.mouseMove(view.viewport(), spot)
            QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=spot)
        assert text in (self.session.spec.python, *(x.version for x in self.session.spec.requests))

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
        for _each in range(60):
            if self.focus is widget:
                return
            self.press(Qt.Key.Key_Tab)
        raise AssertionError(f"Tab never reaches {widget.accessibleName()}")

    def next(self):
        """Presses the page's main button, and waits for what that prepares."""
        page = self.page
        self.click(page.onward)
        self.wait(lambda: self.idle or self.page is not page)

    def pick(self, *frameworks):
        for name, card in self.wizard.choose.cards.items():
            if card.box.isChecked() != (name in frameworks):
                self.click(card)

    def visit(self, place):
        self.click(self.window.rail.places[place])
        self.wait(lambda: self.window.place is place)
        return self.page

    def environments(self):
        """The rows, once the page has been brought up to date."""
        page = self.visit(Place.ENVIRONMENTS)
        self.wait(lambda: page.is_fresh and self.idle)
        return page.rows

    def from_menu(self, name, text):
        self.click(self.environments()[name].more)
        self.wait(QApplication.activePopupWidget)
        menu = QApplication.activePopupWidget()
        (action,) = (x for x in menu.actions() if x.text() == _(text))
        assert action.isEnabled(), text
        if self.keyboard:
            while menu.activeAction() is not action:
                QTest.keyClick(menu, Qt.Key.Key_Down)
            QTest.keyClick(menu, Qt.Key.Key_Return)
        else:
            spot = menu.actionGeometry(action).center()
            QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=spot)

    def check_python(self, python):
        page = self.visit(Place.TROUBLESHOOT)
        page.paths.setCurrentText(str(python))
        self.click(page.check)

    def close(self):
        if isValid(self.window):
            self.shell.close()
