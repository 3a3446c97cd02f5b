"""A box for an error message, which also takes a dropped file."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QPlainTextEdit

from gpu_wizard.base.text import MAX_FILE_BYTES, read_user_file
from gpu_wizard.ui.dialogs.messages import showing_problems

_SHOWN_LETTERS = 20_000


class LogBox(QPlainTextEdit):
    """Of a long log it shows the end, and keeps the rest."""

    hidden_start = ""

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasUrls() or source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if source.hasUrls() and source.urls()[0].isLocalFile():
            self.load(Path(source.urls()[0].toLocalFile()))
        elif len(source.text()) > _SHOWN_LETTERS:
            self._take(source.text())
        else:
            self.insertPlainText(source.text())

    def load(self, path: Path) -> None:
        with showing_problems(self):
            self._take(read_user_file(path))

    def whole_text(self) -> str:
        shown = self.toPlainText()
        return shown and self.hidden_start + shown

    def _take(self, text: str) -> None:
        self.hidden_start = text[:-_SHOWN_LETTERS][-MAX_FILE_BYTES:]
        self.setPlainText(text[-_SHOWN_LETTERS:])
