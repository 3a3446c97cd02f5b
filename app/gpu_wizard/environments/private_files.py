"""Installers link every file to the cache. Those that somebody might edit get a copy instead."""

import os
import re
import stat
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from gpu_wizard.base import Cancelled, files
from gpu_wizard.environments.contents import Contents, Package

_COMPILED = re.compile(r"\.(py[cd]|dll|exe|lib|a|o|dylib|so[.\d]*)$")
_LARGE_BYTES = 2**20
_THREADS = 4


def is_editable(path: str) -> bool:
    """All but compiled code and large binary files, which are nearly all of the bytes."""
    if _COMPILED.search(path):
        return False
    status = os.lstat(path)
    if not stat.S_ISREG(status.st_mode):
        return False
    if status.st_size < _LARGE_BYTES:
        return True
    with open(path, "rb") as file:  # noqa: PTH123
        return b"\0" not in file.read(4096)


def separate(contents: Contents, packages: Iterable[Package], cancel: threading.Event) -> None:
    def copy_all(paths: list[str]) -> None:
        for path in map(contents.at, paths):
            if cancel.is_set():
                raise Cancelled
            with suppress(FileNotFoundError):  # the proof tells whether it is missed
                if os.lstat(path).st_nlink > 1 and is_editable(path):
                    files.copy_over(path, path)

    paths = sorted({path for package in packages for path in contents.files_of(package)})
    share = len(paths) // _THREADS + 1  # neighbours together: a folder takes one writer at a time
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(copy_all, (paths[at : at + share] for at in range(0, len(paths), share))))
