"""What all dialogs share: margins, a size that fits the screen, and the order of Tab."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from gpu_wizard.base import BadInput
from gpu_wizard.ui import focus, widgets

_MARGIN = 20


class Dialog(QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)

    def fill(self, *parts: widgets.Part, width: int, height: int = 0) -> None:
        """Without a height, the dialog is as tall as its parts need."""
        layout = widgets.column(*parts)
        layout.setContentsMargins(*[_MARGIN] * 4)
        self.setLayout(layout)
        self.ensurePolished()  # the style sheet decides how tall each part is
        self.setMinimumWidth(width)
        widgets.resize_within_screen(self, width, height or layout.totalHeightForWidth(width))
        focus.order_tabs([layout])

    @contextmanager
    def showing_mistakes(self, label: QLabel) -> Iterator[None]:
        label.setText("")
        try:
            yield
        except BadInput as error:
            label.setText(widgets.breakable(str(error)))
        self.grow()

    def grow(self) -> None:
        """After a part has become longer."""
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def focusNextPrevChild(self, forwards: bool) -> bool:
        focus.order_tabs([self.layout()])
        moved = super().focusNextPrevChild(forwards)
        focus.keep_in_sight(self)
        return moved
