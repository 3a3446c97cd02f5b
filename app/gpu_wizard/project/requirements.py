"""A course's packages: reading pip's requirements, and keeping them away from the GPU build."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpu_wizard.base import BadInput, _, numbers
from gpu_wizard.base.requirements import as_constraint, with_newer
from gpu_wizard.base.text import MistakeInFile, read_user_file
from gpu_wizard.catalog import Catalog
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.model.spec import Request, Spec

_INCLUDE = re.compile(r"(-[rc]|--(?:requirement|constraint)\b)[ =]*(.+)")
# The wizard picks the source that suits the card, and whether to take a wheel.
_IGNORED_OPTION = re.compile(
    r"-[if]|--((extra-)?index-url|find-links|trusted-host|(no|only|prefer)-binary|require-hashes"
    r"|pre|no-index|use-feature)\b"
)
# For a conda package, "pip freeze" prints the folder that it was built in, on its maker's machine.
_BUILT_BY_CONDA = re.compile(
    r" ?@ ?file:\S*(_\d{10,}|/(build_artifacts|conda-bld|croot)/\S+)/work\S*"
)
_LONGEST, _DEEPEST = 500, 50


@dataclass
class Listed:
    packages: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)  # they install nothing
    files: set[tuple[Path, bool]] = field(default_factory=set)  # each is read once in each role


def requirement(text: str) -> Requirement:
    try:  # A marker's backslash escapes would be expanded, even to a line break.
        is_plain = len(text) <= _LONGEST and "\\" not in text
        parsed = Requirement(_BUILT_BY_CONDA.sub("", text)) if is_plain else None
    except (ValueError, RecursionError):
        parsed = None
    if parsed is None or parsed.url or parsed.name.lower().endswith((".whl", ".tar.gz", ".txt")):
        message = _("“{text}” is not a package from PyPI.").format(text=text[:_LONGEST])
        raise BadInput(message, _("Enter a name, or a name with a version, such as pandas==2.2."))
    return parsed


def read_requirements(path: Path, into: Listed, constrains: bool = False, depth: int = 0) -> None:
    """With the files that it includes."""
    if depth > _DEEPEST:
        message = _("These files include each other more than {limit} levels deep.")
        raise BadInput(message.format(limit=_DEEPEST))
    text = read_user_file(path)
    if (path.resolve(), constrains) in into.files:
        return
    into.files.add((path.resolve(), constrains))
    for number, line in _statements(text):
        try:
            if included := _INCLUDE.match(line):
                name = included[2].strip("\"'").replace("\\", "/")
                as_constraints = included[1] in ("-c", "--constraint")
                read_requirements(path.parent / name, into, as_constraints, depth + 1)
            elif not _IGNORED_OPTION.match(line):
                (into.constraints if constrains else into.packages).append(requirement(line))
        except BadInput as error:
            raise MistakeInFile.at(path, number, error) from None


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


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Continued lines are joined, under the number of the first. Comments and hashes go."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        parts.append(re.sub(r"(^|\s)#.*", "", line).rstrip())
        if not parts[-1].endswith("\\"):
            joined = " ".join("".join(part.removesuffix("\\") for part in parts).split())
            if statement := re.sub(r"(^| )--hash[ =]\S+", "", joined):
                yield number + 1 - len(parts), statement
            parts = []
