"""Keeps the files that a repair replaces, so that it can be taken back with no network.

A student's own Python may be huge, or on another disk, so only what changes is kept. A repair
first notes it in "pending". Once it has passed, that joins the record of the earlier repairs.
"""

import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.environments.changing import owner
from gpu_wizard.environments.contents import Contents
from gpu_wizard.model.environment import Environment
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
    # The first release stored none of these.
    python: str = ""
    birth: str = ""  # see `_birth`
    environment: str = ""  # its name, if it is one of ours. Its path changes when the home moves.


@dataclass(frozen=True, kw_only=True)
class Pending:
    """The Python as it was before the repair that is under way."""

    prefix: str
    site_packages: str
    versions: dict[str, tuple[str, ...]]  # of each package that it touches: before, and after
    saved: tuple[str, ...]
    created: tuple[str, ...]  # an installer that is killed leaves files that no package lists
    if_kept: Record  # what the history's record becomes if this repair passes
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
        if record is None:
            return None
        if record.birth:
            is_same = record.birth == _birth(python.prefix, site)
        else:  # from the first release
            is_same = not record.saved or any(path.startswith(site) for path in record.saved)
        return record if is_same else None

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
        made: Environment | None,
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
            made.name if made else "",
        )
        files.remove(self.folder / "pending")
        for number, path in enumerate(saved):
            files.link_or_copy(path, self.folder / "pending/files" / str(number))
        pending = Pending(
            prefix=python.prefix,
            site_packages=python.site_packages,
            versions={
                name: (python.versions.get(name, ""), arriving.get(name, "")) for name in touched
            },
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
        record = pending.if_kept
        write_atomically(module, _HOOK.format(unset=record.unset, preload=record.preload))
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
        is_safe = bool(pending and _is_as_we_left_it(pending))
        if pending and is_safe:
            present = _files_in(pending.site_packages, pending.prefix, pending.versions)
            _delete([*pending.created, *present], pending.site_packages)
            _put_back(pending.saved, self.folder / "pending/files")
        self._forget_pending()
        return is_safe

    def restore(self, python: Python) -> None:
        self.take_back()
        if record := self.record_of(python):
            present = _files_in(python.site_packages, python.prefix, record.touched)
            _delete([*_hooks(python.site_packages), *present], python.site_packages)
            _put_back(record.saved, self.folder / "files")
            files.remove(self.folder / "record.json")
        files.remove(self.folder)

    def interpreter(self, home: Home) -> Path | None:
        """The first release stored none. Then this is the environment's folder, by its files."""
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


def forget_repairs(made: Environment) -> None:
    """Removes the records and saved files of its repairs, also from before it was moved."""
    places = (str(made.prefix), str(made.prefix.resolve()), made.place())
    by_place = [History.of(made.home, place) for place in places]
    for history in histories(made.home):
        record = history.record()
        if history in by_place or (record and record.environment == made.name):
            files.remove(history.folder / "record.json")  # first, so that half is never restored
            files.remove(history.folder)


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
    """With the drafts that a stopped uv has left beside them."""
    site, inside = Path(site_packages), []
    folders = {folder for path in paths for folder in Path(path).parents if site in folder.parents}
    drafts = [draft for folder in folders for draft in folder.glob(".tmp??????")]
    for path in filterfalse(Path.is_dir, [*map(Path, paths), *drafts]):
        if path.is_relative_to(site):
            inside.append(path.relative_to(site).as_posix())
        else:  # such as a script, whose folder must stay
            files.remove(path)
    Contents(site).delete(inside)


def _put_back(paths: Iterable[str], copies: Path) -> None:
    for number, path in enumerate(paths):
        files.link_or_copy(copies / str(number), path)
