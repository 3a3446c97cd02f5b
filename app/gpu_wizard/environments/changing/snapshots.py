"""Takes a snapshot of an environment, and brings it back.

The environment's folder never moves, and the user's own files in it are left where they are.
Bringing back has three phases. Each is safe to repeat, and ends by renaming the snapshot.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments import audit, settings_edits
from gpu_wizard.environments.changing import arrivals, needs, outcome
from gpu_wizard.environments.changing.backups import Backups
from gpu_wizard.environments.changing.carry import Carry, follow_python, site_of, transplant
from gpu_wizard.environments.contents import Contents, Package, fold, identity, is_unlisted
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Recipe

_LARGEST_OWN_BYTES = 2**24
_TOOLS_REWRITE = ("conda-meta/history", "depot/environments/", "depot/logs/")  # in place


@dataclass(frozen=True, kw_only=True)
class Intent:
    """What the change that follows a snapshot sets out to do."""

    occasion: str
    earlier: Recipe
    carry: Carry
    arriving: tuple[Artifact, ...]
    reversible: bool = True  # False for a first install, into a folder with the user's files
    owner: tuple[int, float] = (0, 0.0)  # the process at work: its id and its start


@dataclass(frozen=True)
class Snapshot:
    environment: Environment
    phase: str

    @classmethod
    def at(cls, folder: Path, home: Home) -> "Snapshot":
        return cls(Environment(home, folder.parent.name, "", Recipe()), folder.name)

    @property
    def folder(self) -> Path:
        return self.environment.home.snapshots / self.environment.name / self.phase

    def exists(self) -> bool:
        return self.folder.is_dir()

    def contents(self) -> Contents:
        return Contents(self.folder / "files")

    def intent(self) -> Intent | None:
        return files.load(self.folder / "intent.json", Intent)

    def become(self, phase: str) -> "Snapshot":
        later = replace(self, phase=phase)
        self.folder.rename(later.folder)
        return later

    def discard(self) -> None:
        if self.exists():  # renamed first, so that half of one is never taken for a whole
            files.remove(replace(self, phase="discarded").folder)
            files.remove(self.become("discarded").folder)


def take(environment: Environment, intent: Intent) -> Snapshot:
    draft, live = Snapshot(environment, "discarded"), Contents(environment.prefix)
    files.remove(draft.folder)
    files.save(draft.folder / "intent.json", intent)
    copy = draft.contents()
    copy.root.mkdir()
    for path in _worth_keeping(live):
        with suppress(FileNotFoundError):  # a running program's temporary file
            files.link_or_copy(live.at(path), copy.at(path))
            if path.startswith(_TOOLS_REWRITE):
                files.copy_over(live.at(path), copy.at(path))
    return draft.become("pending")


def _worth_keeping(live: Contents) -> Iterator[str]:
    """Of the user's files, only those that a new package might overwrite."""
    shared = {"bin", "etc", "include", "lib", "library", "scripts", "share"}
    for path in live.walk():
        if fold(path) in live.hashes:
            yield path
        elif live.owns(path):
            if "__pycache__" not in path:
                yield path
        elif "/" not in path or path.partition("/")[0].lower() in shared:
            with suppress(FileNotFoundError):
                if os.lstat(live.at(path)).st_size <= _LARGEST_OWN_BYTES:
                    yield path


def is_same_file(first: str, second: str) -> bool:
    """A link to it, or a copy that has kept its date."""
    try:
        one, other = os.lstat(first), os.lstat(second)
    except OSError:
        return False
    return (one.st_size, one.st_mtime_ns) == (other.st_size, other.st_mtime_ns)


class Restoration:
    """From the phase "pending" after a failure, or "undoing" after a change that was finished."""

    def __init__(self, snapshot: Snapshot, intent: Intent) -> None:
        self.snapshot, self.intent = snapshot, intent
        self.earlier = replace(snapshot.environment, recipe=intent.earlier)
        self.later = replace(snapshot.environment, recipe=intent.carry.recipe)
        self.backups = Backups(self.earlier, f"{intent.occasion}_undone")
        self.live = Contents(self.earlier.prefix)
        # Of the packages that the student has added since: names, and sentences on the others.
        self.kept, self.lost = list[str](), list[str]()
        self._was_finished = snapshot.phase in ("undoing", "clearing-finished")
        # Only an interrupted installer leaves files that no record lists.
        self._debris = (
            set() if self._was_finished else arrivals.paths_of(intent.arriving, self.later)
        )

    def run(self) -> None:
        snapshot = self.snapshot
        if snapshot.phase in ("pending", "undoing"):
            self._leave_out_the_users_files()
            self._add_later_packages()
            self._add_later_edits()
            snapshot = snapshot.become("clearing-finished" if self._was_finished else "clearing")
        if snapshot.phase != "returning":
            then = snapshot.contents()
            self.live.delete(path for path in self.live.walk() if self._has_to_go(path, then))
            snapshot = snapshot.become("returning")
        files.merge(snapshot.contents().root, self.live.root)
        follow_python(self.earlier)
        snapshot.discard()

    def _is_the_changes(self, path: str) -> bool:
        return self.live.owns(path) or fold(path) in self._debris

    def _has_to_go(self, path: str, then: Contents) -> bool:
        if is_unlisted(path):  # ours are replaced in one move, so that the folder stays known
            return "__pycache__" not in path and not os.path.lexists(then.at(path))
        return self._is_the_changes(path) and not is_same_file(self.live.at(path), then.at(path))

    def _leave_out_the_users_files(self) -> None:
        """They stay as they are now, unless the change has written over them."""
        then = self.snapshot.contents()
        theirs = (path for path in then.walk() if not then.owns(path))
        then.delete(path for path in theirs if not self._is_the_changes(path))

    def _add_later_packages(self) -> None:
        then, live, python = self.snapshot.contents(), self.live, self.earlier.recipe.python
        known = {*map(identity, then.packages), *map(identity, self.intent.arriving)}
        later = [package for package in live.packages if identity(package) not in known]
        present = {(package.kind, package.name) for package in then.packages}
        for package in later:
            fits = needs.is_portable(live, package, self.later.recipe.python, python)
            if fits and (package.kind, package.name) in present:
                fits = package.kind == "wheel" and self._suits(package, then)
            if fits:
                transplant(package, live, then, site_of(self.earlier))
                self.kept.append(package.name)
            else:
                self.lost.append(outcome.left_behind(package, live))

    def _suits(self, wheel: Package, then: Contents) -> bool:
        """Whether the earlier packages can live with this other version of one of them."""
        recipe = self.earlier.recipe
        limits = [needs.parsed(line) for line in (*recipe.wheels, *recipe.pins)]
        for other in then.distributions:
            limits += needs.requirements(then, other, recipe.python)
        own = (limit for limit in limits if limit.name == wheel.name)
        return all(needs.is_met(limit, {wheel.name: wheel.version}) for limit in own)

    def _add_later_edits(self) -> None:
        then, live = self.snapshot.contents(), self.live
        in_both = set(then.packages)
        arriving = {(file.kind, file.package) for file in self.intent.arriving}
        for package in live.packages:
            # An interrupted installer's files differ from their record too.
            is_at_rest = self._was_finished or (package.kind, package.name) not in arriving
            if not (is_at_rest or package in in_both):
                continue
            for path in live.files_of(package):
                if is_same_file(live.at(path), then.at(path)) or not audit.is_edited(live, path):
                    continue
                if is_at_rest and package in in_both:
                    files.link_or_copy(live.at(path), then.at(path))
                else:
                    self.backups.keep(live, path)
        for path in then.walk():  # the user's new files, where an earlier package had one
            if self._is_the_changes(path) or is_same_file(live.at(path), then.at(path)):
                continue
            if os.path.isfile(live.at(path)):
                self.backups.keep(live, path)
        for file, content in settings_edits.later_edits(live.root, then.root):
            write_atomically(file, content)
        settings = self.earlier.pip_settings
        if settings.is_file() and not is_same_file(str(settings), then.at(settings.name)):
            files.link_or_copy(settings, then.at(settings.name))
