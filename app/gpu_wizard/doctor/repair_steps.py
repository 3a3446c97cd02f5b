"""The steps that change a student's own Python, and the record that lets them be undone."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.requirements import package_name, pinned_version
from gpu_wizard.catalog import Vendor
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments import wheels
from gpu_wizard.environments.fetch import fetch, require_room
from gpu_wizard.environments.wheel_solver import WheelSolver
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.python import Python
from gpu_wizard.model.recipe import Recipe

_GUARD_NAME = "gpu_wizard_repair"
_GUARD = '''\
"""Written by GPU Wizard's doctor. "gpu-wizard doctor --restore" removes it."""
import ctypes
import os

for name in {unset!a}:
    os.environ.pop(name, None)
for library in {preload!a}:
    if os.path.exists(library):
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
'''
_ROOM = 3  # the download, and the unpacked files


@dataclass(frozen=True)
class Snapshot:
    """The Python as it was before its first repair."""

    versions: dict[str, str]
    touched: tuple[str, ...] = ()  # packages that a repair has replaced, added or removed
    saved: tuple[str, ...] = ()  # the earlier files of those, each kept under its number here
    unset: tuple[str, ...] = ()
    preload: tuple[str, ...] = ()


@dataclass(frozen=True)
class PackageChange:
    """The packages to change in one Python, and the folder that remembers how to undo it."""

    home: Home
    python: Python
    recipe: Recipe = field(default_factory=Recipe)
    remove: tuple[str, ...] = ()
    vendors: tuple[Vendor, ...] = ()

    @property
    def folder(self) -> Path:
        key = hashlib.sha256(os.fsencode(self.python.prefix)).hexdigest()[:16]
        return self.home.state / "repairs" / key

    def snapshot(self) -> Snapshot | None:
        return files.load(self.folder / "record.json", Snapshot)

    def lock(self) -> Lock:
        lock = files.load(self.folder / "lock.json", Lock)
        assert lock
        return lock

    def in_words(self) -> list[str]:
        versions = self.python.versions
        names = {package_name(wheel): wheel for wheel in self.recipe.wheels}
        lines = []
        for name, wanted in names.items():
            is_same = wanted == f"{name}=={versions.get(name)}"
            again = _("{name} will be reinstalled.").format(name=wanted)
            lines.append(again if is_same else f"{name} {versions.get(name, '')} → {wanted}")
        removed = _("{name} will be removed.")
        lines += [removed.format(name=name) for name in self.remove if name not in names]
        return [*lines, _("The libraries they depend on may change too.")]

    def leaving(self) -> list[str]:
        arriving, present = {file.package for file in self.lock().artifacts}, self.python.versions
        rivals = (name for vendor in self.vendors for name in vendor.rivals(arriving, present))
        return sorted({*self.remove, *rivals, *arriving} & set(present))


def changing_packages(change: PackageChange) -> Iterator[Step]:
    needs: tuple[str, ...] = ()
    for make, kind, step_id, title in (
        (ResolveChanges, "resolve", "resolve:repair", _("Find the files for the repair")),
        (DownloadChanges, "download", "download:repair", _("Download the files for the repair")),
        (RecordPackages, "record", "record", _("Back up the current packages")),
        (ChangePackages, "repair", "repair", _("Apply the package changes")),
    ):
        yield make(kind=kind, id=step_id, title=title, needs=needs, change=change)
        needs = (step_id,)


def not_repairable(message: str) -> WizardError:
    remedy = _("Let the wizard create a new environment instead.")
    return WizardError("not-repairable", message, remedy)


@dataclass(frozen=True, kw_only=True)
class RepairStep(Step):
    change: PackageChange


class ResolveChanges(RepairStep):
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        change, versions = self.change, self.change.python.versions
        kept = {name: versions[name] for name in versions if name not in change.remove}
        found = WheelSolver(change.recipe, change.python.path, context).resolve(prefer=kept)
        if not change.remove:  # what is pinned is installed afresh, which mends its missing files
            for wheel in filter(pinned_version, change.recipe.wheels):
                kept.pop(package_name(wheel), None)
        changed = tuple(file for file in found if kept.get(file.package) != file.version)
        for file in changed:
            context.log(f"{file.package}: {versions.get(file.package, '-')} → {file.version}")
        files.save(change.folder / "lock.json", Lock(change.recipe, changed))


class DownloadChanges(RepairStep):
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        lock = self.change.lock()
        size = sum(file.size_bytes or 0 for file in lock.artifacts) * _ROOM
        require_room({context.home.cache: size, Path(self.change.python.prefix): size})
        artifacts = fetch(lock.artifacts, context.cache, context)
        files.save(self.change.folder / "lock.json", replace(lock, artifacts=artifacts))


class RecordPackages(RepairStep):
    """Keeps the files themselves, so that restoring needs no network and no index that has them."""

    def run(self, context: Context) -> None:
        change, python = self.change, self.change.python
        snapshot = change.snapshot() or Snapshot(python.versions)
        saved = list(snapshot.saved)
        for name in set(change.leaving()) - set(snapshot.touched):
            distribution = python.distributions[name]
            if distribution.read_text("RECORD") is None:
                message = _(
                    "{name} has no list of its files, so changes to it could not be undone."
                )
                raise not_repairable(message.format(name=name))
            context.log(f"{name} {distribution.version}")
            for path in (Path(str(file.locate())) for file in distribution.files or ()):
                if path.is_file():
                    files.link_or_copy(path, change.folder / "files" / str(len(saved)))
                    saved.append(str(path))
        arriving = (file.package for file in change.lock().artifacts)
        touched = tuple(sorted({*snapshot.touched, *change.leaving(), *arriving}))
        snapshot = replace(snapshot, touched=touched, saved=tuple(saved))
        files.save(change.folder / "record.json", snapshot)


class ChangePackages(RepairStep):
    def run(self, context: Context) -> None:
        change, listing = self.change, self.change.folder / "requirements.txt"
        write_atomically(listing, wheels.requirements(change.lock().artifacts, context.cache))
        wheels.uninstall(change.leaving(), change.python.path, context)
        # Copies, so that nothing done to that environment can reach our cache.
        argv = [*wheels.install_command(change.python.path, listing), "--link-mode", "copy"]
        wheels.run_uv(argv, _("The Python packages could not be installed."), context)


@dataclass(frozen=True, kw_only=True)
class Guard(RepairStep):
    """We cannot reach into the student's shell, but this one Python can be made to disregard it."""

    kind: str = "guard"
    unset: tuple[str, ...]
    preload: tuple[str, ...]

    def run(self, context: Context) -> None:
        snapshot = self.change.snapshot() or Snapshot(self.change.python.versions)
        unset, preload = (*snapshot.unset, *self.unset), (*snapshot.preload, *self.preload)
        snapshot = replace(snapshot, unset=unset, preload=preload)
        files.save(self.change.folder / "record.json", snapshot)
        site = Path(self.change.python.site_packages)
        write_atomically(site / f"{_GUARD_NAME}.py", _GUARD.format(unset=unset, preload=preload))
        write_atomically(site / f"{_GUARD_NAME}.pth", f"import {_GUARD_NAME}\n")


class Restore(RepairStep):
    def run(self, context: Context) -> None:
        change, snapshot = self.change, self.change.snapshot()
        assert snapshot
        for suffix in (".pth", ".py"):
            files.remove(Path(change.python.site_packages, _GUARD_NAME + suffix))
        touched = set(snapshot.touched) & set(change.python.versions)
        wheels.uninstall(touched, change.python.path, context)
        for number, path in enumerate(snapshot.saved):
            files.link_or_copy(change.folder / "files" / str(number), Path(path))
        files.remove(change.folder)
