"""Imports modules in the student's Python, to see whether they load."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import WizardError, _, child, resource
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Progress
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.model.results import Module

_DEADLINE_S = 900.0
_MOST_NAMED = 8


def command(python: Path) -> list[str]:
    return [str(python), str(resource("probes", "imports.py"))]


def import_errors(
    python: Path,
    first: Sequence[str],
    modules: Sequence[str],
    context: Context,
    own_code: child.Message | None = None,
) -> dict[str, str]:
    """The error of each that fails. One that ends Python does not hide those after it.

    `first` is the framework, whose libraries an extension finds only once it is loaded.
    """
    answers: dict[str, str] = {}
    every = list(dict.fromkeys((*first, *modules)))
    variables = context.home.students_variables() | {"MPLBACKEND": "Agg"}
    if own_code:  # a project must work from its environment alone
        variables["PYTHONPATH"] = None

    def on_reply(message: child.Message) -> None:
        answers[message["module"]] = message["error"]
        context.log(f"import {message['module']}: {'failed' if message['error'] else 'ok'}")
        context.emit(Progress(context.step_id, len(answers) / len(every)))

    while left := [name for name in every if name not in answers]:
        request = {"own": [], "folders": [], "files": [], **(own_code or {})}
        request["modules"] = list(dict.fromkeys((*first, *left)))
        result = context.run(
            command(python),
            None,
            stdin=json.dumps(request).encode(),
            variables=variables,
            timeout_s=_DEADLINE_S,
            on_stdout=child.replies_to(on_reply, context.log),
        )
        unanswered = [name for name in left if name not in answers]
        # Without the framework, or after a wait that long, nothing is gained by going on.
        is_hopeless = result.timed_out or not set(first).isdisjoint(unanswered)
        for name in unanswered if is_hopeless else unanswered[:1]:
            answers[name] = f"{result.stderr[-2000:]}\n(exit status {result.exit_code})"
    return {name: error for name, error in answers.items() if error}


def some(modules: Sequence[str]) -> str:
    return _(", ").join(modules[:_MOST_NAMED]) + ("…" if modules[_MOST_NAMED:] else "")


def details(failed: Sequence[str], errors: Mapping[str, str]) -> str:
    return "\n".join(f"import {name}\n{errors[name]}" for name in failed[:_MOST_NAMED])


@dataclass(frozen=True, kw_only=True)
class ImportPackages(Step):
    kind: str = "verify"
    id: str = "verify:packages/compiled"  # no environment's name holds a slash
    python: Path
    modules: Mapping[str, Module]
    stage = Stage.VERIFY

    def commands(self) -> list[list[str]]:
        return [command(self.python)]

    def must_load(self, module: str) -> bool:
        return True

    def run(self, context: Context) -> None:
        errors = dict[str, str]()
        for first in dict.fromkeys(module.after for module in self.modules.values()):
            names = [name for name, module in self.modules.items() if module.after == first]
            found = import_errors(self.python, first, names, context)
            suspects = [name for name in names if name in found]
            errors |= {name: found[name] for name in suspects}
            if len(names) > 1 and found.keys().isdisjoint(first):
                for name in suspects[:_MOST_NAMED]:  # alone, since packages can upset each other
                    errors[name] = import_errors(self.python, first, [name], context).get(name, "")
        errors = {name: error for name, error in errors.items() if error}
        context.report(import_errors=errors)
        if failed := list(filter(self.must_load, errors)):
            message = _("Some packages do not load: {modules}.").format(modules=some(failed))
            remedy = _("The details say why.")
            raise WizardError("package-imports", message, remedy, details(failed, errors))
