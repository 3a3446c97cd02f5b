"""A project, fitted to one computer: what to install, and all that differs from its files."""

import datetime
from dataclasses import dataclass, field
from typing import Any

from gpu_wizard.model.choice import Choice
from gpu_wizard.model.learned import Learned
from gpu_wizard.model.project import Part, ProjectSetup
from gpu_wizard.model.spec import Spec
from gpu_wizard.project.facts import LeftOut, Project


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the user may say about a project."""

    name: str | None = None
    as_of: datetime.date | None = None
    python: str | None = None
    extras: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    cpu: bool = False
    anyway: bool = False  # move the framework even where the code is known to break
    trust_indexes: bool = False
    registries_only: bool = False


@dataclass(frozen=True)
class Change:
    package: str
    asked: str  # empty for one that the project imports but does not list
    chosen: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class ProjectPlan:
    project: Project
    date: datetime.date
    setup: ProjectSetup
    spec: Spec
    choice: Choice
    packages: dict[str, str]
    download_bytes: int = 0  # beyond the framework's build
    changes: list[Change] = field(default_factory=list)
    added: list[Change] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    learned: Learned = field(default_factory=dict)  # for its framework, if the catalog lacked it

    @property
    def name(self) -> str:
        return self.spec.requests[0].name

    @property
    def to_agree(self) -> list[Part]:
        """Those whose code would run during the install, or that come from the project's links."""
        return [part for part in self.setup.parts if part.needs_consent]

    def as_json(self) -> dict[str, Any]:
        project = self.project
        return self.choice.as_json() | {
            "project": {
                "folder": self.setup.folder,
                "list": project.main_list,
                "date": self.date.isoformat(),
                "indexes": project.indexes,
            },
            "packages": self.packages,
            "changes": list(map(vars, self.changes)),
            "added": list(map(vars, self.added)),
            "left_out": [
                {"line": one.line.text, "file": one.line.file, "reason": one.reason}
                for one in self.left_out
            ],
            "builds": [
                {"name": one.name, "kind": one.kind, "where": one.where, "compiles": one.compiles}
                for one in self.setup.parts
            ],
            "warnings": self.warnings,
        }
