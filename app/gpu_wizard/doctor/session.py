"""The doctor, as both fronts use it: test, diagnose, and then repair or restore."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial

from gpu_wizard.base import _
from gpu_wizard.doctor.compiled import modules_to_load
from gpu_wizard.doctor.conflicts import unmet_needs
from gpu_wizard.doctor.examine import Diagnosis, examine
from gpu_wizard.doctor.repair import Repair
from gpu_wizard.engine.guard import Guard
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import probes
from gpu_wizard.environments.prove import Target
from gpu_wizard.environments.repairing.baseline import Baseline
from gpu_wizard.environments.repairing.record import History, Record
from gpu_wizard.environments.repairing.steps import CheckImports, Restore
from gpu_wizard.explain import explained
from gpu_wizard.explain.causes import Finding
from gpu_wizard.jobs import editing, upkeep
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.verifying import gpu_offers, targets_in_python, verification
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python
from gpu_wizard.model.results import Module, Remedy, Verification


@dataclass(frozen=True)
class DoctorSession:
    workspace: Workspace
    machine: Machine
    python: Python | None  # None: only the card and its driver

    def made(self) -> Environment | None:
        """The environment, if this Python is one of ours."""
        ours = upkeep.described(self.workspace.home, self.workspace.catalog)
        return next((one for one in ours if self.python and one.python == self.python.path), None)

    def targets(self) -> list[Target]:
        python = self.python
        if not (python and (python.frameworks or self.made())):
            return []
        return targets_in_python(python.path, self.workspace, self.machine)

    def tests(self) -> AbstractContextManager[Run]:
        """What to run before `diagnose`."""
        steps = list[Step]()
        python = self.python and replace(self.python)  # a copy reads its packages afresh
        if python and (modules := self._modules(python)):
            title = _("Load the compiled packages")
            steps.append(
                CheckImports(title=title, python=python.path, modules=modules, made=self.made())
            )
        return verification(self.targets(), self.machine, self.workspace.catalog, steps)

    def diagnose(self, found: Verification) -> Diagnosis:
        catalog, made = self.workspace.catalog, self.made()
        python = self.python and probes.describe(self.python.path, catalog)  # as it is by now
        diagnosis = examine(self.machine, catalog, python, found, Baseline.of(made))
        meaning = _("This environment works, but it does not use the graphics card.")
        offers = gpu_offers(self.targets(), self.machine, catalog) if made else []
        unused = {Finding("gpu-unused", meaning, offer, ""): Remedy() for offer in offers}
        return replace(diagnosis, remedy_for=diagnosis.remedy_for | unused, is_ours=bool(made))

    def repair(self, diagnosis: Diagnosis) -> tuple[list[str], Run]:
        made = self.made()
        if made and any(remedy.frameworks for remedy in diagnosis.remedies):
            # Ours get another build as they got the first, which keeps their receipt true.
            spec = editing.as_it_is(made, self.workspace, self.machine)
            job = Job.start(self.workspace, spec, self.machine)
            return [job.choice.title_of(made.name)], job.run
        repair = Repair(diagnosis, self.machine, self.workspace, self.targets())
        return repair.changes, self._run(repair.steps, repair.guard)

    def restoration(self) -> Run | None:
        """None if no repair has changed this Python."""
        python = self.python
        if not (python and self.restorable()):
            return None
        title = _("Restore the previous packages")
        return self._run([Restore(kind="restore", title=title, python=python)])

    def restorable(self) -> Record | None:
        python = self.python
        return History.of(self.workspace.home, python.prefix).record_of(python) if python else None

    def _modules(self, python: Python) -> dict[str, Module]:
        catalog, baseline = self.workspace.catalog, Baseline.of(self.made())
        unmet = unmet_needs(python, catalog, baseline)
        return modules_to_load(python, catalog, unmet, baseline.parts)

    def _run(self, steps: list[Step], guard: Guard | None = None) -> Run:
        explain = partial(explained, machine=self.machine, catalog=self.workspace.catalog)
        return Run(steps, self.workspace.home, self.workspace.network, explain=explain, guard=guard)
