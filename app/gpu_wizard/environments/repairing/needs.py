"""What the packages in a Python need of each other: what they declare, and what our tables add.

changing/needs.py reads only the declarations, from a folder that may have no Python to start.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gpu_wizard.catalog import known_packages
from gpu_wizard.model.python import Python


@dataclass(frozen=True)
class Need:
    owner: str  # a package, or "python"
    requirement: Requirement
    known_for: SpecifierSet | None = None  # the owner's releases that need it without saying so

    def is_met(self, python: Python) -> bool:
        found = version_of(self.requirement.name, python)
        return bool(found) and self.requirement.specifier.contains(found, prereleases=True)


def version_of(name: str, python: Python) -> str:
    """Also under another name, as tensorflow-cpu serves for tensorflow. Empty if it is absent."""
    if name == "python":
        return python.version.removesuffix("+")  # "3.11.2+" was built between two releases
    names = (name, *known_packages.equivalents(name))
    return next((python.versions[one] for one in names if one in python.versions), "")


def needs_of(owner: str, python: Python) -> Iterator[Need]:
    for requirement in python.requirements(owner):
        yield Need(owner, requirement)
    version = Version(Version(version_of(owner, python)).public)
    for pair in known_packages.pairs(known_packages.true_name(owner), version):
        for requirement in pair.needs:
            if version_of(requirement.name, python):
                yield Need(owner, requirement, pair.when.specifier)


def closure(names: Iterable[str], python: Python) -> set[str]:
    """These packages, and all that they need."""
    found, waiting = set[str](), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += (one.name for one in python.requirements(name))
    return found
