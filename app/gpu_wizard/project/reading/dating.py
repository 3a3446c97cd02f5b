"""When a project's list was written, which tells what versions its authors had."""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gpu_wizard.base import BadInput
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.files import Files

if TYPE_CHECKING:
    from dulwich.objects import Commit
    from dulwich.repo import Repo

_EARLIEST = datetime(2008, 1, 1, tzinfo=UTC).timestamp()  # archives without times say 1970 or 1980


def date_of(
    files: Files, main_list: str | None, code: Sequence[str]
) -> tuple[date | None, Literal["git", "files"]]:
    if day := _day(_committed(files, main_list)):
        return day, "git"
    names = [main_list] if main_list else code[: limits.CODE_FILES]
    times = []
    for name in names:
        with suppress(OSError):
            times.append((files.root / name).stat().st_mtime)
    return _day(max(times, default=None)), "files"


def _day(seconds: float | None) -> date | None:
    if seconds is None or seconds < _EARLIEST:
        return None
    return datetime.fromtimestamp(min(seconds, time.time()), UTC).date()


def _committed(files: Files, name: str | None) -> int | None:
    folder = Path(os.path.realpath(files.root))
    top = next((top for top in (folder, *folder.parents) if os.path.lexists(top / ".git")), None)
    if top is None or not _is_safe_to_open(top / ".git"):
        return None
    from dulwich.repo import Repo

    path = (folder / ((name and files.inside(".", name)) or ".")).relative_to(top)
    # A damaged repository raises errors of a dozen kinds, and file times will do.
    with suppress(Exception), Repo(top) as repository:
        history = _History(repository, [os.fsencode(part) for part in path.parts])
        head = history.commit(repository.head())
        if head and (entry := history.entry(head)):
            if not name:
                return int(head.commit_time)
            if entry in _blob_ids(files, name, len(entry)):
                return history.last_change(head, entry)
    return None


def _is_safe_to_open(git: Path) -> bool:
    paths = (git, git / "HEAD", git / "config", git / "packed-refs", git / "shallow")
    with suppress(OSError):
        return not any(path.is_fifo() or path.is_char_device() for path in paths)
    return False


def _blob_ids(files: Files, name: str, digits: int) -> list[bytes]:
    """What git would call the file as it is now. On Windows, it adds carriage returns."""
    try:
        with files.open(name) as file:
            data = file.read(limits.LOCK_BYTES)
    except BadInput:
        return []
    blobs = (b"blob %d\0%s" % (len(form), form) for form in (data, data.replace(b"\r\n", b"\n")))
    method = "sha1" if digits == 40 else "sha256"
    return [hashlib.new(method, blob, usedforsecurity=False).hexdigest().encode() for blob in blobs]


class _History:
    def __init__(self, repository: "Repo", path: list[bytes]) -> None:
        self._repository, self._path = repository, path

    def commit(self, name: bytes) -> "Commit | None":
        from dulwich.objects import Commit

        try:
            found = self._repository[name]
        except KeyError:  # a shallow clone ends here
            return None
        return found if isinstance(found, Commit) else None

    def entry(self, commit: "Commit") -> bytes | None:
        from dulwich.objects import Tree

        name: bytes = commit.tree
        for part in self._path:
            tree = self._repository[name]
            if not isinstance(tree, Tree) or part not in tree:
                return None
            name = tree[part][1]
        return name

    def last_change(self, commit: "Commit", entry: bytes) -> int:
        """If the search is cut short, the list is at least as old as the commit that it reached."""
        deadline = time.monotonic() + limits.HISTORY_SECONDS
        for _step in range(limits.COMMITS):
            parents = filter(None, map(self.commit, commit.parents[:8]))
            same = next((parent for parent in parents if self.entry(parent) == entry), None)
            if same is None or time.monotonic() > deadline:
                break
            commit = same
        return int(commit.commit_time)
