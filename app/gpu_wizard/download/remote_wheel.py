"""Reads single files out of a wheel on a server, by Range, within a budget of bytes and time."""

import io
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
        self.name, self._spans = file.filename, _Spans(file, listings, budget)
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
            return zipfile.ZipFile(self._spans)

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


class _Spans(io.RawIOBase):
    """Fetches little more than is read. What it holds from the last request is used first."""

    def __init__(self, file: File, listings: Listings, budget: Budget) -> None:
        self._url, self._size, self._listings, self._budget = file.url, file.size, listings, budget
        self._at, self._start, self._held = 0, 0, b""

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, (0, self._at, self._length())[whence] + offset)
        return self._at

    def read(self, size: int = -1) -> bytes:
        left, read = max(0, self._length() - self._at), b""
        wanted = left if size < 0 else min(size, left)
        while len(read) < wanted:
            if not self._holds(self._at):
                # A zip file is read from its end, in small steps backwards.
                start = max(0, min(self._at, self._length() - _LEAST_SPAN))
                self._fetch(start, max(_LEAST_SPAN, wanted - len(read)))
                if not self._holds(self._at):
                    raise EOFError
            offset = self._at - self._start
            piece = self._held[offset : offset + wanted - len(read)]
            read, self._at = read + piece, self._at + len(piece)
        return read

    def _holds(self, offset: int) -> bool:
        return self._start <= offset < self._start + len(self._held)

    def _length(self) -> int:
        if self._size is None:
            self._fetch(0, 1)
        return self._size or 0

    def _fetch(self, start: int, count: int) -> None:
        count = min(count, (self._size or count) - start)
        self._budget.spend(count)
        try:
            answer = self._listings.span(self._url, start, count)
        except WizardError:  # one dropped connection should not cost all that was read
            answer = self._listings.span(self._url, start, count)
        self._start, self._held, self._size = answer
        self._budget.spend(len(self._held) - count)  # a server may send all of a small file
