"""Requirements files and the arguments of "pip install", which share their options."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gpu_wizard.base import BadInput, _
from gpu_wizard.project.facts import Line
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.addresses import add_index
from gpu_wizard.project.reading.conda_specs import add_conda_spec
from gpu_wizard.project.reading.files import Files, parent
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.pip_lines import add_requirement
from gpu_wizard.project.reading.quoting import line_of

_SHORT = {
    "r": "requirement",
    "c": "constraint",
    "e": "editable",
    "i": "index-url",
    "f": "find-links",
}
_INDEXES = ("index-url", "extra-index-url", "find-links", "index", "default-index")
# The wizard picks the source that suits the card, and whether to take a wheel.
_IGNORED = re.compile(
    r"trusted-host|(no|only|prefer)-binary|require-hashes|pre|no-index|use-feature"
)
_TAKES_A_VALUE = re.compile(
    r"[tCp]|target|prefix|root|src|python(-version)?|platform|proxy|(default-)?timeout|retries|cert"
    r"|(no|only)-binary|trusted-host|use-(feature|deprecated)|config-settings?|cache-dir|extra|group"
    r"|(global|install|build)-option|(upgrade|index)-strategy|torch-backend|progress-bar|log|hash"
)
_OPTION = re.compile(r"--([a-z][a-z-]*)[ =]*(.*)|-([A-Za-z])[ =]*(.*)")
_LINE_OPTION = re.compile(r" --(hash|config-settings|(global|install)-option|no-[a-z-]+|pre)\b.*")
_INDEX_AFTER_PACKAGES = re.compile(r" (-[if]|--(extra-)?index-url|--find-links)[ =]")
_COMMAND = re.compile(r"[!%]?(?:python3? -m )?pip3? install (.*)")
_TABLE_HEAD = re.compile(r"(?i)(package|name) version\b.*|[- ]+|@explicit|```\w*")
_CONDA_FILE = re.compile(r"\S+/([^/]+)-([^/-]+)-([^/-]+)\.(?:conda|tar\.bz2)(?:#\w+)?")
_FOR_DEVELOPERS = re.compile(
    r"dev|devel|develop\w*|docs?|documentation|rtd|readthedocs|tests?|testing|lint\w*|style|format"
    r"|typing|mypy|ci|build|release|constraints?|optional|extras"
)


def is_for_developers(path: str) -> bool:
    """Or is otherwise more than the project needs, going by its name."""
    return any(map(_FOR_DEVELOPERS.fullmatch, re.findall(r"[a-z0-9]+", path.lower())))


def read_requirements(files: Files, name: str) -> Listing:
    listing = Listing(name)
    PipReader(files, listing).read(name)
    return listing


def split_words(text: str) -> list[str]:
    try:  # A backslash is far more often in a Windows path than an escape.
        return shlex.split(text.replace("\\", "/"))
    except ValueError:
        return text.split()


@dataclass(frozen=True)
class PipReader:
    files: Files
    into: Listing
    base: str = ""  # the folder that a command is run in
    constrains: bool = False
    depth: int = 0

    def read(self, name: str) -> None:
        if self.depth > limits.INCLUDE_DEPTH:
            message = _("These files include each other more than {limit} levels deep.")
            raise BadInput(message.format(limit=limits.INCLUDE_DEPTH))
        if (name, self.constrains) in self.into.included:
            return
        text = self.files.text(name)
        self.into.included.add((name, self.constrains))
        for number, statement in statements(text):
            self.take(statement, line_of(name, statement, number))
            if self.into.lines_read > limits.LIST_LINES:
                return

    def take(self, statement: str, line: Line) -> None:
        if len(statement) > 4 * limits.LINE_LENGTH:
            self._refuse(line)
        elif _TABLE_HEAD.fullmatch(statement):
            return
        elif command := _COMMAND.fullmatch(statement):
            self.take_arguments(split_words(command[1]), line)
        elif option := _OPTION.fullmatch(statement):
            name, value = _name_and_value(option)
            if name in _INDEXES:
                self.take_arguments(split_words(statement), line)
            elif not self._take_option(name, value, line) and not _IGNORED.fullmatch(name):
                self._refuse(line)
        elif "://" in statement and (file := _CONDA_FILE.fullmatch(statement)) and _is_conda(file):
            if self.into.has_room(line):
                add_conda_spec(self.into, "=".join(file.groups()), line)
        elif index := _INDEX_AFTER_PACKAGES.search(statement):
            packages, options = statement[: index.start()], statement[index.start() :]
            words = [packages] if ";" in packages else split_words(packages)  # a marker has spaces
            self.take_arguments([*words, *split_words(options)], line)
        else:
            self._add(_LINE_OPTION.sub("", statement), line)

    def take_arguments(self, words: list[str], line: Line) -> None:
        # People type "torch >= 1.7" and "name @ address" without the quotes that a shell needs.
        joined = re.sub(r"\0?(==|>=|<=|~=)\0|\0(==|>=|<=|~=)|\0(@)\0", r"\1\2\3", "\0".join(words))
        remaining = iter(filter(None, joined.split("\0")))
        for word in remaining:
            if option := _OPTION.fullmatch(word):
                name, value = _name_and_value(option)
                if name in (*_SHORT.values(), *_INDEXES) or _TAKES_A_VALUE.fullmatch(name):
                    self._take_option(name, value or next(remaining, ""), line)
            else:
                self._add(word, line)

    def include(self, written: str, line: Line, constrains: bool = False) -> None:
        written, folder = written.strip("\"'").replace("\\", "/"), self.base or parent(line.file)
        name = self.files.inside(folder, written)
        if name is None and self.files.may_leave and written.isprintable():
            name = posixpath.normpath(posixpath.join(folder, written))
        try:
            if "://" in written:
                raise BadInput(_("The wizard does not download lists of packages."))
            if name is None:
                raise BadInput(_("It is outside the project, probably on its author’s computer."))
            replace(self, base="", constrains=constrains, depth=self.depth + 1).read(name)
        except BadInput as error:
            self.into.fail(line, error)

    def _take_option(self, name: str, value: str, line: Line) -> bool:
        """Whether it is one that asks for something."""
        if name == "editable":
            self._add(_LINE_OPTION.sub("", value), line, editable=True)
        elif name not in (*_SHORT.values(), *_INDEXES):
            return False
        elif self.into.has_room(line):
            if name in _INDEXES:
                add_index(self.into, value)
            else:
                self.include(value, line, constrains=name == "constraint")
        return True

    def _add(self, text: str, line: Line, editable: bool = False) -> None:
        if not self.constrains:
            add_requirement(self.files, self.into, text, line, editable, self.base)
        elif self.into.has_room(line):
            found = Listing(line.file)
            add_requirement(self.files, found, text, line, editable, self.base)
            self.into.constraints += found.needs
            self.into.left_out += found.left_out
            if found.links or found.folders:
                self.into.leave_out(line, _("A constraints file can only limit versions."))

    def _refuse(self, line: Line) -> None:
        if self.into.has_room(line):
            self.into.leave_out(line)


def _name_and_value(option: re.Match[str]) -> tuple[str, str]:
    name = option[1] or _SHORT.get(option[3], option[3])
    return name.replace("requirements", "requirement"), option[2] or option[4] or ""


def _is_conda(file: re.Match[str]) -> bool:
    """Source packages also end in .tar.bz2."""
    return bool(re.search(r"/(noarch|(linux|win|osx)-\w+)/", file[0]))


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Continued lines are joined, under the number of the first. Comments and hashes go."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        parts.append(re.sub(r"(^|\s)#.*", "", line).rstrip())
        if not parts[-1].endswith("\\"):
            joined = " ".join("".join(part.removesuffix("\\") for part in parts).split())
            if statement := re.sub(r"(^| )--hash[ =]\S+", "", joined):
                yield number + 1 - len(parts), statement
            parts = []
