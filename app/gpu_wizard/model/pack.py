"""Offline packs: a folder of locked files, made on any machine for any others."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpu_wizard.base import files
from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import at_least
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.choose import Choice, Request, Wish
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.recipe import Recipe


@dataclass(frozen=True)
class Entry:
    framework: str
    build: Build
    lock: Lock

    def __post_init__(self) -> None:
        known = self.framework in FRAMEWORKS and self.build.is_whole(self.framework)
        if not known or not re.fullmatch(r"3\.[0-9]{1,2}", self.lock.recipe.python):
            raise ValueError("not a build that can be packed")

    def __str__(self) -> str:
        build = self.build
        return f"{self.framework} {build.version}+{build.variant} ({self.lock.recipe.platform})"

    def has_extras(self, wish: Wish) -> bool:
        held = (*self.lock.recipe.wheels, *self.lock.recipe.conda)
        wanted = (*wish.packages, *["ipykernel"] * wish.jupyter)
        return not FRAMEWORKS[self.framework].importable or set(wanted) <= set(held)

    def as_packed(self) -> Build:
        """The build, narrowed to the one platform and Python that its files are for."""
        recipe = self.lock.recipe
        build = replace(self.build, on=(recipe.platform,), python=recipe.python, on_request=False)
        floor = recipe.system_version or "0"
        on_linux = recipe.platform.startswith("linux")
        return replace(build, glibc=floor) if on_linux else replace(build, macos=floor)

    def serves(self, wanted: Recipe) -> bool:
        held = self.lock.recipe
        return (
            (held.platform, held.python) == (wanted.platform, wanted.python)
            and at_least(wanted.system_version, held.system_version)
            and all(
                set(getattr(wanted, x)) <= set(getattr(held, x))
                for x in ("conda", "wheels", "archives", "pins")
            )
        )


@dataclass(frozen=True)
class Contents:
    entries: tuple[Entry, ...] = ()
    packages: tuple[str, ...] = ()  # the extras that it was made with
    jupyter: bool = False

    def __post_init__(self) -> None:
        for package in self.packages:
            Requirement(package)  # or a ValueError, which marks the file as damaged


@dataclass(frozen=True)
class Pack:
    folder: Path

    @property
    def manifest(self) -> Path:
        return self.folder / "pack.json"

    @property
    def cache(self) -> Cache:
        return Cache(self.folder / "files")

    def contents(self) -> Contents:
        contents = files.load(self.manifest, Contents)
        if not contents or not contents.entries:
            message = _("{path} is not a pack, or its pack.json is damaged.").format(
                path=self.folder
            )
            raise BadInput(message, _("Copy the pack again."))
        return contents

    def builds(self) -> dict[str, tuple[Build, ...]]:
        entries = self.contents().entries
        return {
            x.framework: tuple(y.as_packed() for y in entries if y.framework == x.framework)
            for x in entries
        }

    def wish(self, asked: Wish | None = None) -> Wish:
        """Everything in it, unless the user has named less."""
        contents = self.contents()
        held = tuple(map(Request, dict.fromkeys(entry.framework for entry in contents.entries)))
        wish = asked or Wish(())
        return replace(
            wish,
            requests=wish.requests or held,
            packages=wish.packages or contents.packages,
            jupyter=wish.jupyter or contents.jupyter,
        )

    def lock_for(self, framework: str, recipe: Recipe) -> Lock:
        for entry in self.contents().entries:
            if entry.framework == framework and entry.serves(recipe):
                return Lock(recipe, entry.lock.artifacts)
        message = _("This pack’s {name} was made for another card, or with other packages.")
        raise BadInput(message.format(name=framework), self.advice())

    def explained(self, choice: Choice) -> Choice:
        """With only the pack's builds on offer, the rules' own reasons would mislead."""
        message = _("This pack has no {name} that suits this computer.")
        selections = (
            x if x.build else replace(x, reasons=(message.format(name=x.title), self.advice()))
            for x in choice.selections
        )
        return replace(choice, selections=tuple(selections))

    def advice(self) -> str:
        held = ", ".join(dict.fromkeys(map(str, self.contents().entries)))
        return _(
            "The pack holds {builds}. Send your teacher the output of “gpu-wizard detect --json”."
        ).format(builds=held)

    def with_earlier_extras(self, wish: Wish) -> Wish:
        """A pack has one set of extras, which only grows. A package named again is replaced."""
        earlier = self._so_far()
        renamed = set(map(_name, wish.packages))
        kept = tuple(each for each in earlier.packages if _name(each) not in renamed)
        return replace(wish, packages=kept + wish.packages, jupyter=wish.jupyter or earlier.jupyter)

    def add(self, entries: Iterable[Entry], wish: Wish) -> None:
        wish, every = self.with_earlier_extras(wish), (*self._so_far().entries, *entries)
        by_recipe = {(x.framework, x.build, x.lock.recipe): x for x in every}
        files.save(self.manifest, Contents(tuple(by_recipe.values()), wish.packages, wish.jupyter))

    def outdated(self) -> list[str]:
        """The builds that were packed only before the latest extras were added."""
        entries, wish = self._so_far().entries, self.with_earlier_extras(Wish(()))
        current = {str(entry) for entry in entries if entry.has_extras(wish)}
        return sorted(set(map(str, entries)) - current)

    def _so_far(self) -> Contents:
        return files.load(self.manifest, Contents) or Contents()


def _name(package: str) -> str:
    return canonicalize_name(Requirement(package).name)
