"""The worker thread. Its events wait in a queue, which the window drains between frames."""

import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QThread, QTimer, Signal

Task = Callable[[Callable[[Any], None], threading.Event], Any]  # given `emit` and `cancel`

_FRAME_MS = 30
_BUDGET_S = 0.015
_BACKLOG = 10_000  # past this, a talkative task waits for the window


class _Thread(QThread):
    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__()
        self._work = work

    def run(self) -> None:
        self._work()


class Worker(QObject):
    """Runs one task at a time. Signals and `then` arrive in the window's thread."""

    emitted = Signal(object)
    failed = Signal(Exception)
    busy_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._thread: _Thread | None = None
        self._cancel = threading.Event()
        self._events: queue.Queue[Any] = queue.Queue(_BACKLOG)
        self._finish: Callable[[], object] = lambda: None
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._drain)

    @property
    def busy(self) -> bool:
        return self._thread is not None

    @property
    def cancelled(self) -> bool:
        return self._cancel.is_set()

    def start(
        self,
        task: Task,
        then: Callable[[Any], object] = lambda _result: None,
        failed: Callable[[], object] = lambda: None,
    ) -> None:
        assert not self.busy

        def fail(error: Exception) -> None:
            failed()
            self.failed.emit(error)

        def work() -> None:
            try:
                result = task(self._events.put, cancel)
                self._finish = partial(then, result)
            except Exception as error:  # shown by the window
                self._finish = partial(fail, error)

        self._cancel = cancel = threading.Event()
        self._thread = _Thread(work)
        self._thread.start()
        self._timer.start()
        self.busy_changed.emit()

    def cancel(self) -> None:
        self._cancel.set()

    def stop(self) -> None:
        """Cancels and joins: Qt aborts a process that exits with a live thread."""
        self.cancel()
        while self._thread and not self._thread.wait(20):
            while not self._events.empty():
                self._events.get()
        self._thread = None
        self._timer.stop()

    def _drain(self) -> None:
        ended = self._thread is not None and self._thread.isFinished()
        deadline = time.monotonic() + _BUDGET_S
        while not self._events.empty():
            self.emitted.emit(self._events.get())
            if time.monotonic() > deadline:
                return
        if ended:
            self.stop()
            finish = self._finish
            self.busy_changed.emit()
            finish()
