"""The packages that the student added, and how each comes through a change."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.edits import patiently
from gpu_wizard.base.requirements import package_name, pinned_version
from gpu_wizard.environments import audit, part_records
from gpu_wizard.environments.changing import needs
from gpu_wizard.environments.contents import SITE_PACKAGES, Contents, Package, identity
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Artifact, Kind, Lock
from gpu_wizard.model.recipe import Recipe


@dataclass(frozen=True)
class Carry:
    """What a change does with `theirs`, the student's packages.

    Each one stays, is fetched anew, or else is lost.
    """

    recipe: Recipe
    theirs: tuple[Package, ...] = ()
    staying: tuple[Package, ...] = ()  # with the very files that they have now
    artifacts: tuple[Artifact, ...] = ()  # fetched for them, beyond the lock

    def wanted(self, lock: Lock) -> list[Artifact]:
        staying = {(package.kind, package.name) for package in self.staying}
        every = (*lock.artifacts, *self.artifacts)
        return [file for file in every if (file.kind, file.package) not in staying]


class Before:
    """An environment as it is now, before a change turns it into `wanted`."""

    def __init__(self, wanted: Environment) -> None:
        self.wanted, self.contents = wanted, Contents(wanted.prefix)
        self.installed = wanted.installed() or wanted
        self.lock = files.load(wanted.own_lock_file, Lock) or self.installed.lock()

    @cached_property
    def theirs(self) -> tuple[Package, ...]:
        """What the student has added, or has put another version of in place of ours."""
        receipt = self.wanted.receipt()
        if not self.wanted.has_been_ready:
            return ()
        ours = {("conda", name) for name in (receipt.conda if receipt else ())}
        ours |= {
            ("wheel", name) for one in (self.installed, self.wanted) for name in _held_packages(one)
        }
        locked = self.lock.artifacts if self.lock else ()
        ours |= {("conda", file.package) for file in locked if file.kind == "conda"}
        if receipt and not self.lock:
            ours |= {("wheel", name) for name in receipt.wheels}
        # Extras that a pack does not supply.
        extras = self.installed.asked.packages if self.installed.asked else ()
        orphans = set(map(package_name, extras)) - set(map(package_name, self.wanted.recipe.wheels))
        ours -= {("wheel", name) for name in orphans}
        as_locked = {identity(file) for file in locked if file.package not in orphans}

        # A project's parts, and any that it is about to bring.
        project, parts = self.wanted.recipe.project, part_records.packages(self.wanted)
        parts.update(part.name for part in (project.parts if project else ()))

        def is_theirs(package: Package) -> bool:
            if package.kind == "wheel" and package.name in parts:
                return False
            if package.kind == "wheel" and needs.origin(self.contents, package):
                return identity(package) in as_locked or ("wheel", package.name) not in ours
            was_theirs = package.kind == "wheel" and receipt and package.name in receipt.theirs
            is_new = bool(was_theirs) or identity(package) not in as_locked
            return is_new and (package.kind, package.name) not in ours

        return tuple(filter(is_theirs, self.contents.packages))

    def is_portable(self, package: Package) -> bool:
        old, new = self.installed.recipe.python, self.wanted.recipe.python
        return needs.is_portable(self.contents, package, old or new, new)

    def carry(self, lock: Lock, settled: Iterable[Package], fetched: Iterable[Artifact]) -> Carry:
        """The `settled` packages stay. So do the student's others and their needs, if portable."""
        carry = Carry(lock.recipe, self.theirs, artifacts=tuple(fetched))
        coming = {(file.kind, file.package) for file in carry.wanted(lock)}
        present = {(package.kind, package.name): package for package in self.contents.packages}
        staying = list(settled)
        waiting = [(package.kind, package.name) for package in self.theirs]
        for package in staying:
            waiting += self._needed_by(package)
        while waiting:
            key = waiting.pop(0)
            other = None if key in coming else present.get(key)
            if other and other not in staying and self.is_portable(other):
                staying.append(other)
                waiting += self._needed_by(other)
        return replace(carry, staying=tuple(staying))

    def planned(self) -> Carry | None:
        """What the resolver settled, unless the student has changed their packages since."""
        carry = files.load(plan_file(self.wanted), Carry)
        is_current = carry and (carry.recipe, carry.theirs) == (self.wanted.recipe, self.theirs)
        return carry if is_current else None

    def carry_for(self, lock: Lock) -> Carry:
        """The resolver's plan, or one for a change that had no resolver, as from a pack.

        Then a new lock replaces the student's versions of its packages, but a repair keeps them.
        """
        is_repair = self.lock is None or self.lock.recipe == lock.recipe
        settled = [package for package in self.theirs if is_repair and self.is_portable(package)]
        if self.wanted.stamp("wheel") == "":  # after damage or a kill: ours replace a broken one
            locked = {file.package for file in lock.of_kind("wheel")}
            is_sound = partial(audit.is_sound, self.contents)
            settled = [one for one in settled if one.name not in locked or is_sound(one)]
        return self.planned() or self.carry(lock, settled, ())

    def _needed_by(self, package: Package) -> list[tuple[Kind, str]]:
        names = needs.names_needed(self.contents, package, self.wanted.recipe.python)
        return [(package.kind, name) for name in names]


def plan_file(environment: Environment) -> Path:
    return environment.home.snapshots / environment.name / "carry.json"


def site_of(environment: Environment) -> str:
    return environment.site_packages.relative_to(environment.prefix).as_posix() + "/"


def transplant(package: Package, source: Contents, target: Contents, site: str) -> None:
    """Gives the target that package's files, in place of any other version's."""
    for other in target.distributions if package.kind == "wheel" else target.conda:
        if other.name == package.name:
            target.delete(target.files_of(other))
    # The record goes last, because it makes the package count as installed.
    records = (package.record, posixpath.join(package.record, "RECORD"))
    for path in sorted(source.files_of(package), key=lambda path: path in records):
        old, new = Path(source.at(path)), Path(target.at(SITE_PACKAGES.sub(site, path, count=1)))
        if "__pycache__" in path or not (old.is_symlink() or old.is_file()):
            continue
        files.link_or_copy(old, new)
        if path.startswith("bin/") and not package.record.startswith((site, "conda-meta")):
            _drop_python_version(new)


def follow_python(environment: Environment) -> None:
    """Takes the student's own modules along, to the site-packages of today's Python."""
    contents, site = Contents(environment.prefix), site_of(environment)
    for old in contents.sites:
        if f"{old}/" == site:
            continue
        paths = files.walk(contents.root / old, f"{old}/")
        done = [path for path in paths if contents.owns(path)]
        for path in set(paths).difference(done):
            new = Path(contents.at(site + path.removeprefix(f"{old}/")))
            if not new.exists():
                new.parent.mkdir(parents=True, exist_ok=True)
                patiently(Path(contents.at(path)).rename, new)
                done.append(path)
        contents.delete(done)


def _held_packages(environment: Environment) -> set[str]:
    """The packages whose versions are not the student's to change."""
    names = set(map(package_name, filter(pinned_version, environment.recipe.wheels)))
    names.update(environment.recipe.provided)
    for member in environment.members:
        names.update([member.framework, *map(package_name, member.build.companions)])
    return names


def _drop_python_version(script: Path) -> None:
    """Its first lines may start bin/python3.12, which is gone."""
    if not script.is_symlink() and (text := script.read_bytes()).startswith(b"#!"):
        head = re.sub(rb"/bin/python3\.\d+", b"/bin/python", text[:1024], count=1)
        files.rewrite(script, head + text[1024:])
