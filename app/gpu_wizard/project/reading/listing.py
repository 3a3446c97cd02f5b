"""What one list asks for, whatever its form, and the parts that every form shares."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpu_wizard.base import BadInput, _
from gpu_wizard.project.facts import LeftOut, Line, Link, Need
from gpu_wizard.project.reading import limits

ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
_SHOWN_LENGTH = 200
_SECRET = re.compile(r"(?<=://)(?!git@)(?:[^\s/]*|[^\s/:@]*:(?!\d+/)\S*)@|(?<=/)t/[\w-]{8,}/")


@dataclass(frozen=True)
class LocalFolder:
    """One that a line says to install."""

    folder: str
    line: Line
    editable: bool = False
    extras: tuple[str, ...] = ()
    only_needs: bool = False  # "uv sync" also serves a folder that makes no package


@dataclass
class Listing:
    file: str
    needs: list[Need] = field(default_factory=list)
    constraints: list[Need] = field(default_factory=list)
    hints: list[Need] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    folders: list[LocalFolder] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    python: SpecifierSet = field(default_factory=SpecifierSet)
    named_python: str | None = None
    included: set[tuple[str, bool]] = field(default_factory=set)  # once each, also as constraints
    failures: dict[Line, BadInput] = field(default_factory=dict)  # includes that could not be read
    lines_read: int = 0

    @property
    def asks_for_something(self) -> bool:
        return bool(self.needs or self.links or self.folders)

    def has_room(self, line: Line) -> bool:
        self.lines_read += 1
        if self.lines_read == limits.LIST_LINES + 1:
            self.fail(line, BadInput(_("The list is too long, so the wizard stopped here.")))
        return self.lines_read <= limits.LIST_LINES

    def leave_out(self, line: Line, reason: str = "") -> None:
        self.left_out.append(LeftOut(line, reason or not_understood()))

    def fail(self, line: Line, error: BadInput) -> None:
        self.failures[line] = error
        self.leave_out(line, error.problem.message)

    def take_python(self, written: object) -> None:
        """A single version is the one that the authors used, and a range is what they allow."""
        text = str(written).strip()[:100]
        if exact := re.fullmatch(r"=*\s*([23]\.[0-9]{1,2})(?![0-9])[\w.*]*", text):
            self.named_python = self.named_python or exact[1]
        else:
            self.allow_python(text)

    def allow_python(self, written: object) -> None:
        # Old packages write ">=3.6.*", which is no longer valid.
        text = re.sub(r"([<>]=?\s*[0-9.]+)\.\*", r"\1", str(written)[:200])
        with suppress(ValueError):
            if text.isascii() and "===" not in text:
                self.python = SpecifierSet(text)

    def extend(self, other: "Listing") -> None:
        self.needs += other.needs
        self.constraints += other.constraints
        self.hints += other.hints
        self.links += other.links
        self.folders += other.folders
        self.indexes += other.indexes
        self.left_out += other.left_out
        self.failures |= other.failures
        self.included |= other.included
        self.python = self.python or other.python
        self.named_python = self.named_python or other.named_python


def not_understood() -> str:
    return _("The wizard did not understand this line.")


def line_of(file: str, text: str, number: int = 0) -> Line:
    plain = " ".join(text[: 4 * limits.LINE_LENGTH].split())
    if "://" in plain:
        plain = re.sub(r"(://[^\s?]*)\?[^\s#]*", r"\1", _SECRET.sub("", plain))
    if not plain.isprintable():
        plain = "".join(filter(str.isprintable, plain))
    is_long = len(plain) > _SHOWN_LENGTH
    return Line(file, plain[: _SHOWN_LENGTH - 1] + "…" if is_long else plain, number)


def number_of(text: str, part: str) -> int:
    """For the formats whose parsers forget lines: the first where a string begins so."""
    for opening in "\"'\n":
        if (place := text.find(opening + part[:100], 0, 100_000)) >= 0:
            return text.count("\n", 0, place + 1) + 1
    return 0


def parse_requirement(text: str) -> Requirement | None:
    """Under its canonical name."""
    parsed = requirement_as_written(text)
    if parsed:
        parsed.name = canonicalize_name(parsed.name)
    return parsed


def requirement_as_written(text: str) -> Requirement | None:
    # A marker's backslash escapes would be expanded, even to a line break.
    if len(text) > limits.LINE_LENGTH or "\\" in text or not text.replace("\t", "").isprintable():
        return None
    try:
        parsed = Requirement(text)
        if parsed.marker:
            parsed.marker.evaluate({"extra": ""})  # some parse, and then cannot be compared
    except (ValueError, LookupError, RecursionError):
        return None
    is_file = parsed.name.lower().endswith((*ARCHIVES, ".txt"))
    # After "===" any text may stand, even an option.
    is_odd = any(not limit.version[:1].isalnum() for limit in parsed.specifier)
    return None if parsed.url or is_file or is_odd or not str(parsed).isascii() else parsed


def valid_name(text: object) -> str | None:
    pattern = r"[A-Za-z0-9]([A-Za-z0-9._-]{0,98}[A-Za-z0-9])?"
    is_valid = isinstance(text, str) and re.fullmatch(pattern, text)
    return canonicalize_name(str(text)) if is_valid else None


def valid_version(text: object) -> str | None:
    try:
        return str(Version(text)) if isinstance(text, str) and len(text) < 100 else None
    except ValueError:
        return None


def table(value: object, *keys: str) -> dict[str, Any]:
    """What lies under these keys, or nothing where a file has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value[: limits.LIST_LINES + 1] if isinstance(value, list) else [value]


def texts(value: object) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]
