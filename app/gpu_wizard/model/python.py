"""Facts about one of the student's Pythons, gathered without importing any framework."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name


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
        """The first of each name on its search path, which is the one that it imports."""
        found: dict[str, metadata.Distribution] = {}
        for package in metadata.distributions(path=list(self.search_path)):
            if "Name" in package.metadata and package.version:
                found.setdefault(canonicalize_name(package.name), package)
        return found

    @cached_property
    def versions(self) -> dict[str, str]:
        """Only well-formed ones, since they may come to stand in a requirements file."""
        return {
            name: package.version
            for name, package in self.distributions.items()
            if re.fullmatch(r"[\w-]+ \d[\w.+!]*", f"{name} {package.version}")
        }

    def requirement(self, of: str, on: str) -> Requirement | None:
        """What one installed package asks of another."""
        if of not in self.distributions:
            return None
        for text in self.distributions[of].requires or ():
            try:
                requirement = Requirement(text)
            except InvalidRequirement:
                continue
            if canonicalize_name(requirement.name) == on:
                return requirement
        return None
