"""What a project's files say. Reading them runs nothing, and asks no server."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpu_wizard.model.project import Compiles


@dataclass(frozen=True)
class Line:
    """Where something was asked for, so that the student can find it."""

    file: str  # within the project, with forward slashes
    text: str  # as written, without any password, and cut to a readable length
    number: int = field(default=0, compare=False)  # 0 where it is not known


@dataclass(frozen=True)
class Need:
    """A package from an index, by its canonical PyPI name. It keeps any marker and "+cu121"."""

    requirement: Requirement
    line: Line
    from_conda: bool = False  # its name was conda's, and PyPI's namesake may be something else


@dataclass(frozen=True)
class Link:
    """A package that is named by its address."""

    kind: Literal["git", "file"]  # a repository, or a wheel or an archive
    url: str  # http or https, without "git+", revision or fragment; or file, inside the project
    line: Line
    name: str | None = None  # canonical, where the line or a wheel's file name gives one
    revision: str | None = None
    subdirectory: str = ""
    sha256: str | None = None
    marker: str | None = None  # the systems that it is for
    extras: tuple[str, ...] = ()


@dataclass(frozen=True)
class Buildable:
    """A folder with a setup.py or a pyproject.toml that makes a package."""

    folder: str  # within the project, and "." for the project itself
    line: Line
    name: str | None = None
    version: str | None = None
    needs: tuple[Need, ...] = ()
    tools: tuple[str, ...] = ()  # requirements of building it
    compiles: Compiles = "nothing"
    extensions: tuple[str, ...] = ()  # the compiled modules, where their names can be read
    asked: bool = False  # a list or the README says to install it
    editable: bool = False
    script: str = ""  # where it stands in for setup.py, as setup_ops.py may


@dataclass(frozen=True)
class Import:
    """A top-level module that is neither the standard library's nor the project's own."""

    module: str
    file: str  # the one that shows its strongest use
    # At the top of a main file; only in functions or side folders (tests, docs); or in a "try".
    use: Literal["always", "sometimes", "guarded"]
    files: int = 1
    submodules: tuple[str, ...] = ()  # dotted, and always imported


@dataclass(frozen=True)
class LeftOut:
    line: Line
    reason: str


@dataclass
class Project:
    folder: Path
    name: str
    main_list: str | None = None  # the file that leads
    needs: list[Need] = field(default_factory=list)
    constraints: list[Need] = field(default_factory=list)  # they install nothing
    hints: list[Need] = field(default_factory=list)  # versions that locks and other files name
    python: SpecifierSet = field(default_factory=SpecifierSet)  # those that it allows
    named_python: str | None = None  # the one that its authors used, such as "3.8"
    links: list[Link] = field(default_factory=list)
    buildables: list[Buildable] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)  # and pages of links
    left_out: list[LeftOut] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    uses: dict[str, Line] = field(default_factory=dict)  # the watched names that its code has
    python_files: int = 0
    date: datetime.date | None = None
    dated_by: Literal["git", "files"] = "files"
    notes: list[str] = field(default_factory=list)  # on files that could not be read, and limits

    def allows_python(self, minor: str) -> bool:
        """Any patch will do, so ">=3.10.4" allows "3.10"."""
        return self.python.contains(f"{minor}.0") or self.python.contains(f"{minor}.99")
