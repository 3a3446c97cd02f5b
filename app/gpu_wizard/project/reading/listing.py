"""What one list asks for, whatever its form."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet

from gpu_wizard.base import BadInput, _
from gpu_wizard.project.facts import LeftOut, Line, Link, Need
from gpu_wizard.project.reading import limits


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
