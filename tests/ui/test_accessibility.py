"""The window for a first-time user: few clicks, the keyboard alone, names, and whole labels."""

from functools import partial

import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QTextLayout
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLabel,
    QProgressBar,
    QWidget,
)

from gpu_wizard.base import i18n
from gpu_wizard.base.errors import WizardError
from gpu_wizard.hardware.nvidia import card_test
from gpu_wizard.ui.window import Window
from tests import machines
from tests.standins.steps import Rehearsal
from tests.ui import tour

Key = Qt.Key

NO_DRIVER = machines.linux(machines.RTX_4090, driver=None)
NO_RIGHTS = machines.linux(machines.RTX_4090, driver=None, admin=False)


@pytest.fixture(autouse=True)
def rehearsal(monkeypatch):
    made = Rehearsal()
    made.take_over(monkeypatch)
    return made


def test_the_recommended_path_takes_two_clicks(student):
    person = student(machines.linux(machines.GTX_1060))
    person.next()
    person.next()
    person.settle_on(person.wizard.verify)
    assert "PyTorch is running on your GPU" in person.text
    assert person.clicks == 2


def test_a_new_driver_and_its_restart_make_four(student, rehearsal):
    before = student(NO_DRIVER)
    before.next()
    before.next()
    before.click("Allow and install")
    before.settle_on(before.wizard.install)
    assert before.focus is before.page.heading  # a stray Enter must not restart the computer
    before.click(before.page.rows["restart"].restart)
    before.close()

    after = student(NO_DRIVER, resume=True)
    after.settle_on(after.wizard.verify)
    assert "PyTorch is running on your GPU" in after.text
    assert before.clicks + after.clicks == 4


def test_the_keyboard_alone_gets_through_a_pause_and_a_failure(student, rehearsal):
    rehearsal.held.add("download:torch")
    rehearsal.failures["install:torch"] = WizardError("step-failed", "Not this time.")
    person = student(machines.linux(machines.GTX_1060))
    window = person.wizard
    person.press(Key.Key_Return)
    person.tab_to(window.choose.cards["tensorflow"].box)
    person.press(Key.Key_Space)
    person.tab_to(window.choose.advanced)
    person.press(Key.Key_Return)
    assert person.dialog.isVisible()
    person.press(Key.Key_Escape)
    person.press(Key.Key_Escape)
    assert window.isVisible() and person.page is window.choose
    person.tab_to(window.choose.onward)
    person.press(Key.Key_Return)
    person.wait(lambda: person.page is window.download)

    person.tab_to(window.download.pause)
    person.press(Key.Key_Return)
    person.settle_on(window.download)
    rehearsal.held.clear()
    person.press(Key.Key_Return)
    person.settle_on(window.install)
    assert person.focus is person.page.rows["install:torch"].retry
    person.press(Key.Key_Return)
    person.settle_on(window.verify)
    assert "tensorflow" in person.session.job.environments and person.session.run.succeeded
    assert (person.focus, person.clicks) == (person.page.next_steps.terminal, 0)


def test_enter_gives_consent_only_when_it_is_meant(student):
    person = student(NO_DRIVER)
    person.press(Key.Key_Return)
    person.press(Key.Key_Return)
    dialog = person.dialog
    still_down = QKeyEvent(
        QEvent.Type.KeyPress, Key.Key_Return, Qt.KeyboardModifier.NoModifier, "", True
    )
    QApplication.sendEvent(person.focus, still_down)
    assert dialog.isVisible()
    person.press(Key.Key_Backtab)
    assert person.focus.text() == "Cancel"
    person.press(Key.Key_Return)
    assert (QApplication.activeModalWidget(), person.page) == (None, person.wizard.choose)


def test_page_down_scrolls_a_long_page(student):
    person = student(machines.windows(machines.GTX_1060))
    person.next()
    person.window.resize(960, 500)  # a full-HD screen at 200%
    person.pick("torch", "tensorflow")
    settle()
    person.press(Key.Key_PageDown)
    assert person.page.area.verticalScrollBar().value() > 0


def test_a_student_with_no_rights_gets_a_note_to_send(student):
    person = student(NO_RIGHTS)
    for page in (person.wizard.choose, person.wizard.verify):
        person.next()
        person.settle_on(page)
        assert "The GeForce RTX 4090 has no working driver." in person.text
        QApplication.clipboard().clear()
        person.click(next(x for x in shown(page, QAbstractButton) if "a note" in x.text()))
        assert "Please install NVIDIA driver" in QApplication.clipboard().text()


def test_skipping_everything_is_not_called_installed(student, rehearsal):
    rehearsal.failures["create:torch"] = WizardError("step-failed", "Not this time.")
    person = student(machines.mac())
    person.next()
    person.next()
    person.settle_on(person.wizard.install)
    person.click(person.page.rows["create:torch"].skip)
    assert person.page.heading.text() == "Some steps were skipped"


@pytest.mark.slow
@pytest.mark.parametrize(("language", "dark"), [("en", False), ("zh_CN", True)])
def test_every_view_is_named_whole_and_open_to_the_keyboard(
    student, rehearsal, home, driver, monkeypatch, qapp, request, language, dark
):
    i18n.set_language(language)
    driver(**tour.STANDIN_SETTINGS)
    strays = Strays()
    qapp.installEventFilter(strays)
    request.addfinalizer(lambda: qapp.removeEventFilter(strays))
    monkeypatch.setattr(card_test, "WATCHED_S", 0.1)
    for where, person in tour.stops(partial(student, dark=dark), rehearsal, home):
        settle()
        assert strays.seen == [], where
        area = person.page.area
        assert area.widget().width() <= area.viewport().width(), where
        view = QApplication.activeModalWidget() or person.window
        controls = [x for x in shown(view, QWidget) if is_control(x)]
        assert [x for x in controls + shown(view, QProgressBar) if not x.accessibleName()] == []
        assert [x.text() for x in shown(view, QLabel) if is_clipped(x)] == [], where
        assert [x.text() for x in shown(view, QAbstractButton) if is_squeezed(x)] == [], where

        usable = [x for x in controls if x.isEnabled()]
        person.tab_to(usable[0])
        visited, unmarked = [], []
        for _each in usable:
            control, with_focus = person.focus, person.focus.grab().toImage()
            assert not control.visibleRegion().isEmpty(), control.accessibleName()
            person.press(Key.Key_Tab)
            visited.append(control)
            if len(usable) == 1:  # Tab has nowhere else to go
                control.clearFocus()
            if control.grab().toImage() == with_focus:
                unmarked.append(control.accessibleName())
        assert (set(visited), unmarked) == (set(usable), []), where
        scrolling = [x for x in usable if person.page.area.isAncestorOf(x)]
        for group in (scrolling, [x for x in usable if x not in scrolling]):
            ring = [x for x in visited if x in group and not person.window.rail.isAncestorOf(x)]
            assert upward_jumps(ring, view) <= 1, (where, [x.accessibleName() for x in ring])


class Strays(QObject):
    """A part that is shown before it has a parent flashes up as a window of its own."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def eventFilter(self, part, event):
        is_shown = event.type() == QEvent.Type.Show and isinstance(part, QWidget)
        if is_shown and not part.parent() and not isinstance(part, Window):
            self.seen.append(repr(part))
        return False


def settle():
    """Each turn of Qt's loop lays out one more level of nested widgets."""
    for _each in range(10):
        QApplication.processEvents()


def shown(view, kind):
    return [x for x in view.findChildren(kind) if x.isVisible() and x.window() is view.window()]


def is_control(widget):
    takes_focus = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
    return bool(takes_focus) or isinstance(widget, (QAbstractButton, QComboBox))


def is_squeezed(widget):
    whole = widget.sizeHint().width() <= widget.width()
    return not whole or widget.geometry().right() > widget.parentWidget().width()


def is_clipped(label):
    if not label.text():
        return False
    if not label.wordWrap():
        return is_squeezed(label)
    layout = QTextLayout(label.text().replace("\n", " "), label.font())
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(label.contentsRect().width())
    layout.endLayout()
    too_wide = layout.minimumWidth() > label.contentsRect().width()
    return too_wide or label.heightForWidth(label.width()) > label.height()


def upward_jumps(controls, view):
    def top(control):
        return control.mapTo(view, QPoint()).y()

    steps = zip(controls, controls[1:] + controls[:1], strict=True)
    return sum(top(then) + then.height() < top(first) for first, then in steps)
