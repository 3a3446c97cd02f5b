"""A course's packages: taking them from its lists, and keeping them away from the GPU build."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpu_wizard.base import BadInput, _, numbers
from gpu_wizard.base.requirements import as_constraint, with_newer
from gpu_wizard.base.text import MistakeInFile
from gpu_wizard.catalog import Catalog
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
    asked.update(filter(None, (_framework_of(line, catalog) for line in listed.packages)))
    limits = [line for line in listed.constraints if _framework_of(line, catalog) in asked]
    words = [*map(str, spec.requests)]
    words += frameworks_among([*listed.packages, *limits], spec.requests, catalog)
    packages = with_newer(spec.packages, extras_among(listed.packages, catalog))
    pins = (*spec.pins, *map(as_constraint, extras_among(listed.constraints, catalog)))
    requests = parse_spec(words, catalog).requests if words else ()
    return replace(spec, requests=requests, packages=packages, pins=pins)


def with_extras(spec: Spec, words: Iterable[str], catalog: Catalog) -> Spec:
    """Packages that the user has typed, so none is left out without a word."""
    lines = [requirement(unicodedata.normalize("NFKC", word).strip()) for word in words]
    for line in lines:
        if not extras_among([line], catalog):
            message = _(
                "“{name}” is part of a framework, so the wizard chooses its version for you."
            )
            remedy = _("Enter the framework itself instead, such as torch==2.1.")
            raise BadInput(message.format(name=line.name), remedy)
    if not any(catalog.frameworks[request.framework].importable for request in spec.requests):
        raise BadInput(_("Extra packages can only be added together with a Python framework."))
    return replace(spec, packages=with_newer(spec.packages, list(map(str, lines))))


def extras_among(requirements: Iterable[Requirement], catalog: Catalog) -> tuple[str, ...]:
    """All but the frameworks and the parts of their builds, which are the wizard's to choose."""
    others = (line for line in requirements if not _framework_of(line, catalog))
    extras = (str(line) for line in others if not catalog.is_part(canonicalize_name(line.name)))
    return tuple(dict.fromkeys(extras))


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
    return name if name in catalog.frameworks and catalog.frameworks[name].importable else None


def _words(framework: str, lines: list[Requirement], catalog: Catalog) -> list[str]:
    limits = [limit for line in lines for limit in line.specifier]
    if exact := [limit.version for limit in limits if limit.operator in ("==", "===")]:
        # conda's builds call themselves 2.1.0.post100, or 2.1.0a0+git7bcf7da.
        return [f"{framework}=={'.'.join(map(str, numbers(version)))}" for version in exact]
    known = sorted({build.version for build in catalog.builds(framework)}, key=numbers)
    allowed = [version for version in known if all(limit.contains(version) for limit in limits)]
    if not allowed:
        message = _("No known version matches “{text}”.").format(text=", ".join(map(str, lines)))
        raise BadInput(message, _("Enter a name, or a name with a version, such as torch==2.1."))
    # A range that reaches the newest release leaves each card free to take an older one.
    return [framework if allowed[-1] == known[-1] else f"{framework}=={allowed[-1]}"]
