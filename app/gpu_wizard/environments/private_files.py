"""Installers link every file to the cache. Those that somebody might edit get a copy instead."""

import os
import re
import stat
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from gpu_wizard.base import Cancelled
from gpu_wizard.base.edits import DRAFT_SUFFIX, patiently
from gpu_wizard.environments.contents import Contents, Package, fold

_COMPILED = re.compile(r"\.(py[cd]|dll|exe|lib|a|o|dylib|so[.\d]*)$|share.(terminfo|zoneinfo).")
_LARGE_BYTES = 2**20
_MOST_THREADS, _SHARE = 4, 300


def is_editable(path: str, status: os.stat_result) -> bool:
    """All but compiled code and large binary files, which are nearly all of the bytes."""
    if _COMPILED.search(path) or not stat.S_ISREG(status.st_mode):
        return False
    if status.st_size < _LARGE_BYTES:
        return True
    with open(path, "rb") as file:
        return b"\0" not in file.read(4096)


def separate(contents: Contents, packages: Iterable[Package], cancel: threading.Event) -> None:
    """In several threads, as the time goes into the system's calls and its virus scanner."""

    def work(paths: list[str]) -> None:
        for path in paths:
            if cancel.is_set():
                raise Cancelled
            with suppress(FileNotFoundError):  # the proof tells whether it is missed
                status = os.lstat(file := contents.at(path))
                if status.st_nlink > 1 and is_editable(file, status):
                    _copy_onto_itself(file, status)

    # By folded path: where letter case does not count, two threads must not get the same file.
    listed = {fold(path): path for package in packages for path in contents.files_of(package)}
    paths = list(listed.values())
    shares = (paths[start : start + _SHARE] for start in range(0, len(paths), _SHARE))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        list(pool.map(work, shares))


def _copy_onto_itself(path: str, status: os.stat_result) -> None:
    """With a third of shutil's calls. The date stays, or Python would distrust its bytecode."""
    draft, flags = path + DRAFT_SUFFIX, os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    handle = os.open(draft, flags | getattr(os, "O_BINARY", 0), status.st_mode | stat.S_IWUSR)
    with open(handle, "wb") as copy, open(path, "rb", buffering=0) as original:
        copy.write(original.read())
    os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
    patiently(os.replace, draft, path)
