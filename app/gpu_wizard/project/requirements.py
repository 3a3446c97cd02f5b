"""A course's packages: reading pip's requirements, and keeping them away from the GPU build."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _
from gpu_wizard.base.text import MistakeInFile, read_user_file
from gpu_wizard.base.versions import numbers
from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.choose import Request

_FRAMEWORK_PACKAGE = re.compile(r"(torch|tensorflow|jax|cupy|taichi)(-(gpu|cpu|cuda\w+))?")
_PART_OF_A_BUILD = re.compile(
    r"torch(vision|audio)|triton|jaxlib|jax-cuda.*|nvidia-(?!ml-py).*|cuda-(toolkit|bindings)"
    r"|tensorflow-(metal|macos|intel)"
)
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
        raise BadInput(
            _("“{text}” is not a package from PyPI.").format(text=text[:_LONGEST]),
            _("Write a name, or a name and a version, such as pandas==2.2."),
        )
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


def extras_among(requirements: Iterable[Requirement]) -> tuple[str, ...]:
    names = {str(each): canonicalize_name(each.name) for each in requirements}
    return tuple(
        text
        for text, name in names.items()
        if not _FRAMEWORK_PACKAGE.fullmatch(name) and not _PART_OF_A_BUILD.fullmatch(name)
    )


def frameworks_among(requirements: Iterable[Requirement], named: Sequence[Request]) -> list[str]:
    """As a wish's words. A line's version counts, unless `named` has one; its build never does."""
    lines: dict[str, list[Requirement]] = {}
    for each in requirements:
        if framework := _FRAMEWORK_PACKAGE.fullmatch(canonicalize_name(each.name)):
            lines.setdefault(framework[1], []).append(each)
    settled = {request.framework for request in named if request.version}
    return [word for name in lines if name not in settled for word in _words(name, lines[name])]


def _words(framework: str, lines: list[Requirement]) -> list[str]:
    limits = [limit for line in lines for limit in line.specifier]
    if exact := [x.version for x in limits if x.operator in ("==", "===")]:
        return [f"{framework}=={version.partition('+')[0]}" for version in exact]
    known = sorted({build.version for build in Catalog().builds(framework)}, key=numbers)
    allowed = [each for each in known if all(x.contains(Version(each)) for x in limits)]
    if not allowed:
        raise BadInput(
            _("No known release fits “{text}”.").format(text=", ".join(map(str, lines))),
            _("Write a name, or a name and a version, such as torch==2.1."),
        )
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
