"""What a framework needs around it, beyond its packages."""

from dataclasses import dataclass, field
from pathlib import Path

from gpu_wizard.base.actions import FileAction


@dataclass(frozen=True)
class Activation:
    values: dict[str, str] = field(default_factory=dict)
    paths: dict[str, list[Path]] = field(default_factory=dict)  # put before what is there
    files: tuple[FileAction, ...] = ()

    def __or__(self, other: "Activation") -> "Activation":
        names = self.paths | other.paths
        paths = {name: self.paths.get(name, []) + other.paths.get(name, []) for name in names}
        return Activation(self.values | other.values, paths, self.files + other.files)

    def settings(self) -> list[str]:
        """As the edits take them: NAME=value, and NAME+=folder."""
        values = [f"{name}={value}" for name, value in self.values.items()]
        return values + [f"{name}+={path}" for name in self.paths for path in self.paths[name]]
