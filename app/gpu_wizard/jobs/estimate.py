"""How much a choice will download and take on disk, before any source has been asked."""

from dataclasses import dataclass

from gpu_wizard.base import _, files, units
from gpu_wizard.catalog import Catalog
from gpu_wizard.environments.room import UNPACKED_RATIO
from gpu_wizard.jobs.plan import environments_for
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.choice import Choice, Selection
from gpu_wizard.model.environment import Environment, environments
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact, Lock

_OWN_SHARE = 0.1  # of a second environment of one build: the rest is hard links


@dataclass(frozen=True)
class Estimate:
    download_bytes: float
    disk_bytes: float  # with the download, which is kept

    def in_words(self, home: Home, from_pack: bool) -> str:
        if from_pack:
            parts = [_("Files come from the pack")]
        elif self.download_bytes:
            parts = [_("About {size} to download").format(size=units.size(self.download_bytes))]
        else:
            parts = [_("Already downloaded")]
        if self.disk_bytes:
            parts.append(_("{size} on disk").format(size=units.size(self.disk_bytes)))
        parts.append(_("{size} free").format(size=units.size(files.free_bytes(home.root))))
        return " · ".join(parts)


def estimate(choice: Choice, home: Home, catalog: Catalog, more_bytes: int = 0) -> Estimate:
    """`more_bytes` are a project's wheels, which the catalog does not know."""
    download = disk = 0.0
    for name, wanted in environments_for(choice, catalog, home).items():
        present = wanted.installed()
        if present and present.has_been_ready and _is_alike(present, wanted):
            continue
        lock = next(filter(None, map(Environment.lock, _alike(wanted))), None)
        sizes = _from_lock(lock, wanted) if lock else _from_catalog(choice.sharing(name))
        if wanted.recipe.project and not wanted.lock():
            download += more_bytes
            disk += more_bytes * (1 + UNPACKED_RATIO["wheel"])
        download += sizes.download_bytes
        disk += sizes.disk_bytes
    in_wsl = _from_catalog([chosen for chosen in choice.selections if chosen.in_wsl])
    return Estimate(download + in_wsl.download_bytes, disk + in_wsl.disk_bytes)


def _is_alike(one: Environment, other: Environment) -> bool:
    """Extras are left out, since the catalog does not know their sizes either."""
    builds = [member.identity for member in one.members]
    other_builds = [member.identity for member in other.members]
    return builds == other_builds and one.recipe.python == other.recipe.python


def _alike(wanted: Environment) -> list[Environment]:
    """With itself, whose lock is there after an interrupted download."""
    return [wanted, *(made for made in environments(wanted.home) if _is_alike(made, wanted))]


def _from_lock(lock: Lock, wanted: Environment) -> Estimate:
    missing = Cache(wanted.home.files).bytes_missing(lock.artifacts)
    unpacked = sum(map(_unpacked_bytes, lock.artifacts))
    is_shared = not missing and any(made.has_been_ready for made in _alike(wanted)[1:])
    return Estimate(missing, missing + unpacked * (_OWN_SHARE if is_shared else 1))


def _unpacked_bytes(file: Artifact) -> float:
    return (file.size_bytes or 0) * UNPACKED_RATIO[file.kind]


def _from_catalog(selections: list[Selection]) -> Estimate:
    download = disk = 0.0
    for chosen in selections:
        size = (chosen.download_mb or 0) * 1e6
        # Large conda packages are compiled GPU code, which shrinks no more than in a wheel.
        is_conda = chosen.build and chosen.build.source == "conda-forge" and not chosen.uses_gpu
        download += size
        disk += size * (1 + UNPACKED_RATIO["conda" if is_conda else "wheel"])
    return Estimate(download, disk)
