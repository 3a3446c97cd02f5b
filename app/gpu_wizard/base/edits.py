"""Edits to files, for the wizard and for the scripts that it exports.

An edit is a function that takes text, and yields each file with what it should hold: bytes, an open
file to copy, a Path to link to, or None to delete it. A script carries this module and those named
*_edits.py, and runs them in the environment's own Python. So they keep to the standard library of
Python 3.6.
"""

import os
import runpy
import shutil
import sys
import time
from pathlib import Path
from typing import IO, Any, Callable, Iterator, Tuple, Union

Changes = Iterator[Tuple[Path, Any]]

DRAFT_SUFFIX = ".gpu-wizard"

_HELD = (5, 32, 33, 145)  # Windows: access denied, in use, locked, folder not yet empty
_PAUSES_S = (0.01, 0.05, 0.2, 0.5, 1, 1, 2, 2, 3)


def patiently(change: Callable[..., object], *arguments: object) -> None:
    """Renames or deletes. On Windows, a virus scanner or the indexer briefly holds new files."""
    for pause_s in _PAUSES_S:
        try:
            change(*arguments)
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in _HELD:
                raise
        time.sleep(pause_s)
    change(*arguments)


def write_atomically(path: Path, content: Union[str, bytes, IO[bytes]]) -> None:
    """A kill leaves the old file or the new one. The new one keeps the old one's permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + DRAFT_SUFFIX)
    with draft.open("wb") as file:
        if isinstance(content, (str, bytes)):
            file.write(content.encode() if isinstance(content, str) else content)
        else:
            shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    if path.is_file() and not path.is_symlink():
        shutil.copymode(path, draft)
    patiently(os.replace, draft, path)


def change(path: Path, content: Any) -> None:
    if content is not None and not isinstance(content, Path):
        write_atomically(path, content)
        return
    if os.path.lexists(path):
        patiently(os.unlink, path)
    if content is not None:
        path.symlink_to(content)


def link_all(folder: str, source: str, *patterns: str) -> Changes:
    for pattern in patterns:
        for target in Path(source).glob(pattern):
            yield Path(folder, target.name), Path(os.path.relpath(target, folder))


def escape_prefix(prefix: str, pattern: str, letters: str) -> Changes:
    """conda writes an environment's path into its files as it is, even where it needs escapes."""
    escaped = "".join("\\" + letter if letter in letters else letter for letter in prefix)
    if escaped != prefix:
        for path in Path(prefix).glob(pattern):
            yield path, path.read_bytes().replace(os.fsencode(prefix), os.fsencode(escaped))


def patch(path: str, old: str, new: str) -> Changes:
    content = Path(path).read_bytes()
    if old.encode() not in content:
        raise ValueError(f"{path} does not hold: {old}")
    yield Path(path), content.replace(old.encode(), new.encode())


if __name__ == "__main__":
    module, function, *arguments = sys.argv[1:]
    for changed in runpy.run_path(module)[function](*arguments):
        change(*changed)
