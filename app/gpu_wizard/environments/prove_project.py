"""The step that loads what a project imports. None of the project's own code is run."""

import json
from dataclasses import dataclass

from gpu_wizard.base import WizardError, _, child, resource
from gpu_wizard.catalog import Catalog
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Progress
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments import part_records, proofs
from gpu_wizard.environments.contents import Contents
from gpu_wizard.model.environment import Environment, step_id
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.project import Part

_DEADLINE_S = 900.0
_MOST_NAMED = 8


def project_proof(
    environment: Environment, machine: Machine, catalog: Catalog, needs: tuple[str, ...] = ()
) -> Step:
    return ProveProject(
        id=step_id("verify", f"{environment.name}/{proofs.PROJECT}"),
        title=_("Load what “{name}” imports").format(name=environment.name),
        environment=environment,
        needs=needs,
        machine=machine,
        catalog=catalog,
    )


@dataclass(frozen=True, kw_only=True)
class ProveProject(Step):
    kind: str = "verify"
    environment: Environment
    machine: Machine
    catalog: Catalog
    stage = Stage.VERIFY

    def commands(self) -> list[list[str]]:
        return [[str(self.environment.python), str(resource("probes", "imports.py"))]]

    def run(self, context: Context) -> None:
        project = self.environment.recipe.project
        assert project
        folders = [part for part in project.parts if part.kind == "folder"]
        own = [name for part in folders for name in part.modules]
        fetched = [name for part in project.parts if part.kind != "folder" for name in part.modules]
        # Extensions find the framework's libraries only once it is loaded.
        needed = [self.environment.framework, *(name for name, _package in project.imports)]
        needed = list(dict.fromkeys((*needed, *fetched, *own)))
        errors = self._load([*needed, *project.side_imports], self._own_code(folders), context)
        failed = [name for name in needed if name in errors]
        if others := [name for name in project.side_imports if name in errors]:
            message = _(
                "The project also imports {modules}, which the wizard could not supply. "
                "Its README may say where to get them."
            )
            context.notify(message.format(modules=_some(others)))
        if not failed:
            part_records.accept_compiled(self.environment)
        now = proofs.circumstances(self.environment, self.machine, self.catalog)
        proofs.record(self.environment, proofs.PROJECT, proofs.Proof(not failed, now))
        context.report(
            imports={name: errors.get(name, "").strip().rpartition("\n")[2] for name in needed}
        )
        if failed:
            message = _("Some of the project’s imports do not load: {modules}.")
            remedy = _("The rest is ready to use. The details say why these failed.")
            details = "\n".join(f"import {name}\n{errors[name]}" for name in failed[:_MOST_NAMED])
            raise WizardError(
                "project-imports", message.format(modules=_some(failed)), remedy, details
            )

    def _own_code(self, parts: list[Part]) -> child.Message:
        contents = Contents(self.environment.prefix)
        copied = (part for part in parts if not part.editable)
        wheels = part_records.wheels_of(copied, self.environment, contents)
        site_files = (path for wheel in wheels for path in contents.files_of(wheel))
        return {
            "own": [name for part in parts for name in part.modules],
            "folders": [part.where for part in parts if part.editable],
            "files": [str(self.environment.prefix / path) for path in site_files],
        }

    def _load(self, modules: list[str], own: child.Message, context: Context) -> dict[str, str]:
        """The error of each that fails. One that ends Python does not hide those after it."""
        answers: dict[str, str] = {}

        def on_reply(message: child.Message) -> None:
            answers[message["module"]] = message["error"]
            context.log(f"import {message['module']}: {'failed' if message['error'] else 'ok'}")
            context.emit(Progress(self.id, len(answers) / len(modules)))

        while left := [name for name in modules if name not in answers]:
            request = {"modules": list(dict.fromkeys((modules[0], *left))), **own}
            result = context.run(
                self.commands()[0],
                None,
                stdin=json.dumps(request).encode(),
                variables={"MPLBACKEND": "Agg", "PYTHONPATH": None},
                timeout_s=_DEADLINE_S,
                on_stdout=child.replies_to(on_reply, context.log),
            )
            unanswered = [name for name in left if name not in answers]
            # Without the framework, or after a wait that long, nothing is gained by going on.
            is_hopeless = result.timed_out or unanswered[:1] == modules[:1]
            for name in unanswered if is_hopeless else unanswered[:1]:
                answers[name] = f"{result.stderr[-2000:]}\n(exit status {result.exit_code})"
        return {name: error for name, error in answers.items() if error}


def _some(modules: list[str]) -> str:
    return ", ".join(modules[:_MOST_NAMED]) + ("…" if modules[_MOST_NAMED:] else "")
