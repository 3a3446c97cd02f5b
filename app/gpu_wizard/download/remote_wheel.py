"""Reads single files out of a wheel on a server, by Range, within a budget of bytes and time."""

import re
import threading
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from gpu_wizard.base import WizardError, _, units
from gpu_wizard.download.listings import File, Listings
from gpu_wizard.download.remote_file import RemoteFile

_LEAST_SPAN = 2**15  # so that a file's header and a short file take one request
_PIECE = 2**18
_LARGEST_TEXT, _LARGEST_UNPACKED = 2**21, 2**29
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others without a limit


class Unreadable(Exception):
    """The network works, but the facts are not to be had. It holds a sentence that says why."""


class OverBudget(Unreadable):
    pass


class Budget:
    """Threads may share one."""

    def __init__(self, most_bytes: int, most_s: float) -> None:
        self.spent_bytes = 0
        self._most_bytes, self._deadline = most_bytes, time.monotonic() + most_s
        self._lock = threading.Lock()

    def spend(self, count: int) -> None:
        with self._lock:
            if self.spent_bytes + count > self._most_bytes:
                message = _("Reading its files would take more than {size}.")
                raise OverBudget(message.format(size=units.size(self._most_bytes)))
            if time.monotonic() > self._deadline:
                raise OverBudget(_("Reading its files took too long."))
            self.spent_bytes += count


class RemoteWheel:
    """Its files are named by patterns, which must match a whole path."""

    def __init__(self, file: File, listings: Listings, budget: Budget) -> None:
        self.name, self._file, self._listings, self._budget = file.filename, file, listings, budget
        self._texts: dict[str, str] = {}

    def text(self, pattern: str) -> str:
        if pattern not in self._texts:
            entry = self._entry(pattern, _LARGEST_TEXT)
            with self._unzipping(), self._zip.open(entry) as member:
                self._texts[pattern] = member.read(_LARGEST_TEXT).decode("utf-8", "replace")
        return self._texts[pattern]

    def find(self, pattern: str, wanted: str) -> str:
        """The first group of `wanted` in that file."""
        if found := re.search(wanted, self.text(pattern), re.MULTILINE):
            return found[1]
        raise self.unfamiliar()

    def pieces(self, pattern: str) -> Iterator[bytes]:
        """Of a large file, which is fetched only as far as they are taken."""
        entry = self._entry(pattern, _LARGEST_UNPACKED)
        with self._unzipping(), self._zip.open(entry) as member:
            while piece := member.read1(_PIECE):  # type: ignore[attr-defined]
                yield piece

    def unfamiliar(self) -> Unreadable:
        return Unreadable(_("{file} is not laid out as the wizard expects.").format(file=self.name))

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        with self._unzipping():
            return zipfile.ZipFile(RemoteFile(self._span, self._file.size, _LEAST_SPAN))

    def _span(self, start: int, count: int) -> tuple[int, bytes, int]:
        self._budget.spend(count)
        try:
            answer = self._listings.span(self._file.url, start, count)
        except WizardError:  # one dropped connection should not cost all that was read
            answer = self._listings.span(self._file.url, start, count)
        self._budget.spend(len(answer[1]) - count)  # a server may send all of a small file
        return answer

    def _entry(self, pattern: str, most_bytes: int) -> zipfile.ZipInfo:
        for entry in self._zip.infolist():
            is_safe = entry.file_size <= most_bytes and entry.compress_type in _METHODS
            if is_safe and re.fullmatch(pattern, entry.filename):
                return entry
        raise self.unfamiliar()

    @contextmanager
    def _unzipping(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise self.unfamiliar() from None
