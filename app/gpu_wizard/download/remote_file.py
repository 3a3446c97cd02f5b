"""A file on a server, which zipfile can read without all of it being fetched."""

import io
from collections.abc import Callable

# Given a start and a count: where the bytes really start, the bytes, and the file's size.
FetchSpan = Callable[[int, int], tuple[int, bytes, int]]


class RemoteFile(io.RawIOBase):
    """Each request asks for at least `least_bytes`. What the last one brought is used first."""

    def __init__(self, fetch: FetchSpan, size: int | None, least_bytes: int) -> None:
        self._fetch_span, self._size, self._least = fetch, size, least_bytes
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
                start = max(0, min(self._at, self._length() - self._least))
                self._fetch(start, max(self._least, wanted - len(read)))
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
        self._start, self._held, self._size = self._fetch_span(start, count)
