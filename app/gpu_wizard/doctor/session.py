"""One visit to the doctor, as both fronts make it: test, diagnose, and then mend or restore."""

from dataclasses import dataclass
from functools import partial

from gpu_wizard.base.i18n import _
from gpu_wizard.doctor.examine import Diagnosis, examine
from gpu_wizard.doctor.python import Python
from gpu_wizard.doctor.repair import Repair
from gpu_wizard.doctor.repair_steps import Restore, Treatment
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.explain import explained
from gpu_wizard.jobs.job import targets_in_python
from gpu_wizard.jobs.plan import Targets
from gpu_wizard.jobs.workspace import Options
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.results import Verification


@dataclass(frozen=True)
class Visit:
    options: Options
    machine: Machine
    python: Python | None  # None: only the card and its driver

    def targets(self) -> Targets:
        if self.python is None:
            return {}
        return targets_in_python(
            self.python.path, self.options.home, self.machine, self.options.catalog
        )

    def diagnose(self, found: Verification) -> Diagnosis:
        python = self.python and Python.at(self.python.path)  # as it is now, after any repair
        return examine(self.machine, self.options.catalog, python, found)

    def repair(self, diagnosis: Diagnosis) -> tuple[list[str], Run]:
        options = self.options
        repair = Repair(diagnosis, self.machine, options.catalog, options.home, options.network)
        return repair.changes, self._run(repair.steps)

    def restoration(self) -> Run | None:
        """None if no repair has changed this Python."""
        treatment = self.python and Treatment(self.options.home, Python.at(self.python.path))
        if not (treatment and treatment.snapshot()):
            return None
        return self._run(
            [Restore(id="restore", title=_("Put the earlier packages back"), treatment=treatment)]
        )

    def _run(self, steps: list[Step]) -> Run:
        return Run(
            steps,
            self.options.home,
            self.options.network,
            explain=partial(explained, machine=self.machine),
        )
