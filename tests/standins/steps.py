"""Steps that only act their part, so that the window can be walked through any machine's plan."""

import threading
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

from gpu_wizard.base import power
from gpu_wizard.base.errors import RESTART_NEEDED, Cancelled, WizardError
from gpu_wizard.engine.events import Downloading, FileProgress
from gpu_wizard.environments.prove_project import ProveProject
from gpu_wizard.jobs import job
from gpu_wizard.model.results import ProbeResult
from tests.standins.gpus import MEASURED


@dataclass
class Rehearsal:
    real: set[str] = field(default_factory=lambda: {"note"})  # ids of steps that do run
    failures: dict[str, WizardError] = field(default_factory=dict)  # each is raised once
    held: set[str] = field(default_factory=set)  # these run until they are taken out
    restarted: threading.Event = field(default_factory=threading.Event)

    def take_over(self, monkeypatch):
        plan = job.plan
        monkeypatch.setattr(job, "plan", lambda *inputs: list(map(self._cast, plan(*inputs))))
        monkeypatch.setattr(job.Job, "check_host", lambda _job: None)
        monkeypatch.setattr(job.Changes, "before", lambda *_arguments: None)  # nothing will change
        monkeypatch.setattr(power, "restart", self._restart)

    def _restart(self):
        self.restarted.set()
        return SimpleNamespace(ok=True)

    def _cast(self, step):
        if step.id in self.real:
            return step

        class Understudy(type(step)):
            is_done = staticmethod(lambda: None)
            run = staticmethod(lambda context: self._act(step, context))

        return Understudy(**vars(step))

    def _act(self, step, context):
        kind, name = step.kind, step.environment.name if step.environment else step.id
        context.log(f"A stand-in for {step.id}")
        if kind == "download":
            file = FileProgress(f"{name}.whl", name, 10**9, 10**8, False, step.id in self.failures)
            context.emit(Downloading(step.id, (file,), file.held_bytes))
        while step.id in self.held:
            if context.cancel.wait(0.01):
                raise Cancelled
        if step.id in self.failures:
            raise self.failures.pop(step.id)
        if kind == "restart" and not self.restarted.is_set():
            raise WizardError(RESTART_NEEDED, "The driver starts with the computer.")
        if isinstance(step, ProveProject):
            context.report(
                imports={name: "" for name, _package in step.environment.recipe.project.imports}
            )
        elif kind == "verify":
            framework, device = step.target.framework, step.target.device
            named = {"framework": framework.name, "title": framework.title, "step_id": step.id}
            times = {"step_seconds": 0.01, "cpu_step_seconds": None if device == "cpu" else 0.2}
            result = ProbeResult(**named, **times, device=device, version="1.0", where="a stand-in")
            result = replace(result, **MEASURED.get(device, {}))
            context.report_result(name, result)
