"""What an environment holds for a project, once that has been fitted to the computer."""

from dataclasses import dataclass, field, replace
from typing import Literal

Compiles = Literal["nothing", "c", "gpu"]  # "c" is any code for the processor


@dataclass(frozen=True, kw_only=True)
class Part:
    """A package that is no wheel from PyPI. Each is installed by a step of its own."""

    name: str
    version: str = ""
    kind: Literal["wheel", "archive", "git", "folder"]
    where: str  # an address, or a path
    origin: Literal["pypi", "makers", "project"] = "project"  # who gave us that address
    digest: str = ""  # the file's SHA-256, the commit, or a digest of the folder's sources
    size_bytes: int | None = None
    subdirectory: str = ""
    editable: bool = False
    script: str = ""  # in its folder, to be run in place of setup.py
    compiles: Compiles = "nothing"
    tools: tuple[str, ...] = ()  # requirements of building it
    variables: tuple[tuple[str, str], ...] = ()
    job_bytes: int = 3 * 10**9  # the memory that one compiler takes
    modules: tuple[str, ...] = ()  # to import, as proof that its compiled code loads

    @property
    def needs_consent(self) -> bool:
        """Building runs its code, and a project may point at anybody's wheel."""
        return self.kind != "wheel" or self.origin == "project"


@dataclass(frozen=True, kw_only=True)
class ProjectSetup:
    path: str  # the folder or the file that was read
    folder: str
    python: str
    wheels: tuple[str, ...] = ()  # all from PyPI, with a version where that must stay
    versions: tuple[str, ...] = ()  # "name==version" for each, which the resolver prefers
    pins: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    imports: tuple[tuple[str, str], ...] = ()  # each module that must load, with its package
    side_imports: tuple[str, ...] = ()  # those whose failure is only worth a word
    skipped: tuple[str, ...] = ()  # packages that the user or the plan did without
    toolkit: str = ""  # the environment that compiles its GPU code

    def without(self, name: str) -> "ProjectSetup":
        """Less one part, and the imports that need it."""
        parts = tuple(part for part in self.parts if part.name != name)
        imports = tuple(pair for pair in self.imports if pair[1] != name)
        return replace(self, parts=parts, imports=imports, skipped=(*self.skipped, name))


@dataclass(frozen=True)
class Built:
    """A part as it was installed."""

    package: str  # a folder's is known only afterwards
    fingerprint: str
    cards: str = ""  # a digest of those that it was compiled for
    compiled: dict[str, int] = field(default_factory=dict)  # files in the project, with their times
