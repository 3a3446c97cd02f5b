"""Takes a snapshot of an environment, and brings it back.

The environment's folder never moves, and the user's own files in it are left where they are.
Bringing back has three phases. Each is safe to repeat, and ends by renaming the snapshot.
"""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.base.edits import patiently, write_atomically
from gpu_wizard.base.requirements import parsed
from gpu_wizard.environments import audit, part_records, settings_edits
from gpu_wizard.environments.changing import arrivals, needs, outcome
from gpu_wizard.environments.changing.backups import Backups
from gpu_wizard.environments.changing.carry import Carry, follow_python, site_of, transplant
from gpu_wizard.environments.changing.owner import Owner
from gpu_wizard.environments.contents import (
    SITE_PACKAGES,
    Contents,
    Package,
    fold,
    identity,
    is_unlisted,
)
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Recipe

# A snapshot keeps the user's own files only if they are small, and where a package may write.
_LARGEST_OWN_BYTES = 2**24
_WHERE_PACKAGES_GO = ("bin", "etc", "include", "lib", "library", "scripts", "share")
_PACKAGE_FOLDER = re.compile(SITE_PACKAGES.pattern + r"\w+/")  # which no .dist-info matches
# The tools edit these in place, which would change a hard link too, so they are copied.
_EDITED_IN_PLACE = ("conda-meta/history", "depot/environments/", "depot/logs/")


@dataclass(frozen=True, kw_only=True)
class Intent:
    """What the change that follows a snapshot sets out to do."""

    occasion: str
    earlier: Recipe
    carry: Carry
    arriving: tuple[Artifact, ...]
    reversible: bool = True  # False for a first install, into a folder with the user's files
    is_undoable: bool = False  # even if its receipt stays the same, as after the doctor's repair
    owner: Owner = (0, 0.0)  # the process at work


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

    def theirs(self) -> Contents:
        """The user's own files that a new package might overwrite."""
        return Contents(self.folder / "theirs")

    def intent(self) -> Intent | None:
        return files.load(self.folder / "intent.json", Intent)

    def become(self, phase: str) -> "Snapshot":
        later = replace(self, phase=phase)
        patiently(self.folder.rename, later.folder)
        return later

    def discard(self) -> None:
        if self.exists():  # renamed first, so that half of one is never taken for a whole
            files.remove(replace(self, phase="discarded").folder)
            files.remove(self.become("discarded").folder)


def take(environment: Environment, intent: Intent) -> Snapshot:
    draft = Snapshot(environment, "discarded")
    files.remove(draft.folder)
    try:
        files.save(draft.folder / "intent.json", intent)
        _fill(draft, Contents(environment.prefix))
    except BaseException:  # a full disk, say
        files.remove(draft.folder)
        raise
    return draft.become("pending")


def _fill(snapshot: Snapshot, live: Contents) -> None:
    packages, theirs = snapshot.contents(), snapshot.theirs()
    packages.root.mkdir()
    for path in live.walk():
        is_theirs = not live.owns(path)
        if is_theirs and os.path.isdir(live.at(path)):
            _refuse_to_write_through(path, live)
        if _is_worth_keeping(path, live, is_theirs):
            copy = theirs if is_theirs else packages
            with suppress(FileNotFoundError):  # a running program's temporary file
                files.link_or_copy(live.at(path), copy.at(path))
                if path.startswith(_EDITED_IN_PLACE):
                    files.copy_over(live.at(path), copy.at(path))


def _refuse_to_write_through(link: str, live: Contents) -> None:
    """Someone who works on a package may have put a link to their own copy in its place."""
    if any(path.startswith(f"{fold(link)}/") for path in live.listed):
        message = _("{path} links to one of your own folders, and this change would overwrite it.")
        remedy = _("Remove the link, or create a second environment.")
        raise WizardError("folder-taken", message.format(path=live.at(link)), remedy)


def _is_worth_keeping(path: str, live: Contents, is_theirs: bool) -> bool:
    if not is_theirs:
        return "__pycache__" not in path or fold(path) in live.listed
    top, slash, _rest = path.partition("/")
    status = live.status(path) if not slash or top.lower() in _WHERE_PACKAGES_GO else None
    return status is not None and status.st_size <= _LARGEST_OWN_BYTES


class Restoration:
    """Brings a snapshot back: a "pending" one after a failure, or an "undoing" one for an undo.

    First the student's later work is added to the snapshot. Then what the change has brought is
    cleared away, and the snapshot is merged in.
    """

    def __init__(self, snapshot: Snapshot, intent: Intent) -> None:
        self.snapshot, self.intent = snapshot, intent
        self.earlier = replace(snapshot.environment, recipe=intent.earlier)
        self.later = replace(snapshot.environment, recipe=intent.carry.recipe)
        self.backups = Backups(self.earlier, f"{intent.occasion}_undone")
        self.live = Contents(self.earlier.prefix)
        self.kept: list[str] = []  # the packages that the student has added since, and that stay
        self.lost: list[str] = []  # a sentence on each of those that cannot
        self._was_finished = snapshot.phase in ("undoing", "clearing-finished")
        self._debris = set() if self._was_finished else self._paths_under_way()
        self._half_linked = set() if self._was_finished else self._without_a_record()

    def _paths_under_way(self) -> set[str]:
        """An interrupted change leaves files that no record lists yet."""
        then, site = self.snapshot.contents(), site_of(self.later)
        carried = (path for one in self.intent.carry.staying for path in then.files_of(one))
        moved = {fold(SITE_PACKAGES.sub(site, path, count=1)) for path in carried}
        return moved | arrivals.paths_of(self.intent.arriving, self.later)

    def _without_a_record(self) -> set[Package]:
        """Until rattler has written its record, a conda package looks like the student's wheel."""
        from_conda = (file for file in self.intent.arriving if file.kind == "conda")
        paths = arrivals.paths_of(from_conda, self.later)
        return {one for one in self.live.wheels if fold(f"{one.record}/METADATA") in paths}

    def run(self) -> None:
        snapshot = self.snapshot
        if snapshot.phase in ("pending", "undoing"):
            self._add_overwritten_files()
            if self._was_finished:
                self._leave_out_removed_packages()
            self._add_later_packages()
            self._add_later_edits()
            snapshot = snapshot.become("clearing-finished" if self._was_finished else "clearing")
        if snapshot.phase != "returning":
            self._clear(snapshot.contents())
            snapshot = snapshot.become("returning")
        files.merge(snapshot.contents().root, self.live.root)
        follow_python(self.earlier)
        Contents(self.earlier.prefix).drop_empty_packages()
        self._set_aside(snapshot.folder)
        snapshot.discard()

    def _clear(self, then: Contents) -> None:
        """Removes what the change has brought. A package's whole folder goes in one move."""
        by_folder = defaultdict(list)
        for path in self.live.walk():
            found = _PACKAGE_FOLDER.match(path)
            by_folder[found[0] if found else ""].append(path)
        doomed: list[str] = []
        for folder, paths in by_folder.items():
            going = [path for path in paths if self._has_to_go(path, then)]
            is_whole = all("/__pycache__/" in path for path in set(paths).difference(going))
            if not (folder and going and is_whole and self._set_aside(self.live.root / folder)):
                doomed += going
        self.live.delete(doomed)

    def _set_aside(self, folder: Path) -> bool:
        """After an undo, the next sweep does the slow deleting. A failure may need the room now."""
        return self._was_finished and self.earlier.home.set_aside(folder) is not None

    def _came_with_the_change(self, path: str) -> bool:
        return self.live.owns(path) or fold(path) in self._debris

    def _has_to_go(self, path: str, then: Contents) -> bool:
        if self.live.has_same(path, then):
            return False
        if is_unlisted(path):  # ours are replaced in one move, so that the folder stays known
            return "__pycache__" not in path and not then.status(path)
        return self._came_with_the_change(path)

    def _add_overwritten_files(self) -> None:
        """Only those of the user's files that the change wrote over. The rest stay as they are."""
        then, theirs = self.snapshot.contents(), self.snapshot.theirs()
        for path in filter(self._came_with_the_change, theirs.walk()):
            files.link_or_copy(theirs.at(path), then.at(path))

    def _add_later_packages(self) -> None:
        then, live, python = self.snapshot.contents(), self.live, self.earlier.recipe.python
        known = {*map(identity, then.packages), *map(identity, self.intent.arriving)}
        built = part_records.packages(self.later)
        later = [
            one
            for one in live.packages
            if one.name not in built
            and one not in self._half_linked
            and (identity(one) not in known or self._is_rebuilt(one, then))
        ]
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

    def _is_rebuilt(self, package: Package, then: Contents) -> bool:
        """The student has installed their own build of a version that was there already."""
        if package.kind != "wheel" or not needs.origin(self.live, package):
            return False
        same = (one for one in then.wheels if identity(one) == identity(package))
        return not any(
            self.live.has_same(f"{package.record}/RECORD", then, f"{one.record}/RECORD")
            for one in same
        )

    def _leave_out_removed_packages(self) -> None:
        """Those that came through the change, and that the student has removed since."""
        then, carry = self.snapshot.contents(), self.intent.carry
        came = {one.name for one in carry.staying} | {file.package for file in carry.artifacts}
        gone = came - {package.name for package in self.live.packages}
        removed = [one for one in then.wheels if one in carry.theirs and one.name in gone]
        if not removed:
            return
        python = self.earlier.recipe.python
        others = [one for one in then.wheels if one not in removed]
        needed = {name for one in others for name in needs.names_needed(then, one, python)}
        if unneeded := [one for one in removed if one.name not in needed]:
            then.remove(unneeded)

    def _suits(self, wheel: Package, then: Contents) -> bool:
        """Whether the earlier packages can live with this other version of one of them."""
        recipe = self.earlier.recipe
        limits = [parsed(line) for line in (*recipe.wheels, *recipe.pins)]
        for other in then.distributions:
            limits += needs.requirements(then, other, recipe.python)
        own = (limit for limit in limits if limit.name == wheel.name)
        return all(needs.is_met(limit, {wheel.name: wheel.version}) for limit in own)

    def _add_later_edits(self) -> None:
        then, live = self.snapshot.contents(), self.live
        in_both, home = set(then.packages), self.snapshot.environment.home
        arriving = {(file.kind, file.package) for file in self.intent.arriving}
        arriving |= {(one.kind, one.name) for one in self._half_linked}
        for package in live.packages:
            # An interrupted installer's files differ from their record too.
            is_at_rest = self._was_finished or (package.kind, package.name) not in arriving
            if not (is_at_rest or package in in_both):
                continue
            for path in live.files_of(package):
                if not audit.is_edited(live, path, home) or live.has_same(path, then):
                    continue
                if is_at_rest and package in in_both:
                    files.link_or_copy(live.at(path), then.at(path))
                else:
                    self.backups.keep(live, path)
        for path in filterfalse(self._came_with_the_change, live.walk()):
            if then.status(path) and not live.has_same(path, then):  # an earlier package's place
                self.backups.keep(live, path)
        for file, content in settings_edits.later_edits(live.root, then.root):
            write_atomically(file, content)
        settings = self.earlier.pip_settings
        if settings.is_file() and not live.has_same(settings.name, then):
            files.link_or_copy(settings, then.at(settings.name))
