"""The steps that change a student's own Python, and the record that lets them be undone."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.doctor.python import Python
from gpu_wizard.download.transfer import Downloader
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Stage
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import wheels
from gpu_wizard.environments.fetch import download, require_room
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Lock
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
class Treatment:
    """The packages to change in one Python, and the folder that remembers how to undo it."""

    home: Home
    python: Python
    recipe: Recipe = field(default_factory=Recipe)
    remove: tuple[str, ...] = ()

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
        names = {re.split(r"[\[<=>]", each)[0]: each for each in self.recipe.wheels}
        lines = [
            _("{name} is installed again.").format(name=wanted)
            if wanted == f"{name}=={versions.get(name)}"
            else f"{name} {versions.get(name, '')} → {wanted}"
            for name, wanted in names.items()
        ]
        lines += [_("{name} is removed.").format(name=x) for x in self.remove if x not in names]
        return [*lines, _("Libraries that these need may change with them.")]

    def leaving(self) -> list[str]:
        """A new CUDA major's wheels write the same files as the old one's, so those must go too."""
        arriving = {each.package for each in self.lock().artifacts}
        stems = {re.sub(r"-cu\d+$", "", name) for name in arriving if name.startswith("nvidia-")}
        rivals = (x for x in self.python.versions if re.sub(r"-cu\d+$", "", x) in stems)
        return sorted({*self.remove, *rivals, *arriving} & set(self.python.versions))

    def uninstall(self, names: Iterable[str], context: Context) -> None:
        if names := list(names):
            argv = wheels.uv("uninstall", "--python", self.python.path, *names)
            context.run(
                argv,
                _("The earlier packages could not be removed."),
                variables=wheels.uv_variables(context),
            )


@dataclass(frozen=True, kw_only=True)
class Mending(Step):
    treatment: Treatment


class ResolveChanges(Mending):
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        treatment = self.treatment
        kept = {
            x: version
            for x, version in treatment.python.versions.items()
            if x not in treatment.remove
        }
        found = wheels.resolve(treatment.recipe, treatment.python.path, context, prefer=kept)
        # What was asked for by name is installed afresh, which also mends its missing files.
        named = {x.partition("==")[0] for x in treatment.recipe.wheels if not treatment.remove}
        changed = tuple(x for x in found if kept.get(x.package) != x.version or x.package in named)
        for each in changed:
            context.log(
                f"{each.package}: {treatment.python.versions.get(each.package, '-')} "
                f"→ {each.version}"
            )
        files.save(treatment.folder / "lock.json", Lock(treatment.recipe, changed))


class DownloadChanges(Mending):
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        lock = self.treatment.lock()
        size = sum(each.size_bytes or 0 for each in lock.artifacts) * _ROOM
        require_room({context.home.cache: size, Path(self.treatment.python.prefix): size})
        downloader = Downloader(context.cache, lock.artifacts, context.network)
        download(downloader, context)
        artifacts = tuple(each.artifact for each in downloader.transfers)
        files.save(self.treatment.folder / "lock.json", replace(lock, artifacts=artifacts))


class RecordPackages(Mending):
    """Keeps the files themselves, so that restoring needs no network and no index that has them."""

    def run(self, context: Context) -> None:
        treatment, python = self.treatment, self.treatment.python
        snapshot = treatment.snapshot() or Snapshot(python.versions)
        saved = list(snapshot.saved)
        for name in set(treatment.leaving()) - set(snapshot.touched):
            distribution = python.distributions[name]
            if distribution.read_text("RECORD") is None:
                message = _("{name} has no list of its files, so it could not be put back.").format(
                    name=name
                )
                raise WizardError(
                    "not-repairable", message, _("Let the wizard make a fresh environment instead.")
                )
            context.log(f"{name} {distribution.version}")
            for path in (Path(str(file.locate())) for file in distribution.files or ()):
                if path.is_file():
                    _link_or_copy(path, treatment.folder / "files" / str(len(saved)))
                    saved.append(str(path))
        touched = {
            *snapshot.touched,
            *treatment.leaving(),
            *(x.package for x in treatment.lock().artifacts),
        }
        files.save(
            treatment.folder / "record.json",
            replace(snapshot, touched=tuple(sorted(touched)), saved=tuple(saved)),
        )


class ChangePackages(Mending):
    def run(self, context: Context) -> None:
        treatment, listing = self.treatment, self.treatment.folder / "requirements.txt"
        files.write_atomically(
            listing, wheels.requirements(treatment.lock().artifacts, context.cache)
        )
        treatment.uninstall(treatment.leaving(), context)
        # Copies, so that nothing done to that environment can reach our cache.
        argv = [*wheels.install_command(treatment.python.path, listing), "--link-mode", "copy"]
        context.run(
            argv,
            _("The Python packages could not be installed."),
            variables=wheels.uv_variables(context),
        )


@dataclass(frozen=True, kw_only=True)
class Guard(Mending):
    """We cannot reach into the student's shell, but this one Python can be made to disregard it."""

    unset: tuple[str, ...]
    preload: tuple[str, ...]

    def run(self, context: Context) -> None:
        snapshot = self.treatment.snapshot() or Snapshot(self.treatment.python.versions)
        unset, preload = (*snapshot.unset, *self.unset), (*snapshot.preload, *self.preload)
        files.save(
            self.treatment.folder / "record.json", replace(snapshot, unset=unset, preload=preload)
        )
        site = Path(self.treatment.python.site_packages)
        files.write_atomically(
            site / f"{_GUARD_NAME}.py", _GUARD.format(unset=unset, preload=preload)
        )
        files.write_atomically(site / f"{_GUARD_NAME}.pth", f"import {_GUARD_NAME}\n")


class Restore(Mending):
    def run(self, context: Context) -> None:
        treatment, snapshot = self.treatment, self.treatment.snapshot()
        assert snapshot
        for suffix in (".pth", ".py"):
            files.remove(Path(treatment.python.site_packages, _GUARD_NAME + suffix))
        treatment.uninstall(set(snapshot.touched) & set(treatment.python.versions), context)
        for number, path in enumerate(snapshot.saved):
            _link_or_copy(treatment.folder / "files" / str(number), Path(path))
        files.remove(treatment.folder)


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:  # another disk
        shutil.copy2(source, target)
