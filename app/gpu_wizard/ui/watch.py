"""Reads the sensors for one widget, and only while that can be seen."""

import threading
import time
from contextlib import suppress

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from gpu_wizard.base import Problem, WizardError
from gpu_wizard.hardware import sensors
from gpu_wizard.jobs.monitoring import History
from gpu_wizard.model.readings import Reading
from gpu_wizard.ui.session import PAINT_S


class Watch(QObject):
    read = Signal()  # the history has a new reading
    ended = Signal(object)  # with the driver's Problem, or None if there is nothing to read
    _arrived = Signal(object, object)

    def __init__(
        self,
        screen: QWidget,
        history: History,
        interval_s: float,
        processor: bool = False,
        devices: tuple[str, ...] = (),
    ) -> None:
        super().__init__(screen)
        self.history, self.processor, self._interval_s = history, processor, interval_s
        self._devices = devices
        self._stop = threading.Event()
        self._stop.set()
        self._arrived.connect(self._take)
        screen.installEventFilter(self)

    @property
    def is_on(self) -> bool:
        return not self._stop.is_set()

    def eventFilter(self, _screen: QObject, event: QEvent) -> bool:
        """Qt also sends these when the window is minimised and restored."""
        if event.type() == QEvent.Type.Show:
            self.start()
        elif event.type() == QEvent.Type.Hide:
            self._stop.set()
        return False

    def start(self) -> None:
        self._stop.set()
        self._stop = threading.Event()
        # Nobody waits for it: a child that outlives the wizard ends by itself.
        threading.Thread(target=self._read, args=(self._stop,), daemon=True).start()

    def _read(self, stop: threading.Event) -> None:
        def send(news: list[Reading] | Problem | None) -> None:
            with suppress(RuntimeError):  # the widget has just been deleted
                self._arrived.emit(stop, news)

        if stop.wait(PAINT_S):
            return
        try:
            sensors.watch(send, stop, self._interval_s, self.processor, self._devices)
        except WizardError as error:
            send(error.problem)
        else:
            send(None)

    def _take(self, stop: threading.Event, news: list[Reading] | Problem | None) -> None:
        if stop.is_set():
            return
        if isinstance(news, list):
            self.history.add(time.monotonic(), news)
            self.read.emit()
        else:
            stop.set()
            self.history.latest = []  # an old reading must not pass for a live one
            self.ended.emit(news)
