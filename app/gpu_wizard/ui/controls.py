"""Larger building blocks. Qt is slow to load their classes, and the first paint needs none."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from gpu_wizard.ui.widgets import button, column, holder, label, row


class Tabs(QWidget):
    """A row of words, one of them underlined. Unlike Qt's radio buttons, Tab reaches each."""

    picked = Signal()

    def __init__(self, names: Sequence[str], index: int = 0) -> None:
        super().__init__()
        self.index = index
        self.buttons = [
            button(name, partial(self._pick, at), "tab") for at, name in enumerate(names)
        ]
        for at, tab in enumerate(self.buttons):
            tab.setCheckable(True)
            tab.setChecked(at == index)
        self.setLayout(row(*self.buttons, spacing=10))

    def _pick(self, index: int) -> None:
        self.index = index
        for at, tab in enumerate(self.buttons):
            tab.setChecked(at == index)
        self.picked.emit()


def switch(text: str, is_on: bool, on_toggle: Callable[[bool], object] | None = None) -> QCheckBox:
    made = QCheckBox(text)
    made.setAccessibleName(text)
    made.setChecked(is_on)
    if on_toggle:
        made.toggled.connect(on_toggle)
    return made


def explained(box: QCheckBox, meaning: str) -> QWidget:
    box.setAccessibleDescription(meaning)
    below = label(meaning, "small")
    below.setContentsMargins(26, 0, 0, 0)
    return holder(column(box, below, spacing=0))


def text_box(name: str) -> QPlainTextEdit:
    made = QPlainTextEdit()
    made.setReadOnly(True)
    made.setAccessibleName(name)
    made.setTabChangesFocus(True)
    made.setFont(fixed_font())
    return made


def fixed_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPixelSize(12)
    return font


def table(name: str, headings: Sequence[str]) -> QTableWidget:
    made = QTableWidget(0, len(headings))
    made.setAccessibleName(name)
    made.setHorizontalHeaderLabels(list(headings))
    made.setShowGrid(False)
    made.setTabKeyNavigation(False)
    made.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
    made.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    made.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    made.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    made.verticalHeader().hide()
    return made


def fill_table(grid: QTableWidget, rows: Sequence[Sequence[str]]) -> None:
    grid.setRowCount(len(rows))
    for at, texts in enumerate(rows):
        for across, text in enumerate(texts):
            if cell := grid.item(at, across):
                cell.setText(text)
            else:
                grid.setItem(at, across, QTableWidgetItem(text))
