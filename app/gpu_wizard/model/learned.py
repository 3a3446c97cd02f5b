"""The builds that were read from the registries, and that a home keeps beside the catalog."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_wizard.base import WizardError, files
from gpu_wizard.model.build import Build
from gpu_wizard.model.home import Home

Learned = Mapping[str, tuple[Build, ...]]  # by framework


@dataclass(frozen=True)
class _Stored:
    builds: dict[str, tuple[Build, ...]]


def load(home: Home) -> Learned:
    with suppress(WizardError):  # a newer wizard's, which must not stop this one from looking
        if stored := files.load(_file(home), _Stored):
            return {
                name: tuple(replace(build, learned=True) for build in builds)
                for name, builds in stored.builds.items()
            }
    return {}


def keep(home: Home, new: Learned) -> None:
    """The caller holds the home's lock."""
    if not new:
        return
    old = load(home)
    both = merged(old, new)
    if both != old:
        files.save(_file(home), _Stored(both))


def merged(old: Learned, new: Learned) -> dict[str, tuple[Build, ...]]:
    """A release that was read again replaces its earlier builds."""
    both = dict(old)
    for name, builds in new.items():
        again = {build.version for build in builds}
        both[name] = (*builds, *(one for one in old.get(name, ()) if one.version not in again))
    return both


def _file(home: Home) -> Path:
    return home.state / "releases.json"
