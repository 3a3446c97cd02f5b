"""What a home holds, and how large each part is."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.changing.snapshots import Snapshot
from gpu_wizard.environments.repairing.record import histories
from gpu_wizard.model.environment import Environment, environments
from gpu_wizard.model.home import UNPACKED_KINDS, Home


@dataclass(frozen=True)
class Storage:
    environments: dict[Environment, int]  # bytes
    snapshots: dict[str, int]  # by environment: what only its snapshot holds
    cache_bytes: int  # what cleaning would free, with the snapshots. Shared files stay.
    total_bytes: int


def measure(home: Home) -> Storage:
    sizes = {environment: _files(environment.prefix) for environment in environments(home)}
    in_use = {inode: size for found in sizes.values() for inode, size in found.items()}
    earlier = {made.name: _files(Snapshot(made, "undo").folder) for made in sizes}
    spare = _files(home.cache) if home.is_ours else {}
    for found in earlier.values():
        spare |= found

    def beyond_use(found: dict[int, int]) -> int:
        return sum(size for inode, size in found.items() if inode not in in_use)

    totals = {environment: sum(found.values()) for environment, found in sizes.items()}
    snapshots = {name: beyond_use(found) for name, found in earlier.items()}
    repairs = sum(beyond_use(_files(history.folder)) for history in histories(home))  # these stay
    total = sum(in_use.values()) + beyond_use(spare) + repairs
    return Storage(totals, snapshots, beyond_use(spare), total)


def clean(home: Home, keep_snapshots: bool = False) -> None:
    if not home.is_ours:
        return
    with home.locked():
        change.recover(home)  # which needs the cache
        for folder in () if keep_snapshots else list(home.snapshots.glob("*/undo")):
            Snapshot.at(folder, home).discard()
        for kind in UNPACKED_KINDS:
            home.discard(home.unpacked(kind))
        files.remove(home.cache)


def _files(folder: Path) -> dict[int, int]:
    """Sizes by inode, so that hard links count once."""
    found = {}
    for parent, _folders, names in os.walk(files.unlimited(folder)):
        for name in names:
            with suppress(OSError):
                status = os.lstat(f"{parent}{os.sep}{name}")
                found[status.st_ino] = status.st_size
    return found
