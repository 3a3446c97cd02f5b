"""What a run tells its front, from the thread that it runs in."""

from collections.abc import Callable
from dataclasses import dataclass

from gpu_wizard.model.journal import Record
from gpu_wizard.model.results import Verification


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
class Progress:
    """Of a long step that can tell."""

    step_id: str
    share: float


@dataclass(frozen=True)
class Verifying:
    verification: Verification


Event = StepChanged | Output | Notice | Downloading | Progress | Verifying
Listener = Callable[[Event], None]
