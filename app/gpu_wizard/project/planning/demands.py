"""What is asked of one package, by whom, and how firmly."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from gpu_wizard.catalog import known_packages
from gpu_wizard.project.facts import Line

ANY = SpecifierSet()


class Kind(IntEnum):
    """The firmest first."""

    FIXED = 0  # the framework's build, and what the user typed
    PACKAGE = 1  # in another package's metadata
    KNOWN = 2  # a break that the metadata does not declare
    CODE = 3  # the project's code uses a name that later releases lack
    LINE = 4  # in the project's lists


class Slack(IntEnum):
    """How far the project's own wishes may give way."""

    NONE = 0
    SAME_MAJOR = 1
    ANY_VERSION = 2
    DESPITE_CODE = 3


@dataclass(frozen=True)
class Demand:
    name: str
    kind: Kind
    specifier: SpecifierSet = ANY
    extras: frozenset[str] = frozenset()
    by: str = ""  # the package that makes it
    line: Line | None = None
    installs: bool = True  # or it only limits the package, should that be installed

    @classmethod
    def of(
        cls,
        requirement: Requirement,
        kind: Kind,
        *,
        by: str = "",
        line: Line | None = None,
        installs: bool = True,
    ) -> "Demand":
        extras = frozenset(map(canonicalize_name, requirement.extras))
        name = canonicalize_name(requirement.name)
        return cls(name, kind, requirement.specifier, extras, by, line, installs)

    def __str__(self) -> str:
        return f"{self.name}{self.specifier}"

    @property
    def is_hard(self) -> bool:
        return self.kind < Kind.CODE

    @cached_property
    def pin(self) -> Version | None:
        """The one release, or the start of the one series, that it names."""
        for limit in self.specifier:
            if limit.operator in ("==", "===", "~="):
                with suppress(InvalidVersion):
                    return Version(limit.version.removesuffix(".*"))
        return None

    @property
    def is_exact(self) -> bool:
        return any(limit.operator == "==" and "*" not in limit.version for limit in self.specifier)

    def allows(self, version: Version | str) -> bool:
        return self.specifier.contains(version, prereleases=True)

    def fallbacks(self, slack: Slack) -> Iterator[SpecifierSet]:
        """What to hold a soft demand to, best first."""
        if self.kind == Kind.CODE:
            if slack < Slack.DESPITE_CODE:
                yield self.specifier
            return
        if slack == Slack.NONE:
            yield self.specifier
        if self.pin and slack <= Slack.SAME_MAJOR:
            yield SpecifierSet(f"=={self.pin.major}.*")


def known_demands(name: str, version: Version) -> Iterator[Demand]:
    for pair in known_packages.pairs(name, version):
        yield from (Demand.of(need, Kind.KNOWN, by=name, installs=False) for need in pair.needs)
        yield from (Demand(added, Kind.KNOWN, by=name) for added in pair.adds)


@cache
def parse(text: str) -> Requirement | None:
    """A line of old metadata may be no longer valid, as ">=1.8.*" is. uv mends these too."""
    mended = re.sub(r"([<>]=?\s*[\d.]+)\.\*", r"\1", text)
    mended = re.sub(r"(?<=\d)(?=[<>!]=?\d)", ",", mended)
    for attempt in (text, mended, re.sub(r"\s*[(<>=!~][^;]*", "", text, count=1)):
        with suppress(InvalidRequirement):
            return Requirement(attempt)
    return None


def parse_all(lines: Iterable[str], extras: frozenset[str] = frozenset()) -> Iterator[Requirement]:
    """Without the work of parsing those for other extras."""
    for line in lines:
        named = re.findall(r"""extra *== *["']([^"']*)""", line)
        is_for_others = named and extras.isdisjoint(map(canonicalize_name, named))
        if not is_for_others and (requirement := parse(line)):
            yield requirement


def without_build(specifier: SpecifierSet) -> SpecifierSet:
    """Less any "+cu121", which is ours to choose."""
    return SpecifierSet(re.sub(r"\+[^,]*", "", str(specifier)))
