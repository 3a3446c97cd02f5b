"""Adds up download events into total, speed and time left, for both fronts."""

import time
from collections import deque

from gpu_wizard.base import _, units
from gpu_wizard.engine.events import Downloading, FileProgress

_WINDOW_S = 3.0
_SLOW_BYTES_PER_S = 500e3


class Meter:
    def __init__(self) -> None:
        self.files: dict[str, FileProgress] = {}  # by name: environments share files
        self.step_of: dict[str, str] = {}
        self._samples: deque[tuple[float, int]] = deque()

    def update(self, event: Downloading) -> None:
        for file in event.files:
            self.files[file.name], self.step_of[file.name] = file, event.step_id
        now = time.monotonic()
        self._samples.append((now, event.fetched_bytes))
        while now - self._samples[0][0] > _WINDOW_S:
            self._samples.popleft()

    @property
    def total_bytes(self) -> int:
        return sum(file.size_bytes or file.held_bytes for file in self.files.values())

    @property
    def held_bytes(self) -> int:
        return sum(file.held_bytes for file in self.files.values())

    @property
    def share(self) -> float:
        return min(1, self.held_bytes / self.total_bytes) if self.total_bytes else 0

    @property
    def bytes_per_s(self) -> float:
        if len(self._samples) < 2:
            return 0
        (then, before), (now, fetched) = self._samples[0], self._samples[-1]
        return (fetched - before) / max(now - then, 0.2)

    @property
    def is_slow(self) -> bool:
        """More than half an hour to go, at a speed that a mirror would likely beat."""
        speed = self.bytes_per_s
        return 0 < speed < _SLOW_BYTES_PER_S and (self.total_bytes - self.held_bytes) / speed > 1800

    def text(self, moving: bool = True) -> str:
        held, total = units.size(self.held_bytes), units.size(self.total_bytes)
        amount = _("{held} of {total}").format(held=held, total=total)
        return " · ".join([amount, *(self.pace() if moving else ())])

    def pace(self) -> list[str]:
        """The speed and the time left, while there are any."""
        left, speed = self.total_bytes - self.held_bytes, self.bytes_per_s
        if not speed or left <= 0:
            return []
        return [
            f"{units.size(speed)}/s",
            _("{time} left").format(time=units.duration(left / speed)),
        ]
