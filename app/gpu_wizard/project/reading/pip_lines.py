"""One requirement as pip takes it, or as people mistype it."""

import re
import unicodedata
from urllib.parse import unquote

from packaging.requirements import Requirement

from gpu_wizard.base import _
from gpu_wizard.project.facts import Line, Need
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.addresses import add_address, looks_like_address
from gpu_wizard.project.reading.conda_specs import add_conda_spec, is_among, pypi_names
from gpu_wizard.project.reading.files import Files
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.values import parse_requirement

# For a conda package, "pip freeze" prints the folder that it was built in, on its maker's machine.
_BUILT_BY_CONDA = re.compile(
    r" ?@ ?file:\S*(_\d{10,}|/(build_artifacts|conda-bld|croot)/\S+)/work\S*"
)
_CONDA_SPEC = re.compile(r"(\S+::)?[\w.-]+ ?(=[ \w.*+!]+|==?[\w.*+!]+=[\w.*+]+)|\S+::\S+")
# A row of "pip list" may end in a folder, and one of "conda list" in a build and a channel.
_TABLE_ROW = re.compile(
    r"([\w.-]+) v?([0-9]+[.!][\w.+!]+|[0-9]+[a-z]?(?= )|[0-9]{3,})(?: (\S+).*)?"
)
# For a wheel that was downloaded first, it prints the file.
_LOCAL_WHEEL = re.compile(r"([\w.-]+) ?@ ?file:///\S*/[^/\s-]+-([^/\s-]+)-[^/\s]+\.whl(?:#\S*)?")


def without_conda_folder(text: str) -> str:
    return _BUILT_BY_CONDA.sub("", text) if len(text) <= limits.LINE_LENGTH else text


def add_requirement(
    files: Files, into: Listing, text: str, line: Line, editable: bool = False, base: str = ""
) -> None:
    if not into.has_room(line):
        return
    text = without_conda_folder(" ".join(text.split()))
    parsed = None if editable else parse_requirement(text) or parse_requirement(_retyped(text))
    if parsed:
        _add_parsed(into, parsed, line)
    elif len(text) > limits.LINE_LENGTH:
        into.leave_out(line)
    elif re.search(r"\$\{?\w", text):
        into.leave_out(line, _("It depends on a setting from its author’s computer."))
    elif _CONDA_SPEC.fullmatch(text):
        add_conda_spec(into, text, line, is_for_pip="::" not in text)
    elif row := _TABLE_ROW.fullmatch(text):
        _add_row(into, row[1], row[2], row[3] or "", line)
    elif release := _known_release(text):
        _add_parsed(into, release, line)
    elif editable or looks_like_address(text):
        add_address(files, into, text, line, editable, base)
    else:
        into.leave_out(line)


def _add_parsed(into: Listing, parsed: Requirement, line: Line) -> None:
    parsed.name = pypi_names("slips").get(parsed.name, parsed.name)
    if parsed.name == "python":
        into.take_python(parsed.specifier)
    elif not is_among(parsed.name, "conda_only"):
        into.needs.append(Need(parsed, line))


def _known_release(text: str) -> Requirement | None:
    """Of a wheel on its author's computer. An unknown name may be another package's on PyPI."""
    wheel = _LOCAL_WHEEL.fullmatch(text)
    parsed = parse_requirement(f"{wheel[1]}=={unquote(wheel[2])}") if wheel else None
    return parsed if parsed and is_among(parsed.name, "same") else None


def _retyped(text: str) -> str:
    """Without a comment that lacks its space, a list's bullet or comma, or full-width signs."""
    text = unicodedata.normalize("NFKC", text[: limits.LINE_LENGTH + 1]).partition("#")[0]
    text = text.replace("≥", ">=").replace("≤", "<=").replace("=>", ">=")
    text = re.sub(r"^[-*] ", "", text).strip(" ,;")
    if text[:1] in "\"'" and text.endswith(text[:1]):
        text = text[1:-1]
    # pip once took ">=1.7.*" and ">=1.7+cu110".
    return re.sub(r"([<>~]=? ?[0-9.]+)(\.\*|\+\w+)", r"\1", text)


def _add_row(into: Listing, name: str, version: str, more: str, line: Line) -> None:
    if "/" in more or "\\" in more:
        into.leave_out(line, _("It is outside the project, probably on its author’s computer."))
    elif re.fullmatch(r"\w*[0-9_][\w.]*|main|mkl|openblas|gpu|cuda", more, re.ASCII):
        add_conda_spec(into, f"{name}={version}={more}", line)
    elif not more and (parsed := parse_requirement(f"{name}=={version}")):
        _add_parsed(into, parsed, line)
    else:
        into.leave_out(line)
