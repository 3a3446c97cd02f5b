"""Whether the disks have room for what is about to be downloaded and installed."""

import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from gpu_wizard.base import WizardError, _, files, units
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact

# Unpacked size over download size, measured on CUDA PyTorch (wheels) and CPU PyTorch (conda).
UNPACKED_RATIO = {"wheel": 2.0, "archive": 2.5, "conda": 5.0}


def check_room_for(artifacts: Collection[Artifact], home: Home) -> None:
    """Where hard links fail (across disks, and on FAT or exFAT), the environment is a copy."""
    unpacked = sum((file.size_bytes or 0) * UNPACKED_RATIO[file.kind] for file in artifacts)
    needs = {home.cache: Cache(home.files).bytes_missing(artifacts) + unpacked}
    disks = {files.nearest_existing(path).stat().st_dev for path in (home.cache, home.envs)}
    if len(disks) > 1:
        needs[home.envs] = unpacked
    elif not _makes_hard_links(home.temp):
        needs[home.cache] += unpacked
    require_room(needs)


def _makes_hard_links(scratch: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        Path(folder, "file").touch()
        try:
            Path(folder, "link").hardlink_to(Path(folder, "file"))
        except OSError:
            return False
    return True


def require_room(needs: Mapping[Path, float]) -> None:
    for folder, needed in needs.items():
        if (free := files.free_bytes(folder)) < needed:
            message = _("This needs about {needed} of space in {path}, but only {free} is free.")
            message = message.format(needed=units.size(needed), path=folder, free=units.size(free))
            remedy = _("Free up some space, or choose a folder on another disk.")
            raise WizardError("no-disk-space", message, remedy)
