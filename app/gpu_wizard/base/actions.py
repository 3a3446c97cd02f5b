"""What a simple step does, as data: the wizard performs it, lists it, or spells it as a script."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gpu_wizard.base import edits, process
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.text import read_or_empty


@dataclass(frozen=True)
class Glob:
    """A file whose name is not known until an earlier action has made it."""

    folder: Path
    pattern: str


Word = str | Path | Glob


@dataclass(frozen=True)
class Exists:
    path: Path
    patterns: Sequence[str] = ()  # if given, something in that folder must match one of them


@dataclass(frozen=True)
class Contains:
    path: Path
    pattern: str  # a regular expression that Python, grep -E and PowerShell read alike


@dataclass(frozen=True)
class Prints:
    """The program succeeds, and a line of its output matches."""

    pattern: str
    argv: Sequence[Word]


@dataclass(frozen=True)
class Not:
    check: "Check"


@dataclass(frozen=True)
class Call:
    """Of a function in resources/script/, where a script cannot use the wizard's own tools."""

    function: str
    words: Sequence[Word] = ()


@dataclass(frozen=True)
class Computed:
    """A check that the wizard can make more exactly than a script."""

    holds: Callable[[], bool]
    in_script: "Check | Call"


Check = Exists | Contains | Prints | Not | Computed


@dataclass(frozen=True)
class Command:
    argv: Sequence[Word]
    failure: str = ""  # what to tell the user
    may_fail: bool = False
    variables: process.Variables = field(default_factory=dict)
    cwd: Path | None = None
    encoding: str = process.LOCALE
    downloads: bool = False  # and so needs a deadline


@dataclass(frozen=True)
class Write:
    path: Path
    text: str


@dataclass(frozen=True)
class Link:
    path: Path
    target: str


@dataclass(frozen=True)
class Edit:
    function: Callable[..., edits.Changes]
    words: Sequence[Word]
    failure: str = ""


@dataclass(frozen=True)
class Unless:
    """Actions that are skipped if every check holds."""

    checks: Sequence[Check]
    actions: Sequence["Action"]


@dataclass(frozen=True)
class Finally:
    actions: Sequence["Action"]
    cleanup: Command


@dataclass(frozen=True)
class Fail:
    cause: str
    details: Word


FileAction = Write | Link | Edit
Action = Command | FileAction | Unless | Finally | Fail | Call


def as_text(word: Word) -> str:
    if isinstance(word, Glob):
        word = next(word.folder.glob(word.pattern), word.folder / word.pattern)
    # A plan that is made on Windows may name a place on another system.
    return word.as_posix() if isinstance(word, Path) and not word.drive else str(word)


def holds(check: Check, variables: process.Variables | None = None) -> bool:
    match check:
        case Exists(path, patterns) if patterns:
            return any(any(path.glob(pattern)) for pattern in patterns)
        case Exists(path):
            return os.path.lexists(path)
        case Contains(path, pattern):
            return bool(re.search(pattern, read_or_empty(path), re.MULTILINE))
        case Prints(pattern, argv):
            result = process.run(list(map(as_text, argv)), variables=variables)
            return result.ok and bool(re.search(pattern, result.stdout, re.MULTILINE))
        case Not(opposite):
            return not holds(opposite, variables)
        case Computed():
            return check.holds()


def perform(
    actions: Iterable[Action],
    start: Callable[[list[str], Command], object],
    log: Callable[[str], None],
    variables: process.Variables | None = None,
) -> None:
    """`start` runs a command, given its arguments as text. `variables` are for the checks."""
    for action in actions:
        match action:
            case Command(argv):
                start(list(map(as_text, argv)), action)
            case Write() | Link() | Edit():
                for path, content in _changes(action):
                    log(f"write {path}")
                    edits.change(path, content)
            case Unless(checks, inner):
                if not all(holds(check, variables) for check in checks):
                    perform(inner, start, log, variables)
            case Finally(inner, cleanup):
                try:
                    perform(inner, start, log, variables)
                finally:
                    perform([cleanup], start, log, variables)
            case Fail(cause, details):
                raise WizardError(cause, "", details=as_text(details))
            case Call():
                raise TypeError(f"only a script can call {action.function}")


def is_applied(action: FileAction) -> bool:
    try:
        return all(_holds_already(path, content) for path, content in _changes(action))
    except (OSError, WizardError):
        return False


def listing(actions: Iterable[Action]) -> Iterator[list[str]]:
    """For the user to read beforehand. "write", "ln" and "edit" are the wizard's own work."""
    for action in actions:
        match action:
            case Command(argv):
                yield list(map(as_text, argv))
            case Write(path):
                yield ["write", as_text(path)]
            case Link(path, target):
                yield ["ln", "-s", target, as_text(path)]
            case Edit(function, words):
                yield ["edit", function.__name__, as_text(words[0])]
            case Unless(_checks, inner):
                yield from listing(inner)
            case Finally(inner, cleanup):
                yield from listing([*inner, cleanup])


def _holds_already(path: Path, content: object) -> bool:
    if content is None:
        return not os.path.lexists(path)
    return path.exists() if isinstance(content, Path) else path.read_bytes() == content


def _changes(action: FileAction) -> edits.Changes:
    if isinstance(action, Write):
        yield action.path, action.text.encode()
    elif isinstance(action, Link):
        yield action.path, Path(action.target)
    else:
        try:
            yield from action.function(*map(as_text, action.words))
        except ValueError as error:
            raise WizardError("step-failed", action.failure, details=str(error)) from error
