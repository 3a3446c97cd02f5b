"""One use of the command line: what its common flags mean, and how it answers."""

import argparse
import json
import sys
from dataclasses import fields, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gpu_wizard.base import BadInput, Cancelled, Problem, _
from gpu_wizard.jobs.flags import Flags
from gpu_wizard.model.spec import Spec

if TYPE_CHECKING:
    from gpu_wizard.jobs.workspace import Workspace


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    RESTART = 3
    CANCELLED = 130


class Invocation:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments

    def flag(self, name: str) -> Any:
        return getattr(self.arguments, name, None)

    @cached_property
    def flags(self) -> Flags:
        if self.flag("home") == "":
            raise BadInput(_("Please enter a folder after --home."))
        return Flags(
            home_folder=self.flag("home"),
            catalog_file=self.flag("catalog"),
            machine_file=(self.flag("machine") or [None])[-1],
            profile_file=self.flag("profile"),
            pack_folder=self.flag("pack"),
            mirrors=tuple(self.flag("mirror") or ()),
            sources=tuple(self.flag("source") or ()),
            proxy=self.flag("proxy") or "",
        )

    @cached_property
    def workspace(self) -> "Workspace":
        from gpu_wizard.jobs.workspace import Workspace

        return Workspace.open(self.flags)

    def with_course(self) -> "Workspace":
        return self.workspace.with_course(self.flags.profile_file, self.flags.pack_folder)

    def with_network(self) -> "Workspace":
        return self.with_course().with_network(self.flags)

    def spec(self, workspace: "Workspace") -> Spec:
        from gpu_wizard.choose.names import environment_name, parse_spec, python_minor

        names, python, catalog = self.flag("names"), self.flag("python"), workspace.catalog
        name = None if self.flag("name") is None else environment_name(self.flag("name"))
        spec = parse_spec(names, catalog, python) if names else None
        if not spec or self.flag("profile") or self.flag("pack"):
            spec = workspace.spec(spec) or parse_spec(_frameworks_in(name, workspace), catalog)
        if self.flag("extras"):
            from gpu_wizard.project.requirements import with_extras

            spec = with_extras(spec, self.flag("extras"), catalog)
        if name:
            spec = spec.named(name)
        if python:
            spec = replace(spec, python=python_minor(python))
        if self.flag("gpu") is not None:
            spec = replace(spec, gpu=self.flag("gpu"))
        switches = (switch.name for switch in fields(Spec) if switch.type is bool)
        return replace(spec, **{name: self.flag(name) for name in switches if self.flag(name)})

    def tidy(self, repair_moves: bool = True) -> None:
        """Finishes what a killed wizard left, before anything looks at the home."""
        from gpu_wizard.jobs import upkeep

        workspace = self.workspace
        for notice in upkeep.tidy(workspace.home, workspace.catalog if repair_moves else None):
            self.tell(notice)

    @property
    def is_attended(self) -> bool:
        return bool(sys.stdin and sys.stdin.isatty())

    @property
    def was_double_clicked(self) -> bool:
        """A packaged app, opened as a window, with no terminal behind it."""
        opens_window = vars(self.arguments).get("command", "") is None or len(sys.argv) == 1
        packaged = getattr(sys, "frozen", False)
        return bool(packaged and opens_window and not (sys.stderr and sys.stderr.isatty()))

    def answer(self, document: Any, text: str) -> None:
        print(json.dumps(document, indent=2) if self.flag("json") else text, flush=True)

    def tell(self, text: str) -> None:
        """Progress and asides, which stay off standard output."""
        print(text, file=sys.stderr, flush=True)

    def confirm(self, question: str) -> None:
        if self.flag("yes"):
            return
        if not self.is_attended:
            raise BadInput(
                _("This needs your confirmation, but the wizard cannot ask for it here."),
                _("Add --yes to continue without being asked."),
            )
        print(f"{question} [Y/n] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().lower().strip(" ") not in ("\n", "y\n", "yes\n", "是\n"):
            raise Cancelled

    def fail(self, problem: Problem, status: Exit) -> Exit:
        self.tell(str(problem))
        if self.flag("json"):
            self.answer({"error": vars(problem)}, "")
        elif self.was_double_clicked:
            from gpu_wizard.base import crash

            crash.alert(str(problem))
        return status


def _frameworks_in(name: str | None, workspace: "Workspace") -> list[str]:
    """So that adding a package to an environment needs only its name."""
    from gpu_wizard.model.environment import find

    made = name and find(workspace.home, name)
    return ([member.framework for member in made.members] or [made.framework]) if made else []
