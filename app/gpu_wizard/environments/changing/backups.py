"""Keeps the user's version of a file that is about to be replaced or removed."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gpu_wizard.base import _, files
from gpu_wizard.environments.contents import Contents
from gpu_wizard.model.environment import Environment


@dataclass(frozen=True)
class Backups:
    environment: Environment
    occasion: str  # a folder's name, the same when interrupted work goes on

    @property
    def folder(self) -> Path:
        return self.environment.home.backups / self.environment.name / self.occasion

    def keep(self, contents: Contents, path: str) -> None:
        target = files.unlimited(self.folder / path)
        target.parent.mkdir(parents=True, exist_ok=True)
        files.copy_over(contents.at(path), target)

    def paths(self) -> list[Path]:
        return [self.folder / path for path in sorted(files.walk(self.folder))]

    def notices(self) -> list[str]:
        message = _(
            "Some files you had edited were replaced. Your copies ({count}) are saved in {path}."
        )
        count = len(self.paths())
        return [message.format(count=count, path=self.folder)] if count else []


def occasion() -> str:
    """The time to the millisecond, as a name for a folder of backups."""
    return datetime.now().strftime("%Y-%m-%d_%H-%M-%S.%f")[:-3]
