"""Downloaded files, kept by hash: FOLDER/SHA256/FILE_NAME."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.edits import patiently
from gpu_wizard.model.lock import Artifact

# A checked file gets this time. Any later write changes it, which earns the file another check.
_CHECKED_AT = 1_500_000_000


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, artifact: Artifact) -> Path:
        address = f"{artifact.url} {artifact.size_bytes}".encode()
        key = artifact.sha256 or "url-" + hashlib.sha256(address).hexdigest()
        return self.folder / key[:32] / artifact.file_name  # short, for Windows' path limit

    def partial(self, artifact: Artifact) -> Path:
        return self.path(artifact).with_name("partial")

    def has(self, artifact: Artifact) -> bool:
        try:
            status = self.path(artifact).stat()
        except OSError:
            return False
        return status.st_mtime == _CHECKED_AT and artifact.size_bytes in (None, status.st_size)

    def bytes_held(self, artifact: Artifact) -> int:
        held = (self.path(artifact), self.partial(artifact))
        return next((path.stat().st_size for path in held if path.exists()), 0)

    def bytes_missing(self, artifacts: Iterable[Artifact]) -> int:
        return sum((file.size_bytes or 0) - self.bytes_held(file) for file in artifacts)

    def admit(self, artifact: Artifact, checked: Path) -> None:
        target = self.path(artifact)
        target.parent.mkdir(parents=True, exist_ok=True)
        os.utime(checked, (_CHECKED_AT, _CHECKED_AT))
        patiently(checked.replace, target)

    def recheck(self, artifact: Artifact) -> bool:
        """Reads the whole file, and drops it if it is damaged."""
        path = self.path(artifact)
        if path.is_file() and sha256_of(path) == artifact.sha256:
            self.admit(artifact, path)
            return True
        files.remove(path)
        return False
