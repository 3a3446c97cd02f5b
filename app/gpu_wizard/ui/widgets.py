"""Small building blocks. Every label is plain text, so a path or a log line is never markup."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from gpu_wizard.base import _
from gpu_wizard.ui import glossary, theme

Part = QWidget | QLayout | None  # None is a stretch
Box = TypeVar("Box", bound=QBoxLayout)

_BAR_STEPS = 1000
_TITLE_BAR = 40
_SIGNS = {"good": "✓ ", "warning": "! ", "bad": "! "}
_LONG_WORD = r"[!-.0-~]{40}(?=[!-.0-~])"  # ASCII with no space or slash


class _Button(QPushButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter presses the button that has the focus, once. Qt would press the default one."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.click()


class _Label(QLabel):
    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            meanings = glossary.meanings(text)
            self.setToolTip(glossary.tooltip(meanings))
            self.setAccessibleDescription(meanings)


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    made = _Label()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    if wrap:  # a long path must not widen the window
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        policy.setHorizontalStretch(1)
        made.setSizePolicy(policy)
    return made


def breakable(text: str) -> str:
    """Lets a line break inside a Windows path or a symbol's name, which a label would cut off."""
    return re.sub(_LONG_WORD, "\\g<0>\u200b", text)  # a space of no width


def show_text(target: QLabel, text: str) -> None:
    """An empty label would still take up a line."""
    target.setText(breakable(text))
    target.setVisible(bool(text))


def chip(text: str, tone: str = "") -> QLabel:
    """Its sign says what its colour does."""
    made = label(_SIGNS.get(tone, "") + text, "chip", wrap=False)
    made.setProperty("tone", tone)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return made


def figure(value: str, name: str) -> QVBoxLayout:
    return column(label(value, "large", wrap=False), label(name, "small", wrap=False), spacing=0)


def icon(name: str, size: int = 20) -> QLabel:
    made = picture(theme.icon(name, size))
    made.setAlignment(Qt.AlignmentFlag.AlignTop)
    return made


def picture(pixmap: QPixmap) -> QLabel:
    made = QLabel()
    made.setPixmap(pixmap)
    made.setFixedWidth(round(pixmap.deviceIndependentSize().width()))
    return made


def button(text: str, on_click: Callable[[], object] = lambda: None, role: str = "") -> QPushButton:
    made = _Button(text.replace("&", "&&"))
    made.setProperty("role", role)
    made.setAccessibleName(text)
    made.setAutoDefault(False)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    made.clicked.connect(lambda: on_click())
    return made


def rename(control: QPushButton, text: str) -> None:
    control.setText(text.replace("&", "&&"))
    control.setAccessibleName(text)


def copy_button(text: str, content: Callable[[], str], role: str = "") -> QPushButton:
    def copy() -> None:
        QApplication.clipboard().setText(content())
        made.setMinimumWidth(made.width())
        made.setText(_("Copied"))
        QTimer.singleShot(1200, made, lambda: made.setText(text))

    made = button(text, copy, role)
    return made


def bar(name: str) -> QProgressBar:
    made = QProgressBar()
    made.setRange(0, _BAR_STEPS)
    made.setValue(0)
    made.setTextVisible(False)
    made.setAccessibleName(name)
    return made


def busy_bar(name: str) -> QProgressBar:
    made = bar(name)
    fill(made, None)
    return made


def fill(progress: QProgressBar, share: float | None) -> None:
    """None shows work of unknown length."""
    progress.setMaximum(0 if share is None else _BAR_STEPS)
    progress.setValue(round(min(share or 0, 1) * _BAR_STEPS))


def row(*parts: Part, spacing: int = 10) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 10) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def card(layout: QLayout) -> QFrame:
    made = QFrame()
    made.setProperty("role", "card")
    layout.setContentsMargins(16, 11, 16, 11)
    made.setLayout(layout)
    return made


def scrolled(layout: QLayout) -> QScrollArea:
    inside = holder(layout)
    inside.setObjectName("scrolled")
    made = QScrollArea(widgetResizable=True)
    made.setWidget(inside)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return made


def rule() -> QFrame:
    made = QFrame()
    made.setProperty("role", "rule")
    return made


def ruled(parts: Sequence[QWidget], spacing: int = 8) -> QVBoxLayout:
    layout = column(spacing=spacing)
    for part in parts:
        if layout.count():
            layout.addWidget(rule())
        layout.addWidget(part)
    return layout


def notice(icon_name: str, text: str, detail: str = "", *buttons: QWidget) -> QWidget:
    lines = [label(breakable(text), "strong")]
    lines += [label(breakable(detail), "muted")] if detail else []
    return holder(row(icon(icon_name), holder(column(*lines, spacing=2)), *buttons))


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def resize_within_screen(window: QWidget, width: int, height: int) -> None:
    room = window.screen().availableSize()
    window.resize(min(width, room.width()), min(height, room.height() - _TITLE_BAR))


def restyle(widget: QWidget, name: str, value: object) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def _filled(layout: Box, parts: tuple[Part, ...], spacing: int) -> Box:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
