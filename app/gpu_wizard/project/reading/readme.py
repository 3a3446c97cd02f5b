"""A README or an INSTALL file: its install commands, and the versions that its sentences give."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name

from gpu_wizard.project.facts import Need
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.commands import MIGHT_BE_COMMAND, Shell
from gpu_wizard.project.reading.conda_specs import is_among, pypi_names
from gpu_wizard.project.reading.files import Files
from gpu_wizard.project.reading.listing import Listing, not_understood
from gpu_wizard.project.reading.quoting import line_of
from gpu_wizard.project.reading.values import parse_requirement
from gpu_wizard.project.reading.working_folder import letters, repository_name

README_NAME = re.compile(
    r"(?i)(readme|install(ation)?|get(ting)?[_-]?started|quick[_-]?start|setup(?=\.(md|rst)))"
    r"([._-][\w-]+)?(\.(md|markdown|rst|txt))?"
)
_ABOUT_INSTALLING = re.compile(
    r"(?i)install|set ?up|require|environment|depend|prerequisite|started|安装|环境|依赖"
)
_GOES_ON = re.compile(rf"{_ABOUT_INSTALLING.pattern}|^\W*(?:step|\d)")
_OPTIONAL = re.compile(
    r"(?i)optional|\bif you (?:want|would|wish|plan|need|encounter)|\b(?:developers?|development"
    r"|contribut\w+|docker|rocm|amd|npu|ascend|tpu|xpu|jetson|troubleshoot\w*|faq)\b|可选"
)
_OTHER_COMPUTER = re.compile(r"(?i)\b(?:cpu|mac(?: ?os)?|osx|apple|mps)\b")
_USUAL_COMPUTER = re.compile(r"(?i)gpu|cuda|nvidia|linux|ubuntu|windows")
_CODE_SPAN = re.compile(r"`+([^`]+)`+|<code>([^<]+)</code>")
_VERSION = re.compile(
    r"(?<![\w./=-])([A-Za-z][\w-]{1,40}+)[\]*`]{0,3}(?:\([^()\s]{0,200}\))?(?: version)?:? ?\(?"
    r"(==|>=|≥|=| |(?<=[a-z]) ?v) ?v?([0-9]{1,4}(?:\.[0-9]{1,4}){1,3})"
    r"(\+(?!\w)|`? (?:or|and) (?:later|newer|higher|above))?"
)
_PYTHON = re.compile(
    r"(?i)(?<![\w/-])python[ *`:=(v]{0,5}([23]\.[0-9]{1,2})(?![0-9])"
    r"(?>\.[0-9x]+)?+(?!\+|[`*]* (or|and) [a-z])"
)
_BUILD_TOOLS = ("pip", "wheel", "uv", "poetry", "pipenv", "virtualenv", "openmim", "pre-commit")


@dataclass(frozen=True)
class _Row:
    number: int
    text: str
    heading: int = 0  # its level, if it is one
    is_code: bool = False


def read_readme(files: Files, name: str, home: str, own_names: Collection[str]) -> Listing:
    """Its first instructions are what it asks for. Later and optional ones only give hints."""
    first, later = Listing(name), Listing(name)
    shell = Shell(files, home, own_names)
    if name.lower().endswith(".sh"):
        shell.run_script(first, name)
        return tidied(first, own_names)
    headings: list[_Row] = []
    section: _Row | None = None  # the heading of the first instructions
    remark = ""  # the last sentence or comment
    is_over = False
    for row in _rows(files.text(name)):
        if row.heading:
            headings = [*(above for above in headings if above.heading < row.heading), row]
            if section and row.heading <= section.heading and not _GOES_ON.search(row.text):
                is_over = True
            remark = ""
            shell.place.go_home()
            continue
        is_remark = not row.is_code or row.text.startswith("#")
        might_be_command = MIGHT_BE_COMMAND.search(row.text)
        if is_remark:
            remark = row.text
        if is_remark or not might_be_command:
            _take_versions(later, row)
        if not might_be_command or (row.is_code and is_remark):
            continue
        titles = [above.text for above in headings[1:] or headings]
        is_aside = any(map(_is_aside, (remark, row.text.partition(" #")[2], *titles)))
        if remark.startswith("#") and not _OPTIONAL.search(remark):
            remark = ""  # "# CPU only" is about the one command below it
        folder_count = len(later.folders)
        for command in _commands(row):
            shell.run(later if is_over or is_aside else first, command, row.number)
        if not is_aside:  # extensions are often built in a later section
            first.folders += [new for new in later.folders[folder_count:] if new.folder != home]
        if not section and headings and _says_something(first, own_names):
            section = next(filter(_opens_instructions, headings), headings[-1])
    first.hints += later.needs + later.hints
    first.named_python = first.named_python or later.named_python
    return tidied(first, own_names)


def _is_aside(text: str) -> bool:
    is_elsewhere = _OTHER_COMPUTER.search(text) and not _USUAL_COMPUTER.search(text)
    return bool(is_elsewhere or _OPTIONAL.search(text))


def _opens_instructions(heading: _Row) -> bool:
    """A project's title may also speak of environments."""
    is_title = heading.heading == 1 and "install" not in heading.text.lower()
    return not is_title and bool(_ABOUT_INSTALLING.search(heading.text))


def tidied(listing: Listing, own_names: Collection[str]) -> Listing:
    """Commands give alternatives, install the project itself, and are mixed with sentences."""
    needs: dict[str, Need] = {}
    for need in listing.needs:
        name = need.requirement.name
        if name not in _BUILD_TOOLS and letters(name) not in own_names:
            needs.setdefault(name, need)
    links = {
        link.name or link.url: link
        for link in reversed(listing.links)
        if letters(link.name or repository_name(link.url)) not in own_names
    }
    return replace(
        listing,
        needs=list(needs.values()),
        hints=listing.hints + listing.needs,
        links=[link for link in reversed(links.values()) if link.name not in needs],
        left_out=[left for left in listing.left_out if left.reason != not_understood()],
    )


def _says_something(listing: Listing, own_names: Collection[str]) -> bool:
    return bool(listing.included) or tidied(listing, own_names).asks_for_something


def _rows(text: str) -> Iterator[_Row]:
    lines = text.split("\n")[: limits.LIST_LINES]
    is_fenced, start, pending = False, 0, ""
    for number, (written, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        line = written[: 4 * limits.LINE_LENGTH].strip()
        bare = line.lstrip("> ")
        if bare.startswith(("```", "~~~")) and "```" not in bare[3:].lstrip("`"):
            is_fenced = not is_fenced
        elif line.endswith("\\") and len(pending) < 4 * limits.LINE_LENGTH:
            start, pending = start or number, f"{pending}{line[:-1]} "
        elif not is_fenced and (marks := re.match(r"#{1,6}(?!#)", written)):
            yield _Row(number, line, len(marks[0]))
        elif not is_fenced and line and re.fullmatch(r"={3,}|-{3,}|~{4,}", below.strip()):
            yield _Row(number, line, 1 if "=" in below else 2)
        elif line:
            is_code = is_fenced or (written.startswith(("    ", "\t")) and "`" not in line)
            yield _Row(start or number, pending + line, is_code=is_code)
            start, pending = 0, ""


def _commands(row: _Row) -> list[str]:
    if not row.is_code and (spans := _CODE_SPAN.findall(row.text)):
        return [ticked or tagged for ticked, tagged in spans]
    text = re.sub(r"^(?:[-*+]|\d+[.)]) +|</?(?:pre|code|br)/?>", "", row.text)
    return [text if row.is_code else re.sub(r"^[^:：]*(?:: |：)(?=pip|conda)", "", text)]


def _take_versions(into: Listing, row: _Row) -> None:
    if not re.search(r"[0-9]\.[0-9]", row.text) or row.text.count("|") > 3:
        return
    if python := _PYTHON.search(row.text):
        into.take_python(python[1])
    for written, operator, version, or_later in _VERSION.findall(row.text):
        name: str = canonicalize_name(written)
        if name == "python" or not (operator == "==" or is_among(name, "in_prose")):
            continue
        if or_later or operator in (">=", "≥"):
            limit = f">={version}"
        else:
            limit = f"=={version}" if version.count(".") > 1 else f"=={version}.*"
        parsed = parse_requirement(pypi_names("slips").get(name, name) + limit)
        if parsed and len(into.hints) < limits.LIST_LINES:
            into.hints.append(Need(parsed, line_of(into.file, row.text, row.number)))
