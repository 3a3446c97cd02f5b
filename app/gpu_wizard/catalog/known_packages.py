"""What is known about Python packages: resources/projects/, whose files explain their fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpu_wizard.base import bundled_toml, minor


@dataclass(frozen=True)
class Pair:
    when: Requirement
    needs: tuple[Requirement, ...]
    adds: tuple[str, ...]


@dataclass(frozen=True)
class Extension:
    name: str
    modules: tuple[str, ...]
    systems: tuple[str, ...]
    versions: str = ""
    lowest_cc: str = "0"
    floors: dict[str, str] = field(default_factory=dict)
    cuda_floors: dict[str, str] = field(default_factory=dict)
    page: str | tuple[str, ...] = ()
    file: tuple[str, ...] = ()
    repository: str = ""
    subdirectory: str = ""
    from_source: bool = False
    variables: dict[str, str] = field(default_factory=dict)
    job_gb: int = 3
    on_pypi: bool = True
    on_windows: str = ""
    spellings: str = ""
    named: str = ""
    named_cuda: tuple[str, ...] = ()

    @property
    def pages(self) -> tuple[str, ...]:
        return (self.page,) if isinstance(self.page, str) else self.page


def table(name: str) -> dict[str, Any]:
    return bundled_toml("projects", f"{name}.toml")


def packages_for(module: str) -> list[str]:
    """The one to add comes first. The others provide the module too."""
    known = table("imports")
    if module in known["same"]:
        return [canonicalize_name(module)]
    found = known["other"].get(module, [])
    return [found] if isinstance(found, str) else found


@cache
def well_known() -> frozenset[str]:
    known = table("imports")
    return frozenset(name for it in (*known["same"], *known["other"]) for name in packages_for(it))


def package_meant(name: str) -> str | None:
    """For a module's name that people take for its package's, as with sklearn."""
    is_a_module = any(canonicalize_name(module) == name for module in table("imports")["other"])
    return true_name(name) if is_a_module and true_name(name) != name else None


def is_needless(name: str) -> bool:
    return any(re.fullmatch(pattern, name) for pattern in table("packages")["needless"])


def is_for_system(name: str, system: str) -> bool:
    listed = table("packages")["only_on"].items()
    systems = [one for one, patterns in listed if re.fullmatch("|".join(patterns), name)]
    return not systems or system in systems


@cache
def true_name(name: str) -> str:
    spelled = (one.name for one in _extensions() if re.fullmatch(one.spellings, name))
    return str(table("packages")["renamed"].get(name) or next(spelled, name))


@cache
def equivalents(name: str) -> tuple[str, ...]:
    """Other packages that provide the same modules."""
    groups = (group for group in table("imports")["other"].values() if isinstance(group, list))
    same = [other for group in groups if name in group for other in group]
    same += [other for other, true in table("packages")["renamed"].items() if true == name]
    return tuple(other for other in dict.fromkeys(same) if other != name)


def implied_framework(name: str) -> str | None:
    implies = table("packages")["implies"]
    return next((framework for framework in implies if name in implies[framework]), None)


def runs_on(name: str) -> str | None:
    """The framework on which a package only runs its models."""
    users = table("packages")["runs_on"]
    return next((framework for framework in users if name in users[framework]), None)


def is_built_upon(framework: str) -> bool:
    return framework in table("packages")["implies"]


def published_as(url: str) -> str | None:
    """The package on PyPI that is made from this repository."""
    published: dict[str, str] = table("packages")["published"]
    return published.get(repository_of(url))


def repository_of(url: str) -> str:
    """Such as "owner/name"."""
    return "/".join(urlsplit(url).path.lower().strip("/").split("/")[:2]).removesuffix(".git")


def pythons() -> Mapping[str, date]:
    """With the day of each one's release, oldest first."""
    return dict(table("packages")["pythons"])


def released(framework: str, version: str) -> date | None:
    known: dict[str, date] = table("limits")["released"].get(framework, {})
    return known.get(version) or known.get(minor(version))


def wall(framework: str) -> str | None:
    """The release that broke most code written for earlier ones."""
    walls: dict[str, str] = table("limits")["walls"]
    return walls.get(framework)


def first_for(name: str, system: str) -> Version:
    return Version(table("limits")["first_for"][system].get(name, "0.dev0"))


def pairs(name: str, version: Version) -> list[Pair]:
    return [pair for pair in _pairs().get(name, ()) if pair.when.specifier.contains(version, True)]


def extension(name: str, version: Version | None = None) -> Extension | None:
    for one in _extensions():
        if one.name == name and (not version or SpecifierSet(one.versions).contains(version, True)):
            return one
    return None


def extension_at(url: str) -> Extension | None:
    repository = repository_of(url)
    known = (extension for extension in _extensions() if extension.repository)
    return next((one for one in known if repository_of(one.repository) == repository), None)


def series_for(name: str, framework_version: str) -> str | None:
    """Of a package that follows the framework's releases."""
    series: dict[str, str] = table("extensions").get(name, {})
    return series.get(minor(framework_version))


_requirement = cache(Requirement)


@cache
def _pairs() -> dict[str, list[Pair]]:
    found: dict[str, list[Pair]] = {}
    for row in table("limits")["pair"]:
        needs = tuple(map(_requirement, row["needs"]))
        pair = Pair(_requirement(row["when"]), needs, tuple(row.get("adds", ())))
        found.setdefault(pair.when.name, []).append(pair)
    return found


@cache
def _extensions() -> tuple[Extension, ...]:
    return msgspec.convert(table("extensions")["extension"], tuple[Extension, ...])
