"""The progress of a move, which can be cancelled for as long as it only copies."""

from PySide6.QtCore import QTimer

from gpu_wizard.base import _
from gpu_wizard.jobs import move
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialogs.dialog import Dialog
from gpu_wizard.ui.screen import Screen

_REFRESH_MS = 100


class MovingDialog(Dialog):
    def __init__(self, screen: Screen) -> None:
        super().__init__("GPU Wizard", screen)
        self._worker = screen.session.worker
        self._progress: tuple[int, int] | None = None
        title = _("Moving everything…")
        self.bar, self._words = widgets.busy_bar(title), widgets.label(_("Preparing…"), "muted")
        self._cancel = widgets.button(_("Cancel"), self.reject)
        buttons = widgets.row(None, self._cancel)
        self.fill(widgets.label(title, "large"), self.bar, self._words, buttons, width=540)
        self._words.setFocus()  # so that a stray Enter does not cancel
        timer = QTimer(self, interval=_REFRESH_MS)
        timer.timeout.connect(self._show_progress)
        timer.start()

    def note(self, copied_bytes: int, total_bytes: int) -> None:
        """The worker calls it for every file, so it touches no widget."""
        self._progress = copied_bytes, total_bytes

    def reject(self) -> None:
        """It stays open until the worker has taken the half-made copy away."""
        if self._cancel.isEnabled():
            self._worker.cancel()
            self._cancel.setEnabled(False)
            self._words.setText(_("Stopping…"))
            widgets.fill(self.bar, None)

    def _show_progress(self) -> None:
        if self._progress and self._cancel.isEnabled():  # or else it is stopping, or finishing
            copied_bytes, total_bytes = self._progress
            is_copying = copied_bytes < total_bytes
            widgets.fill(self.bar, copied_bytes / total_bytes if is_copying else None)
            self._words.setText(move.progress_text(copied_bytes, total_bytes))
            self._cancel.setEnabled(is_copying)
