"""The keyboard's way through a screen whose rows are rebuilt all the time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget


def controls(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    """Those that can take the focus now, in reading order."""
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from controls(item.widget() or item.layout())
    elif part and part.isEnabled() and not _is_hidden(part):
        if part.focusPolicy() != Qt.FocusPolicy.NoFocus:
            yield part
        yield from controls(part.widget() if isinstance(part, QScrollArea) else part.layout())


def keep_in_sight(window: QWidget) -> None:
    """A scroll area follows the focus by itself only while that moves within it."""
    if focused := window.focusWidget():
        for area in window.findChildren(QScrollArea):
            area.ensureWidgetVisible(focused)


def order_tabs(parts: Iterable[QWidget | QLayout | None]) -> None:
    """Qt's own order is that of creation, and pages rebuild their rows all the time."""
    for first, second in pairwise(control for part in parts for control in controls(part)):
        QWidget.setTabOrder(first, second)


@contextmanager
def kept(screen: QWidget, otherwise: QWidget) -> Iterator[None]:
    """Gives the focus back to the control of the same name, after a rebuild has replaced it."""
    focused = screen.window().focusWidget()
    is_inside = focused and screen.isAncestorOf(focused)
    yield
    if focused and is_inside and not (focused.isVisible() and focused.isEnabled()):
        name = focused.accessibleName()
        successor = next(
            (one for one in controls(screen) if one.accessibleName() == name), otherwise
        )
        successor.setFocus()


def _is_hidden(widget: QWidget) -> bool:
    """One that has just been added to a layout is only waiting to be shown."""
    return widget.isHidden() and widget.testAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide)
