"""Facts about one of the student's Pythons, gathered without importing any framework."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gpu_wizard.environments import probes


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

    @classmethod
    def at(cls, path: Path) -> "Python":
        answer = probes.describe(path) | {"path": path}
        return msgspec.convert(answer, cls, dec_hook=lambda _kind, value: value)

    @cached_property
    def distributions(self) -> dict[str, metadata.Distribution]:
        """The first of each name on its search path, which is the one that it imports."""
        found: dict[str, metadata.Distribution] = {}
        for each in metadata.distributions(path=list(self.search_path)):
            if "Name" in each.metadata and each.version:
                found.setdefault(canonicalize_name(each.name), each)
        return found

    @cached_property
    def versions(self) -> dict[str, str]:
        """Only well-formed ones, since they may come to stand in a requirements file."""
        pairs = ((name, each.version) for name, each in self.distributions.items())
        return {name: x for name, x in pairs if re.fullmatch(r"[\w-]+ \d[\w.+!]*", f"{name} {x}")}

    def requirement(self, of: str, on: str) -> Requirement | None:
        """What one installed package asks of another."""
        for text in (self.distributions[of].requires or ()) if of in self.distributions else ():
            try:
                requirement = Requirement(text)
            except InvalidRequirement:
                continue
            if canonicalize_name(requirement.name) == on:
                return requirement
        return None
