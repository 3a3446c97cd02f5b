"""One use of the command line: what its common flags mean, and how it answers."""

import argparse
import json
import sys
from dataclasses import fields, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gpu_wizard.base.errors import BadInput, Cancelled, Problem
from gpu_wizard.base.i18n import _
from gpu_wizard.jobs.workspace import Options

if TYPE_CHECKING:
    from gpu_wizard.choose import Wish


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    RESTART = 3
    CANCELLED = 130


class Invocation:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments

    @classmethod
    def bare(cls, wants_json: bool) -> "Invocation":
        return cls(argparse.Namespace(json=wants_json))

    def flag(self, name: str) -> Any:
        return getattr(self.arguments, name, None)

    @cached_property
    def options(self) -> Options:
        if self.flag("home") == "":
            raise BadInput(_("--home needs a folder."))
        return Options(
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
    def wish(self) -> "Wish":
        from gpu_wizard.choose import Wish
        from gpu_wizard.model.spec import python_minor

        switches = (each.name for each in fields(Wish) if each.type is bool)
        names, plain = self.flag("names"), not (self.flag("profile") or self.flag("pack"))
        asked = Wish.parse(names, self.flag("python")) if names else None
        wish = (asked if asked and plain else self.options.wish(asked)) or Wish.parse(())
        if python := self.flag("python"):
            wish = replace(wish, python=python_minor(python))
        return replace(wish, **{name: self.flag(name) for name in switches if self.flag(name)})

    @property
    def is_attended(self) -> bool:
        return bool(sys.stdin and sys.stdin.isatty())

    @property
    def was_double_clicked(self) -> bool:
        """A packaged app, opened as a window, with no terminal behind it."""
        opens_window = self.flag("handler") == "launch:wizard" or len(sys.argv) == 1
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
            raise BadInput(_("Nobody is there to confirm."), _("Add --yes to go ahead."))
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
