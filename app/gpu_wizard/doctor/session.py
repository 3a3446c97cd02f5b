"""The doctor, as both fronts use it: test, diagnose, and then repair or restore."""

from dataclasses import dataclass, replace
from functools import partial

from gpu_wizard.base import _
from gpu_wizard.doctor.examine import Diagnosis, examine
from gpu_wizard.doctor.repair import Repair
from gpu_wizard.doctor.repair_steps import PackageChange, Restore
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import probes
from gpu_wizard.environments.prove import Target
from gpu_wizard.explain import explained
from gpu_wizard.explain.causes import Finding
from gpu_wizard.jobs.verifying import gpu_offers, targets_in_home, targets_in_python
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python
from gpu_wizard.model.results import Verification


@dataclass(frozen=True)
class DoctorSession:
    workspace: Workspace
    machine: Machine
    python: Python | None  # None: only the card and its driver

    def targets(self) -> list[Target]:
        python = self.python
        return targets_in_python(python.path, self.workspace, self.machine) if python else []

    def diagnose(self, found: Verification) -> Diagnosis:
        catalog, python = self.workspace.catalog, self._python_now()
        diagnosis = examine(self.machine, catalog, python, found)
        ours = [
            one for one in targets_in_home(self.workspace) if python and one.python == python.path
        ]
        meaning = _("This environment works, but it does not use the graphics card.")
        offers = gpu_offers(ours, self.machine, catalog)
        unused = (Finding("gpu-unused", meaning, offer, "") for offer in offers)
        return replace(diagnosis, findings=(*diagnosis.findings, *unused))

    def repair(self, diagnosis: Diagnosis) -> tuple[list[str], Run]:
        repair = Repair(diagnosis, self.machine, self.workspace)
        return repair.changes, self._run(repair.steps)

    def restoration(self) -> Run | None:
        """None if no repair has changed this Python."""
        python = self._python_now()
        change = python and PackageChange(self.workspace.home, python)
        if not (change and change.snapshot()):
            return None
        title = _("Restore the previous packages")
        return self._run([Restore(kind="restore", title=title, change=change)])

    def _python_now(self) -> Python | None:
        return self.python and probes.describe(self.python.path, self.workspace.catalog)

    def _run(self, steps: list[Step]) -> Run:
        explain = partial(explained, machine=self.machine, catalog=self.workspace.catalog)
        return Run(steps, self.workspace.home, self.workspace.network, explain=explain)
