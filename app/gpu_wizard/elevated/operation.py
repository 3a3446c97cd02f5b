"""What an operation is, and the machine that it works on."""

import hashlib
import os
import re
import stat
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from gpu_wizard.base import WizardError, process
from gpu_wizard.base.actions import Action, Command, Word, listing, perform

Outcome = dict[str, str]

LOCK_WAIT_S, LOCK_TRIES = 10.0, 60
_LOCK_BUSY = re.compile(
    "E: Could not get lock"  # apt
    "|locked by another process|lock was locked by"  # dpkg, whose newer releases name the program
    "|unable to lock database"  # pacman
    "|management is locked|PackageKit is blocking zypper"  # zypper
    "|Failed to obtain rpm transaction lock"  # dnf 5; dnf 4 waits by itself
)
# zypper has installed the packages, but: a restart is due (102, 103), some other repository did
# not answer (106), or a package's script failed (107), which the check of the module then judges.
_OTHER_SUCCESSES = {"zypper": (102, 103, 106, 107)}


class Failure(Exception):
    """`cause` is a code; the unprivileged side puts it into the student's language."""

    def __init__(self, cause: str, details: str = "") -> None:
        super().__init__(f"{cause}: {details}")
        self.cause, self.details = cause, details


def matching(pattern: str, default: str = "") -> Any:
    """A text argument that must match the pattern whole."""
    return field(default=default, metadata={"pattern": pattern})


@dataclass(frozen=True)
class Places:
    """Where an operation finds things. The defaults are for reading its commands."""

    root: Path = Path("/")
    file: Word = ""
    scratch: Path = Path("TEMP")

    def path(self, absolute: str) -> Path:
        return self.root / absolute.lstrip("/")


@dataclass(frozen=True)
class Host:
    """The machine being changed. Tests give it a scratch root and stand-in programs."""

    log: Callable[[str], None]
    root: Path = Path("/")
    variables: process.Variables = field(default_factory=dict)
    private_folder: Path | None = None  # where only administrators can write

    def path(self, absolute: str) -> Path:
        return Places(self.root).path(absolute)

    def ask(self, *argv: str) -> process.Result:
        return process.run(argv, variables=self.variables, shielded=True)

    def run(self, argv: list[str], must_succeed: bool = True) -> process.Result:
        """Waits its turn behind another package manager, and is never killed."""
        for _try in range(LOCK_TRIES):
            self.log("$ " + " ".join(argv))
            result = process.run(
                argv,
                variables=self.variables,
                on_stdout=self.log,
                on_stderr=self.log,
                shielded=True,
                encoding=process.CONSOLE,
            )
            # Whatever the exit status, since ubuntu-drivers does not pass on apt-get's.
            if not (busy := _LOCK_BUSY.search(result.output)):
                break
            time.sleep(LOCK_WAIT_S)
        is_success = result.ok or result.exit_code in _OTHER_SUCCESSES.get(argv[0], ())
        if must_succeed and (busy or not is_success):
            cause = "package-lock" if busy else "step-failed"
            raise Failure(cause, f"{result.output[-8000:]}\n(exit status {result.exit_code})")
        return result

    def perform(self, actions: Iterable[Action]) -> None:
        def start(argv: list[str], command: Command) -> None:
            self.run(argv, must_succeed=not command.may_fail)

        try:
            perform(actions, start, self.log, self.variables)
        except WizardError as error:
            raise Failure(error.problem.cause, error.problem.details) from None

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with TemporaryDirectory(
            prefix="gpu-wizard-", dir=self.private_folder, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)

    @contextmanager
    def staged(self, source: str, sha256: str, name: str) -> Iterator[Path]:
        """A private copy of the user's file. Only the copy is checked and used."""
        with self.scratch() as folder:
            digest, seen = hashlib.sha256(), os.lstat(source)
            if not stat.S_ISREG(seen.st_mode):
                raise Failure("file-swapped", "not a plain file")
            # The flags cover a link or a pipe that was swapped in since the look above.
            flags = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
            with (
                os.fdopen(os.open(source, flags), "rb") as original,
                (folder / name).open("xb") as copy,
            ):
                if not os.path.samestat(seen, os.fstat(original.fileno())):
                    raise Failure("file-swapped", "replaced while being opened")
                while chunk := original.read(2**20):
                    digest.update(chunk)
                    copy.write(chunk)
            if digest.hexdigest() != sha256:
                raise Failure("file-swapped", "its hash differs from the downloaded file's")
            yield folder / name


@dataclass(frozen=True, kw_only=True)
class Operation(ABC):
    """Its fields are its only arguments: booleans, small numbers, and text with a pattern."""

    system: ClassVar[str]  # a value of sys.platform

    def __post_init__(self) -> None:
        for argument in fields(self):
            value = getattr(self, argument.name)
            valid = type(value) is argument.type and (
                re.fullmatch(argument.metadata["pattern"], value)
                if isinstance(value, str)
                else 0 <= value < 10_000
            )
            if not valid:
                raise Failure("refused", f"bad value for {argument.name}: {value!r}")

    @abstractmethod
    def actions(self, at: Places) -> Iterable[Action]: ...

    def commands(self) -> list[list[str]]:
        """What it will do, for the user to read before consenting."""
        return list(listing(self.actions(Places())))

    def perform(self, host: Host) -> Outcome:
        host.perform(self.actions(Places(host.root)))
        return {}


@dataclass(frozen=True, kw_only=True)
class FileOperation(Operation):
    """Works on one of the user's files, which it may use only through `Host.staged`."""

    file: str = matching(r"(/|[A-Za-z]:\\|\\\\\w)[^\0]{1,1000}")
    sha256: str = matching(r"[0-9a-f]{64}")

    file_name: ClassVar[str]  # of the private copy

    def commands(self) -> list[list[str]]:
        return list(listing(self.actions(Places(file=self.file_name))))

    def trusted_sha256(self) -> str:
        return self.sha256

    def perform(self, host: Host) -> Outcome:
        with host.staged(self.file, self.trusted_sha256(), self.file_name) as copy:
            return self.perform_on(copy, host)

    def perform_on(self, copy: Path, host: Host) -> Outcome:
        host.perform(self.actions(Places(host.root, copy, copy.parent)))
        return {}
