"""Deadlines and size limits for the programs that use the network by themselves.

uv, rattler and dulwich give up on silence, but not on a trickle or on a reply that never ends.
docs/teachers.md states these limits.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import Cancelled, WizardError, _, files

_POLL_S = 0.2


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_bytes: float = 2 * 2**30
    disk_bytes: float = 4 * 10**9


WHEEL_LISTS = Limits(5 * 60)
CONDA_LISTS = Limits(15 * 60)  # a mirror without shards sends the whole index, some 60 MB
SMALL_INSTALL = Limits(30 * 60)
LARGE_INSTALL = Limits(6 * 3600, float("inf"), float("inf"))  # it also compiles


@contextmanager
def enforced(
    limits: Limits, folder: Path, cancel: threading.Event, failure: str
) -> Iterator[threading.Event]:
    """Yields the event that cancels a program started within. It downloads into the folder."""
    stop, usage, excess = threading.Event(), _Usage(folder), list[WizardError]()

    def watch() -> None:
        deadline = time.monotonic() + limits.seconds
        while not (stop.wait(_POLL_S) or cancel.is_set()):
            if time.monotonic() > deadline:
                excess.append(_too_slow(failure, limits))
            elif usage.exceeds(limits):
                excess.append(_too_large(failure))
            if excess:
                break
        stop.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield stop
    except Cancelled:
        if excess and not cancel.is_set():
            raise excess[0] from None
        raise
    finally:
        stop.set()
    if cancel.is_set():  # Ctrl+C reaches the program too, which may end before we look
        raise Cancelled


class _Usage:
    """What the programs that start from now on take."""

    def __init__(self, folder: Path) -> None:
        import psutil

        self._folder, self._since = folder, time.time() - 2  # some disks round a file's time
        self._earlier = set(psutil.Process().children(recursive=True))
        self._free_bytes, self._lost_bytes = files.free_bytes(folder), 0

    def exceeds(self, limits: Limits) -> bool:
        import psutil

        with suppress(OSError, psutil.Error):  # the deadline still holds
            is_swollen = self._memory_bytes() > limits.memory_bytes
            return is_swollen or self._has_written(limits.disk_bytes)
        return False

    def _memory_bytes(self) -> int:
        import psutil

        largest = 0
        for child in set(psutil.Process().children(recursive=True)) - self._earlier:
            with suppress(psutil.Error):
                largest = max(largest, child.memory_info().rss)
        return largest

    def _has_written(self, size_bytes: float) -> bool:
        """The folder may be large, so it is measured only when the disk has lost that much."""
        before, self._free_bytes = self._free_bytes, files.free_bytes(self._folder)
        self._lost_bytes += max(0, before - self._free_bytes)
        if self._lost_bytes > size_bytes:
            self._lost_bytes = sum(self._new_sizes())  # the rest was other programs' doing
        return self._lost_bytes > size_bytes

    def _new_sizes(self) -> Iterator[int]:
        for parent, _folders, names in os.walk(self._folder):
            for name in names:
                with suppress(OSError):
                    if (status := Path(parent, name).lstat()).st_mtime >= self._since:
                        yield status.st_size


def _too_slow(failure: str, limits: Limits) -> WizardError:
    message = f"{failure} {_('The download source is answering too slowly.')}"
    remedy = _("Check your connection or use a mirror, then retry.")
    return WizardError("download-timeout", message, remedy, f"stopped after {limits.seconds:g} s")


def _too_large(failure: str) -> WizardError:
    message = f"{failure} {_('The download source sent far more data than expected.')}"
    return WizardError("download-refused", message, _("Try again later, or use a mirror."))
