"""What a run tells its front, from the thread that it runs in."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from gpu_wizard.base.errors import Problem
from gpu_wizard.model.results import Verification

State = Literal["pending", "running", "done", "failed", "blocked", "skipped"]


class Stage(IntEnum):
    DOWNLOAD = 1
    INSTALL = 2
    VERIFY = 3


@dataclass(frozen=True)
class Record:
    state: State = "pending"
    seconds: float | None = None
    problem: Problem | None = None


@dataclass(frozen=True)
class StepChanged:
    step_id: str
    record: Record


@dataclass(frozen=True)
class Output:
    step_id: str
    line: str


@dataclass(frozen=True)
class Notice:
    step_id: str
    text: str


@dataclass(frozen=True)
class FileProgress:
    name: str
    title: str
    size_bytes: int | None
    held_bytes: int
    done: bool
    failed: bool = False


@dataclass(frozen=True)
class Downloading:
    """The files of one download step, and all that this run has fetched so far."""

    step_id: str
    files: tuple[FileProgress, ...]
    fetched_bytes: int


@dataclass(frozen=True)
class Verifying:
    verification: Verification


Event = StepChanged | Output | Notice | Downloading | Verifying
Listener = Callable[[Event], None]
