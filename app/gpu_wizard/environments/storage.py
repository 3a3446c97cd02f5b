"""What a home holds, and how large each part is."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.model.environment import Environment, environments
from gpu_wizard.model.home import UNPACKED_KINDS, Home


@dataclass(frozen=True)
class Storage:
    environments: dict[Environment, int]  # bytes
    cache_bytes: int  # what cleaning would free: files shared with an environment stay


def measure(home: Home) -> Storage:
    sizes = {environment: _files(environment.prefix) for environment in environments(home)}
    cached = _files(home.cache) if home.is_ours else {}
    unshared = cached.keys() - {inode for found in sizes.values() for inode in found}
    totals = {environment: sum(found.values()) for environment, found in sizes.items()}
    return Storage(totals, sum(cached[inode] for inode in unshared))


def clean(home: Home) -> None:
    if home.is_ours:
        with home.locked():
            for kind in UNPACKED_KINDS:
                home.discard(home.unpacked(kind))
            files.remove(home.cache)


def _files(folder: Path) -> dict[int, int]:
    """Sizes by inode, so that hard links count once."""
    found = {}
    for parent, _folders, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.lstat(f"{parent}/{name}")
                found[status.st_ino] = status.st_size
    return found
