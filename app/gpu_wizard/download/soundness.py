"""Checks an archive against its own checksums, for a source that gives no hash."""

import gzip
import threading
import zipfile
import zlib
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from gpu_wizard.base import Cancelled


def is_sound(path: Path, file_name: str, stop: threading.Event) -> bool:
    """True as well for a kind of file that has no checksums."""
    try:
        if file_name.endswith((".whl", ".zip")):
            with zipfile.ZipFile(path) as archive:
                for entry in archive.infolist():
                    _read_through(archive.open(entry), stop)
        elif file_name.endswith(".gz"):
            _read_through(gzip.GzipFile(path), stop)
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False
    return True


def _read_through(stream: IO[bytes] | BufferedIOBase, stop: threading.Event) -> None:
    with stream:
        while stream.read(2**20):
            if stop.is_set():
                raise Cancelled
