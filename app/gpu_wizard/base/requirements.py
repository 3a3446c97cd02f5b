"""Requirement strings, such as "jax[cuda12]==0.4.1"."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from gpu_wizard.base.versions import minor


def package_name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def parsed(line: str) -> Requirement:
    """With its name in the canonical form."""
    requirement = Requirement(line)
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def valid(lines: Iterable[str]) -> Iterator[Requirement]:
    """Parses the lines of a package's metadata, and passes over those that are malformed."""
    for line in lines:
        with suppress(InvalidRequirement):
            yield parsed(line)


def pinned_version(requirement: str) -> str | None:
    """The version after "==", which may end in ".*"."""
    limits = Requirement(requirement).specifier
    return next((limit.version for limit in limits if limit.operator in ("==", "===")), None)


def whole_series(requirement: str) -> str:
    """Any patch of the release that it pins."""
    version = pinned_version(requirement)
    return f"{package_name(requirement)}=={minor(version)}.*" if version else requirement


def as_constraint(requirement: str) -> str:
    """pip takes no extras in a constraints file."""
    parsed = Requirement(requirement)
    parsed.extras = set()
    return str(parsed)


def with_newer(earlier: Iterable[str], newer: Sequence[str]) -> tuple[str, ...]:
    """A package that is named again is replaced."""
    renamed = set(map(package_name, newer))
    kept = (line for line in earlier if line in newer or package_name(line) not in renamed)
    return tuple(dict.fromkeys((*kept, *newer)))


def any_version(requirement: str) -> str:
    parsed = Requirement(requirement)
    parsed.specifier = SpecifierSet()
    return str(parsed)
