"""The facts in resources/projects/, each of whose files explains its fields."""

import re
from collections.abc import Iterator, Mapping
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
from gpu_wizard.project.facts import Import, Line, Project
from gpu_wizard.project.planning.target import Target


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


def _table(name: str) -> dict[str, Any]:
    return bundled_toml("projects", f"{name}.toml")


def packages_for(module: str) -> list[str]:
    """The one to add comes first. The others provide the module too."""
    known = _table("imports")
    if module in known["same"]:
        return [canonicalize_name(module)]
    found = known["other"].get(module, [])
    return [found] if isinstance(found, str) else found


@cache
def well_known() -> frozenset[str]:
    known = _table("imports")
    return frozenset(name for it in (*known["same"], *known["other"]) for name in packages_for(it))


def is_needless(name: str) -> bool:
    return any(re.fullmatch(pattern, name) for pattern in _table("packages")["needless"])


def is_for_system(name: str, system: str) -> bool:
    listed = _table("packages")["only_on"].items()
    systems = [one for one, patterns in listed if re.fullmatch("|".join(patterns), name)]
    return not systems or system in systems


def is_plain_source(name: str, version: Version | None, target: Target) -> bool:
    """With no version, only those count that are always plain."""
    listed = filter(target.applies, map(_requirement, _table("packages")["plain_sources"]))
    spans = (one.specifier for one in listed if one.name == name)
    return any(span.contains(version, True) if version else not span for span in spans)


def true_name(name: str) -> str:
    spelled = (one.name for one in _extensions() if re.fullmatch(one.spellings, name))
    return str(_table("packages")["renamed"].get(name) or next(spelled, name))


def implied_framework(name: str) -> str | None:
    implies = _table("packages")["implies"]
    return next((framework for framework in implies if name in implies[framework]), None)


def is_built_upon(framework: str) -> bool:
    return framework in _table("packages")["implies"]


def published_as(url: str) -> str | None:
    """The package on PyPI that is made from this repository."""
    return dict[str, str](_table("packages")["published"]).get(repository_of(url))


def repository_of(url: str) -> str:
    """Such as "owner/name"."""
    return "/".join(urlsplit(url).path.lower().strip("/").split("/")[:2]).removesuffix(".git")


def pythons() -> Mapping[str, date]:
    """With the day of each one's release, oldest first."""
    return dict(_table("packages")["pythons"])


def released(framework: str, version: str) -> date | None:
    known: dict[str, date] = _table("limits")["released"].get(framework, {})
    return known.get(version) or known.get(minor(version))


def wall(framework: str) -> str | None:
    return dict[str, str](_table("limits")["walls"]).get(framework)


def first_for(name: str, system: str) -> Version:
    return Version(_table("limits")["first_for"][system].get(name, "0.dev0"))


def watched() -> set[str]:
    limited = {name for limit in _table("limits")["code"] for name in limit["uses"]}
    return limited | set(_table("imports")["indirect"])


def indirect_imports(project: Project) -> Iterator[Import]:
    """What other packages will import on the project's behalf."""
    loaded = [f"{name}." for imported in project.imports for name in imported.submodules]
    for name, module in _table("imports")["indirect"].items():
        if name in project.uses:
            is_certain = any(one.startswith(f"{name}.") for one in loaded)
            yield Import(module, project.uses[name].file, "always" if is_certain else "sometimes")


def code_limits(uses: Mapping[str, Line]) -> Iterator[tuple[Requirement, Line]]:
    for limit in _table("limits")["code"]:
        if line := next((uses[name] for name in limit["uses"] if name in uses), None):
            yield _requirement(limit["needs"]), line


def pairs(name: str, version: Version) -> list[Pair]:
    return [pair for pair in _pairs().get(name, ()) if pair.when.specifier.contains(version, True)]


def extension(name: str, version: Version | None = None) -> Extension | None:
    for one in _extensions():
        if one.name == name and (not version or SpecifierSet(one.versions).contains(version, True)):
            return one
    return None


def extension_at(url: str) -> Extension | None:
    repository = repository_of(url)
    known = (one for one in _extensions() if one.repository)
    return next((one for one in known if repository_of(one.repository) == repository), None)


def series_for(name: str, framework_version: str) -> str | None:
    """Of a package that follows the framework's releases."""
    return dict[str, str](_table("extensions").get(name, {})).get(minor(framework_version))


_requirement = cache(Requirement)


@cache
def _pairs() -> dict[str, list[Pair]]:
    found: dict[str, list[Pair]] = {}
    for row in _table("limits")["pair"]:
        needs = tuple(map(_requirement, row["needs"]))
        pair = Pair(_requirement(row["when"]), needs, tuple(row.get("adds", ())))
        found.setdefault(pair.when.name, []).append(pair)
    return found


@cache
def _extensions() -> tuple[Extension, ...]:
    return msgspec.convert(_table("extensions")["extension"], tuple[Extension, ...])
