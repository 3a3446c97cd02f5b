"""Keeps the files that a repair replaces, so that it can be taken back with no network.

A student's own Python may be huge, or on another disk, so only what changes is kept. A repair
first notes it in "pending". Once it has passed, that joins the record of the earlier repairs.
"""

import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.environments.changing import owner
from gpu_wizard.model.home import Home
from gpu_wizard.model.python import Python, distributions_in, listed_files, namesakes, versions_of

_HOOK_NAME = "gpu_wizard_repair"
_HOOK = '''\
"""Written by GPU Wizard's doctor. "gpu-wizard doctor --restore" removes it."""
import ctypes
import os

for name in {unset!a}:
    os.environ.pop(name, None)
for library in {preload!a}:
    if os.path.exists(library):
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
'''


@dataclass(frozen=True)
class Record:
    """The Python as it was before its first repair."""

    versions: dict[str, str]
    touched: tuple[str, ...] = ()  # packages that a repair has replaced, added or removed
    saved: tuple[str, ...] = ()  # the earlier files of those, each kept under its number here
    unset: tuple[str, ...] = ()
    preload: tuple[str, ...] = ()
    python: str = ""  # the first release left these two out
    birth: str = ""


@dataclass(frozen=True, kw_only=True)
class Pending:
    """The Python as it was before the repair that is under way."""

    prefix: str
    site_packages: str
    versions: dict[str, tuple[str, ...]]  # of each package that it touches: before, and after
    saved: tuple[str, ...]
    created: tuple[str, ...]  # an installer that is killed leaves files that no package lists
    if_kept: Record
    owner: owner.Owner


def not_repairable(message: str, details: str = "") -> WizardError:
    remedy = _("Let the wizard create a new environment instead.")
    return WizardError("not-repairable", message, remedy, details)


@dataclass(frozen=True)
class History:
    """The repairs of one Python."""

    folder: Path

    @classmethod
    def of(cls, home: Home, prefix: str) -> "History":
        return cls(home.state / "repairs" / hashlib.sha256(os.fsencode(prefix)).hexdigest()[:16])

    def record(self) -> Record | None:
        return files.load(self.folder / "record.json", Record)

    def record_of(self, python: Python) -> Record | None:
        """None too if that environment has since been deleted, and another made in its place."""
        record, site = self.record(), python.site_packages
        if record and record.birth:
            return record if record.birth == _birth(python.prefix, site) else None
        is_here = record and (not record.saved or any(it.startswith(site) for it in record.saved))
        return record if is_here else None

    def pending(self) -> Pending | None:
        return files.load(self.folder / "pending/record.json", Pending)

    def begin(
        self,
        python: Python,
        leaving: Collection[str],
        arriving: Mapping[str, str],
        written: Iterable[str],
        unset: tuple[str, ...],
        preload: tuple[str, ...],
    ) -> None:
        """`written` are the paths that the arriving packages will take."""
        if not self.record_of(python):
            files.remove(self.folder)
        record, touched = self.record() or Record(python.versions), {*leaving, *arriving}
        hooks = _hooks(python.site_packages)
        paths = {*_files_to_lose(python, touched), *written, *hooks}
        saved = sorted(filter(os.path.isfile, paths))
        # What an earlier repair brought is no part of how the Python once was.
        later = {*_files_to_lose(python, record.touched), *record.saved, *hooks}
        if_kept = Record(
            record.versions,
            tuple(sorted({*record.touched, *touched})),
            (*record.saved, *(path for path in saved if path not in later)),
            tuple(dict.fromkeys((*record.unset, *unset))),
            tuple(dict.fromkeys((*record.preload, *preload))),
            str(python.path),
            _birth(python.prefix, python.site_packages),
        )
        files.remove(self.folder / "pending")
        for number, path in enumerate(saved):
            files.link_or_copy(path, self.folder / "pending/files" / str(number))
        pending = Pending(
            prefix=python.prefix,
            site_packages=python.site_packages,
            versions={it: (python.versions.get(it, ""), arriving.get(it, "")) for it in touched},
            saved=tuple(saved),
            created=tuple(sorted(path for path in paths if not os.path.lexists(path))),
            if_kept=if_kept,
            owner=owner.this_process(),
        )
        files.save(self.folder / "pending/record.json", pending)

    def write_hook(self) -> None:
        """We cannot reach into the student's shell, but one Python can be made to disregard it."""
        pending = self.pending()
        assert pending
        module, loader = map(Path, _hooks(pending.site_packages))
        write_atomically(module, _HOOK.format(**vars(pending.if_kept)))
        write_atomically(loader, f"import {_HOOK_NAME}\n")

    def keep(self) -> None:
        pending, earlier = self.pending(), self.record()
        assert pending
        numbers = {path: number for number, path in enumerate(pending.saved)}
        for number in range(len(earlier.saved) if earlier else 0, len(pending.if_kept.saved)):
            copy = self.folder / "pending/files" / str(numbers[pending.if_kept.saved[number]])
            files.link_or_copy(copy, self.folder / "files" / str(number))
        files.save(self.folder / "record.json", pending.if_kept)
        self._forget_pending()

    def take_back(self) -> bool:
        """Safe to repeat after a kill, like `restore`. False if the student has moved on since."""
        pending = self.pending()
        can = bool(pending and _is_as_we_left_it(pending))
        if pending and can:
            present = _files_in(pending.site_packages, pending.prefix, pending.versions)
            _delete([*pending.created, *present], pending.site_packages)
            _put_back(pending.saved, self.folder / "pending/files")
        self._forget_pending()
        return can

    def restore(self, python: Python) -> None:
        self.take_back()
        if record := self.record_of(python):
            present = _files_in(python.site_packages, python.prefix, record.touched)
            _delete([*_hooks(python.site_packages), *present], python.site_packages)
            _put_back(record.saved, self.folder / "files")
            files.remove(self.folder / "record.json")
        files.remove(self.folder)

    def interpreter(self, home: Home) -> Path | None:
        """Or else its folder, which the first release's records show only through their files."""
        record = self.record()
        if record and record.python:
            return Path(record.python)
        above = Path(record.saved[0]).parents if record and record.saved else ()
        return next((folder for folder in above if History.of(home, str(folder)) == self), None)

    def _forget_pending(self) -> None:
        files.remove(self.folder / "pending/record.json")
        files.remove(self.folder / "pending")


def histories(home: Home) -> list[History]:
    return [History(folder) for folder in sorted(home.state.glob("repairs/*"))]


def repaired_pythons(home: Home) -> list[Path]:
    found = (history.interpreter(home) for history in histories(home))
    return [path for path in found if path and path.exists()]


def abandoned(home: Home) -> list[History]:
    started = ((history, history.pending()) for history in histories(home))
    return [history for history, pending in started if pending and not owner.lives(pending.owner)]


def recover(home: Home) -> list[str]:
    """Takes back what a killed wizard left. The home must be locked."""
    notices = []
    for history in abandoned(home):
        pending = history.pending()
        assert pending
        message = _("A repair of {path} did not finish, so it was restored to how it was.")
        if not history.take_back():
            message = _(
                "A repair of {path} did not finish. It has changed since, so check it again."
            )
        notices.append(message.format(path=pending.prefix))
    return notices


def _birth(prefix: str, site_packages: str) -> str:
    """Tells an environment from a later one in the same folder."""
    made = read_or_empty(Path(prefix, "conda-meta/history")).partition("\n")[0]  # a date
    with suppress(OSError):
        made = str(int(Path(prefix, "pyvenv.cfg").stat().st_mtime * 1000))
    return f"{site_packages} {made}"


def _is_as_we_left_it(pending: Pending) -> bool:
    site = pending.site_packages
    if not os.path.isdir(site) or _birth(pending.prefix, site) != pending.if_kept.birth:
        return False
    now = versions_of(distributions_in([site]))
    return all(now[name] in known for name, known in pending.versions.items() if name in now)


def _hooks(site_packages: str) -> list[str]:
    return [os.path.join(site_packages, _HOOK_NAME + suffix) for suffix in (".py", ".pth")]


def _files_to_lose(python: Python, names: Collection[str]) -> list[str]:
    for name, package in distributions_in([python.site_packages]).items():
        if name in names and package.read_text("RECORD") is None:
            message = _("{name} has no list of its files, so changes to it could not be undone.")
            raise not_repairable(message.format(name=name))
    return _files_in(python.site_packages, python.prefix, names)


def _files_in(site_packages: str, prefix: str, names: Collection[str]) -> list[str]:
    """A package's list may name any path at all, and we must never follow it out of the Python."""
    every = (package for name in names for package in namesakes(name, site_packages))
    listed = (path for package in every for path in listed_files(package))
    paths = (os.path.normpath(os.path.join(site_packages, path)) for path in listed)
    inside = (os.path.join(site_packages, ""), os.path.join(prefix, ""))
    return [path for path in paths if path.startswith(inside)]


def _delete(paths: list[str], site_packages: str) -> None:
    """The lists go last, so that an interrupted removal still knows what is left."""
    for path in sorted(paths, key=lambda path: ".dist-info" in path):
        if not os.path.isdir(path):
            files.remove(Path(path))
    site = Path(site_packages)
    folders = {folder for path in paths for folder in Path(path).parents if site in folder.parents}
    for folder in sorted(folders, key=lambda folder: -len(folder.parts)):
        for draft in filter(Path.is_file, folder.glob(".tmp??????")):  # of a uv that was stopped
            files.remove(draft)
        for compiled in folder.glob("__pycache__/*.pyc"):  # Python would still find the folder
            if not (folder / f"{compiled.name.partition('.')[0]}.py").exists():
                files.remove(compiled)
        for emptied in (folder / "__pycache__", folder):
            with suppress(OSError):
                files.remove_if_empty(emptied)


def _put_back(paths: Iterable[str], copies: Path) -> None:
    for number, path in enumerate(paths):
        files.link_or_copy(copies / str(number), path)
