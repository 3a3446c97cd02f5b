"""Finds programs and folders that are already on this computer."""

import os
import shutil
from collections.abc import Iterable, Iterator
from glob import glob
from pathlib import Path

from gpu_wizard.base import process


def on_path(*names: str) -> Iterator[Path]:
    for folder in filter(None, process.environment().get("PATH", "").split(os.pathsep)):
        found = next(filter(None, (shutil.which(name, path=folder) for name in names)), None)
        if found:
            yield Path(found)


def matches(*patterns: str) -> Iterator[Path]:
    for pattern in patterns:
        expanded = os.path.expandvars(Path(pattern).expanduser())
        yield from map(Path, sorted(glob(expanded)))  # noqa: PTH207  (absolute patterns)


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  (Path.exists raises on a forbidden folder)


def unique(paths: Iterable[Path]) -> list[Path]:
    """Existing paths, once each. Only folders are resolved: a venv's python is a link."""
    found: dict[Path, Path] = {}
    for path in filter(exists, paths):
        name = path.name.rstrip("3")  # python3 and python, side by side, count as one
        found.setdefault(path.parent.resolve() / name, path)
    return list(found.values())
