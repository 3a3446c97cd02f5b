"""Finds a project's scripts and notebooks, among however much data."""

import heapq
import re
from typing import NamedTuple

from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.files import CODE, Files, Folder, join

_CROWD = 100  # numbered folders among so many are samples or classes
# A walk takes the start of each folder, then the rest of the large ones, then the crowds.
_FIRST, _REST, _LAST = range(3)


class _Visit(NamedTuple):
    """The least goes first."""

    turn: int
    without_code: int  # how many folders in a row above it
    depth: int
    name: str


def find_code(files: Files) -> list[str]:
    """The shallowest first. Folders that look like data wait until the rest are done."""
    code: set[str] = set()
    waiting, seen = [_Visit(_FIRST, 0, 0, ".")], {"."}
    for _count in range(limits.FOLDERS):
        if not waiting or files.entries_seen >= limits.ENTRIES:
            break
        visit = heapq.heappop(waiting)
        folder = files.folder(visit.name)
        if folder.is_environment and visit.depth:
            continue
        if folder.is_cut and visit.depth and visit.turn == _FIRST:
            heapq.heappush(waiting, visit._replace(turn=_REST))
        elif folder.is_cut:
            folder = _with_more_entries(files, visit.name)
        found = [join(visit.name, file) for file in folder.files if file.lower().endswith(CODE)]
        code.update(found)
        if folder.folders and visit.depth == limits.DEPTH:
            files.note_limit()
            continue
        for child in _children(visit, folder, has_code=bool(found)):
            if child.name not in seen:
                seen.add(child.name)
                heapq.heappush(waiting, child)
    if waiting:
        files.note_limit()
    return sorted(code, key=lambda name: (name.count("/"), name))


def _with_more_entries(files: Files, name: str) -> Folder:
    """A quarter of those that may still be listed are left for other folders."""
    folder, most = files.folder(name), (limits.ENTRIES - files.entries_seen) * 3 // 4
    if most > folder.entries:
        folder = files.scan(name, most)
    if folder.is_cut:
        files.note_limit()
    return folder


def _children(visit: _Visit, folder: Folder, has_code: bool) -> list[_Visit]:
    is_crowded = len(folder.folders) > _CROWD
    without_code = 0 if has_code else visit.without_code + 1
    children = []
    for name in folder.folders:
        is_data = visit.turn == _LAST or (is_crowded and re.search("[0-9]", name))
        turn = _LAST if is_data else _FIRST
        children.append(_Visit(turn, without_code, visit.depth + 1, join(visit.name, name)))
    return children
