"""A course's packages: taking them from its lists, and keeping them away from the GPU build."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import Specifier
from packaging.utils import canonicalize_name

from gpu_wizard.base import BadInput, _, numbers
from gpu_wizard.base.requirements import as_constraint, with_newer
from gpu_wizard.base.text import MistakeInFile
from gpu_wizard.catalog import Catalog
from gpu_wizard.catalog.known_packages import true_name
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.facts import Need

_LONGEST_QUOTE = 500


@dataclass
class Listed:
    packages: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)  # they install nothing
    python: str | None = None


def requirement(text: str) -> Requirement:
    # The readers are loaded late, since the quick commands seldom need them.
    from gpu_wizard.project.reading.pip_lines import without_conda_folder
    from gpu_wizard.project.reading.values import requirement_as_written

    if parsed := requirement_as_written(without_conda_folder(text)):
        return parsed
    raise _not_from_pypi(text)


def read_requirements(path: Path, into: Listed) -> None:
    """A list of any form. Every student gets the same, so no line may be left out."""
    from gpu_wizard.project.reading.files import Files
    from gpu_wizard.project.reading.lists import read_list

    files = Files(path.parent, may_leave=True)
    listing, package = read_list(files, path.name)
    refused = [left.line for left in listing.left_out]
    refused += [link.line for link in listing.links] + [local.line for local in listing.folders]
    if refused:
        line = min(refused, key=lambda line: line.number)
        error = listing.failures.get(line) or _not_from_pypi(line.text)
        raise MistakeInFile.at(path.parent / line.file, line.number or 1, error)
    if files.notes:
        raise BadInput(files.notes[0])
    own_name = package.name if package else None
    into.packages += [_spelled(need) for need in listing.needs if need.requirement.name != own_name]
    into.constraints += map(_spelled, listing.constraints)
    into.python = into.python or listing.named_python


def _spelled(need: Need) -> Requirement:
    """As the teacher wrote it, such as "PyYAML": packs and locks are matched by that text."""
    spelled = copy(need.requirement)
    written = re.match(r"[\w.-]+", need.line.text, re.ASCII)
    if written and canonicalize_name(written[0]) == spelled.name:
        spelled.name = written[0]
    return spelled


def _not_from_pypi(text: str) -> BadInput:
    message = _("“{text}” is not a package from PyPI.").format(text=text[:_LONGEST_QUOTE])
    return BadInput(message, _("Enter a name, or a name with a version, such as pandas==2.2."))


def completed(spec: Spec, listed: Listed, catalog: Catalog) -> Spec:
    """With these packages. A framework among them is asked for as a framework."""
    asked = {request.framework for request in spec.requests}
    named = set(filter(None, (_framework_of(line, catalog) for line in listed.packages)))
    asked |= {name for name in named if not catalog.frameworks[name].is_also_a_package}
    asked = asked or named
    wanted = [line for line in listed.packages if _framework_of(line, catalog) in asked]
    limits = [line for line in listed.constraints if _framework_of(line, catalog) in asked]
    words = [*map(str, spec.requests)]
    words += frameworks_among([*wanted, *limits], spec.requests, catalog)
    packages = with_newer(spec.packages, extras_among(listed.packages, catalog, asked))
    pins = (*spec.pins, *map(as_constraint, extras_among(listed.constraints, catalog, asked)))
    requests = parse_spec(words, catalog).requests if words else ()
    names = (canonicalize_name(line.name) for line in listed.packages)
    companions = (*spec.companions, *filter(catalog.is_companion, names))
    return replace(spec, requests=requests, packages=packages, pins=pins, companions=companions)


def with_extras(spec: Spec, words: Iterable[str], catalog: Catalog) -> Spec:
    """Packages that the user has typed, so none is left out without a word."""
    lines = [requirement(unicodedata.normalize("NFKC", word).strip()) for word in words]
    asked = {request.framework for request in spec.requests}
    for line in lines:
        if not extras_among([line], catalog, asked):
            message = _(
                "“{name}” is part of a framework, so the wizard chooses its version for you."
            )
            remedy = _("Enter the framework itself instead, such as torch==2.1.")
            raise BadInput(message.format(name=line.name), remedy)
    if not any(catalog.frameworks[request.framework].importable for request in spec.requests):
        raise BadInput(_("Extra packages can only be added together with a Python framework."))
    # A framework's GPU package works only as the build that suits the card and its neighbours.
    for_gpu = [line for line in lines if _framework_of(line, catalog) not in (None, line.name)]
    if for_gpu and len(spec.names) == 1:
        joining = parse_spec(frameworks_among(for_gpu, (), catalog), catalog).named(spec.names[0])
        spec = replace(spec, requests=(*spec.requests, *joining.requests))
        lines = [line for line in lines if line not in for_gpu]
    return replace(spec, packages=with_newer(spec.packages, list(map(str, lines))))


def extras_among(
    requirements: Iterable[Requirement], catalog: Catalog, asked: Collection[str] = ()
) -> tuple[str, ...]:
    """All but the frameworks and the parts of their builds, which are the wizard's to choose."""

    def is_extra(line: Requirement) -> bool:
        if name := _framework_of(line, catalog):
            return catalog.frameworks[name].is_also_a_package and name not in asked
        return not catalog.is_part(canonicalize_name(line.name))

    return tuple(dict.fromkeys(map(str, filter(is_extra, requirements))))


def frameworks_among(
    requirements: Iterable[Requirement], named: Sequence[Request], catalog: Catalog
) -> Iterator[str]:
    """As a spec's words. A line's version counts, unless `named` has one; its build never does."""
    settled = {request.framework for request in named if request.version}
    lines: dict[str, list[Requirement]] = {}
    for line in requirements:
        if (name := _framework_of(line, catalog)) and name not in settled:
            lines.setdefault(name, []).append(line)
    for name in lines:
        yield from _words(name, lines[name], catalog)


def _framework_of(line: Requirement, catalog: Catalog) -> str | None:
    name = re.sub(r"-(gpu|cpu|cuda[a-z0-9]+)$", "", canonicalize_name(line.name))
    name = name if name in catalog.frameworks else true_name(name)
    return name if name in catalog.frameworks and catalog.frameworks[name].importable else None


def _words(framework: str, lines: list[Requirement], catalog: Catalog) -> list[str]:
    limits = [limit for line in lines for limit in line.specifier]
    if exact := [limit.version for limit in limits if limit.operator in ("==", "===")]:
        # conda's builds call themselves 2.1.0.post100, or 2.1.0a0+git7bcf7da.
        return [f"{framework}=={'.'.join(map(str, numbers(version)))}" for version in exact]
    known = sorted({build.version for build in catalog.builds(framework)}, key=numbers)
    allowed = [version for version in known if all(limit.contains(version) for limit in limits)]
    if not allowed:
        if (floor := lowest_named(limits)) and catalog.lacks(Request(framework, floor)):
            return [f"{framework}=={floor}"]  # which an install looks up
        message = _("No known version matches “{text}”.").format(text=", ".join(map(str, lines)))
        raise BadInput(message, _("Enter a name, or a name with a version, such as torch==2.1."))
    # A range that reaches the newest release leaves each card free to take an older one.
    if allowed[-1] == known[-1]:
        return [framework]
    # A learned release has fewer builds, so it is no release to hold a whole class to.
    listed = [version for version in allowed if catalog.has_listed(framework, version)]
    return [f"{framework}=={(listed or allowed)[-1]}"]


def lowest_named(limits: Iterable[Specifier]) -> str | None:
    """The release or the series that a range starts with, if the range includes it."""
    floors = (numbers(limit.version) for limit in limits if limit.operator in (">=", "~=", "=="))
    floor = max(floors, default=())
    return ".".join(map(str, floor if any(floor[2:]) else floor[:2])) or None
