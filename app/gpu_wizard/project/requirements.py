"""A course's packages: reading pip's requirements, and keeping them away from the GPU build."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpu_wizard.base import BadInput, _, numbers
from gpu_wizard.base.text import MistakeInFile, read_user_file
from gpu_wizard.catalog import Catalog, Framework, Vendor
from gpu_wizard.model.spec import Request

_INCLUDE = re.compile(r"(?:-r|--requirement\b)[ =]*(.+)")
# The wizard picks the source that suits the card, and takes only wheels.
_IGNORED_OPTION = re.compile(
    r"-[if]|--((extra-)?index-url|find-links|trusted-host|(only|prefer)-binary|require-hashes)\b"
)
_LONGEST = 500


def requirement(text: str) -> Requirement:
    try:  # A marker's backslash escapes would be expanded, even to a line break.
        parsed = Requirement(text) if len(text) <= _LONGEST and "\\" not in text else None
    except (ValueError, RecursionError):
        parsed = None
    if parsed is None or parsed.url or parsed.name.lower().endswith((".whl", ".tar.gz", ".txt")):
        message = _("“{text}” is not a package from PyPI.").format(text=text[:_LONGEST])
        raise BadInput(message, _("Write a name, or a name and a version, such as pandas==2.2."))
    return parsed


def read_requirements(path: Path, seen: list[Path] | None = None) -> Iterator[Requirement]:
    """With its includes, each file once."""
    text, seen = read_user_file(path), seen or []
    if any(map(path.samefile, seen)):
        return
    seen.append(path)
    for number, line in _statements(text):
        try:
            if included := _INCLUDE.match(line):
                name = included[1].strip("\"'").replace("\\", "/")
                yield from read_requirements(path.parent / name, seen)
            elif not _IGNORED_OPTION.match(line):
                yield requirement(line)
        except BadInput as error:
            raise MistakeInFile.at(path, number, error) from None


def extras_among(requirements: Iterable[Requirement], catalog: Catalog) -> tuple[str, ...]:
    """All but the frameworks and the parts of their builds, which are the wizard's to choose."""
    owners: list[Framework | Vendor] = [*catalog.frameworks.values(), *catalog.vendors]
    parts = re.compile("|".join(owner.parts for owner in owners))
    others = (line for line in requirements if not _framework_of(line, catalog))
    extras = (str(line) for line in others if not parts.fullmatch(canonicalize_name(line.name)))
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
        return [f"{framework}=={version.partition('+')[0]}" for version in exact]
    known = sorted({build.version for build in catalog.builds(framework)}, key=numbers)
    allowed = [version for version in known if all(limit.contains(version) for limit in limits)]
    if not allowed:
        message = _("No known release fits “{text}”.").format(text=", ".join(map(str, lines)))
        raise BadInput(message, _("Write a name, or a name and a version, such as torch==2.1."))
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
