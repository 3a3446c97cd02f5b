"""Facts about one of the student's Pythons, gathered without importing any framework."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from gpu_wizard.base import minor
from gpu_wizard.base.requirements import valid


@dataclass(frozen=True)
class Python:
    path: Path
    version: str
    bits: int
    prefix: str
    site_packages: str
    search_path: tuple[str, ...]
    frameworks: tuple[str, ...]
    variables: tuple[str, ...]  # the names of those that it sees

    @cached_property
    def distributions(self) -> dict[str, metadata.Distribution]:
        return distributions_in(self.search_path)

    @cached_property
    def versions(self) -> dict[str, str]:
        return versions_of(self.distributions)

    def requirement(self, of: str, on: str) -> Requirement | None:
        """What one installed package asks of another, also through an extra."""
        return next((one for one in self._declared.get(of, ()) if one.name == on), None)

    def requirements(self, of: str, extra: str = "") -> list[Requirement]:
        """Those that hold in this Python."""
        facts = {"python_version": minor(self.version), "python_full_version": self.version}
        found = []
        for requirement in self._declared.get(of, ()):
            with suppress(ValueError):
                if not requirement.marker or requirement.marker.evaluate(facts | {"extra": extra}):
                    found.append(requirement)
        return found

    def is_from_conda(self, name: str) -> bool:
        return self._note(name, "INSTALLER") == "conda"

    def is_from_an_index(self, name: str) -> bool:
        """Otherwise a namesake there may be somebody else's. conda notes where it was built."""
        origin, package = self._note(name, "direct_url.json"), self.distributions.get(name)
        if package and not str(package.locate_file("")).lower().endswith("-packages"):
            return False  # the student's own folder, as after "setup.py develop"
        return not origin or self.is_from_conda(name) or "/cache/files/" in origin  # a script's

    def _note(self, name: str, file: str) -> str:
        package = self.distributions.get(name)
        return ((package and package.read_text(file)) or "").strip()

    @cached_property
    def _declared(self) -> dict[str, list[Requirement]]:
        packages = self.distributions.items()
        return {name: list(valid(package.requires or ())) for name, package in packages}


def distributions_in(folders: Iterable[str]) -> dict[str, metadata.Distribution]:
    """The first of each name, which is the one that Python imports."""
    found: dict[str, metadata.Distribution] = {}
    metadata.MetadataPathFinder().invalidate_caches()  # it goes by the folder's date
    for package in metadata.distributions(path=list(folders)):
        with suppress(OSError, ValueError, TypeError):  # a damaged one
            if "Name" in package.metadata and package.version:
                found.setdefault(canonicalize_name(package.name), package)
    return found


def versions_of(distributions: dict[str, metadata.Distribution]) -> dict[str, str]:
    """Only well-formed ones, since they may come to stand in a requirements file."""
    found = {}
    for name, package in distributions.items():
        with suppress(InvalidVersion):
            if re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
                found[name] = str(Version(package.version))
    return found


def namesakes(name: str, folder: str) -> list[metadata.Distribution]:
    """More than one where a package has been copied over another version of itself."""
    metadata.MetadataPathFinder().invalidate_caches()
    return list(metadata.distributions(name=name, path=[folder]))


def listed_files(package: metadata.Distribution, skip_empty: bool = False) -> list[str]:
    """From its site-packages, whether or not they still exist."""
    with suppress(ValueError, csv.Error):
        rows = csv.reader((package.read_text("RECORD") or "").splitlines())
        kept = (row for row in rows if row and row[0] and not (skip_empty and row[2:] == ["0"]))
        return [row[0].replace("\\", "/") for row in kept]
    return []
