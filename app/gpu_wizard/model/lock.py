"""The exact files for one environment, saved so that a retry installs the same ones."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from gpu_wizard.model.recipe import Recipe

Kind = Literal["conda", "wheel", "archive"]


@dataclass(frozen=True, kw_only=True)
class Artifact:
    kind: Kind
    package: str
    version: str
    file_name: str
    url: str
    source: str = ""
    path: str = ""  # under the source, and so under each of its mirrors
    listed_at: str | None = field(default=None, compare=False)  # which of the source's addresses
    size_bytes: int | None = None
    sha256: str | None = None  # recorded at first fetch where the source gives none
    record: dict[str, Any] = field(default_factory=dict, hash=False)  # conda's own description

    def __post_init__(self) -> None:
        # These become parts of paths and lines of a requirements file.
        named = (str(self.record.get(key, "x")) for key in ("name", "version", "build", "subdir"))
        for text in (self.package, self.version, self.file_name, *named):
            if not re.fullmatch(r"\w[\w.+!-]*", text, re.ASCII):
                raise ValueError(f"not a plain name: {text!r}")
        if self.sha256 is not None and not re.fullmatch(r"[0-9a-f]{64}", self.sha256):
            raise ValueError(f"not a SHA-256: {self.sha256!r}")

    @property
    def is_source(self) -> bool:
        """A Python package that has no wheel, and is built when it is installed."""
        return self.kind == "wheel" and not self.file_name.endswith(".whl")


@dataclass(frozen=True)
class Lock:
    recipe: Recipe
    artifacts: tuple[Artifact, ...]

    def of_kind(self, kind: Kind) -> list[Artifact]:
        return [artifact for artifact in self.artifacts if artifact.kind == kind]

    def digest(self, kind: Kind) -> str:
        names = sorted(artifact.file_name for artifact in self.of_kind(kind))
        return hashlib.sha256(" ".join([self.recipe.python, *names]).encode()).hexdigest()
