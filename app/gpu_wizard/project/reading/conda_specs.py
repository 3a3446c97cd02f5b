"""One of conda's packages, such as "pytorch::pytorch=1.11=py38_0", as PyPI knows it."""

import re
from functools import cache

from packaging.utils import canonicalize_name

from gpu_wizard.base import _, bundled_toml
from gpu_wizard.project.facts import Line, Need
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.values import parse_requirement

_SPEC = re.compile(r"(?:\S+::)?(\w[\w.+-]*)(?:\[([^]]*)\])? ?(.*)", re.ASCII)
_VERSION_AND_BUILD = re.compile(
    r"((?:[<>=!~]* ?[\w.*+!]+ ?[,|] ?)*[<>=!~]* ?[\w.*+!]+)(?:[= ](\S+))?"
)
_PYTHON_BUILD = re.compile(r"^py|py(?:[23]|h|_)")


def pypi_names(section: str) -> dict[str, str]:
    names: dict[str, str] = bundled_toml("projects", "conda.toml")[section]
    return names


@cache
def _group(name: str) -> tuple[frozenset[str], tuple[str, ...]]:
    words = bundled_toml("projects", "conda.toml")[name].split()
    return frozenset(words), tuple(word[:-1] for word in words if word.endswith("*"))


def is_among(name: str, group: str) -> bool:
    """Whether a list in conda.toml has this canonical name."""
    names, starts = _group(group)
    return name in names or name.startswith(starts)


def add_conda_spec(
    into: Listing, text: str, line: Line, is_export: bool = False, is_for_pip: bool = False
) -> None:
    """An export lists all that was installed, so nobody asked for the programs in it."""
    spec = _SPEC.fullmatch(text.strip()) if len(text) <= limits.LINE_LENGTH else None
    rest = _VERSION_AND_BUILD.fullmatch(spec[3]) if spec else None
    if not spec or (spec[3] and not rest):
        into.leave_out(line)
        return
    name = canonicalize_name(spec[1])
    version, build = rest.groups("") if rest else ("", "")
    if bracketed := re.search(r"version=['\"]?([^'\"]+)", spec[2] or ""):
        version = bracketed[1]
    is_exact = bool(build) and "*" not in build
    is_for_pip = build == "pypi_0" or (is_for_pip and not build)
    renamed = pypi_names("slips" if is_for_pip else "renamed").get(name)
    if name == "python":
        into.take_python(version)
    elif is_among(name, "conda_only"):
        return
    elif renamed or is_for_pip or is_among(name, "same"):
        _add(into, renamed or name, version, is_exact, line, from_conda=False)
    elif is_among(name, "programs"):
        if not (is_export or is_exact):
            reason = _(
                "It is a program, not a Python package. If you need it, get it from its website, "
                "or with your system’s package manager, such as apt, winget or Homebrew."
            )
            into.leave_out(line, reason)
    elif not is_among(name, "system") and (not is_exact or _PYTHON_BUILD.search(build)):
        _add(into, name, version, is_exact, line, from_conda=True)


def _add(
    into: Listing, name: str, version: str, is_exact: bool, line: Line, from_conda: bool
) -> None:
    version = "" if is_among(name, "other_versions") else version.replace(" ", "")
    choice = version.split("|")[-1]  # pip has no "or", and the last is usually the newest
    parts = [_limit(name, part, is_exact) for part in choice.split(",")]
    # Some versions are conda's alone, such as 2020a. The package is still wanted.
    parsed = parse_requirement(name + ",".join(filter(None, parts))) or parse_requirement(name)
    if parsed:
        into.needs.append(Need(parsed, line, from_conda))
    else:
        into.leave_out(line)


def _limit(name: str, written: str, is_exact: bool) -> str:
    version = written.lstrip("<>=!~")
    operator, number = written.removesuffix(version), version.rstrip(".*")
    if not number:
        return ""
    if operator not in ("", "=", "=="):
        return operator + (version if operator == "!=" else number)
    is_whole = is_exact or operator == "==" or number.count(".") >= 2
    is_series = "*" in version or not is_whole or is_among(name, "longer_versions")
    return f"=={number}.*" if is_series and re.fullmatch(r"[0-9.]+", number) else f"=={number}"
