"""A vendor's file in the cache, known by a name of ours until it has been looked up."""

from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.actions import Glob, Word
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact


@dataclass(frozen=True)
class Installer:
    home: Home
    name: str

    @property
    def record(self) -> Path:
        return self.home.state / "installers" / f"{self.name}.json"

    @property
    def drop_folder(self) -> Path:
        """Where the user of a script puts the file, if the script cannot fetch it."""
        return self.home.cache / "supplied" / self.name

    def located(self) -> Artifact | None:
        """Without a hash if it has not been downloaded, and its source gives none."""
        return files.load(self.record, Artifact)

    def downloaded(self) -> Artifact | None:
        artifact = self.located()
        return artifact if artifact and Cache(self.home.files).has(artifact) else None

    @property
    def file(self) -> Word:
        artifact = self.located()
        if artifact and artifact.sha256:
            return Cache(self.home.files).path(artifact)
        return Glob(self.drop_folder, "*")

    def arguments(self) -> dict[str, str]:
        """For an operation. Before the download, placeholders let it list its commands."""
        if artifact := self.downloaded():
            return {"file": str(self.file), "sha256": artifact.sha256 or ""}
        return {"file": "/not-downloaded", "sha256": "0" * 64}
