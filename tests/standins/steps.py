"""Steps that only act their part, so that the window can be walked through any machine's plan."""

import threading
from dataclasses import dataclass, field
from types import SimpleNamespace

from gpu_wizard.base import power
from gpu_wizard.base.errors import RESTART_NEEDED, Cancelled, WizardError
from gpu_wizard.engine.events import Downloading, FileProgress
from gpu_wizard.engine.step import Step
from gpu_wizard.jobs import job
from gpu_wizard.model.results import ProbeResult


@dataclass
class Rehearsal:
    real: set[str] = field(default_factory=lambda: {"note"})  # ids of steps that do run
    failures: dict[str, WizardError] = field(default_factory=dict)  # each is raised once
    held: set[str] = field(default_factory=set)  # these run until they are taken out
    restarted: threading.Event = field(default_factory=threading.Event)

    def take_over(self, monkeypatch):
        plan = job.plan
        monkeypatch.setattr(job, "plan", lambda system: list(map(self._cast, plan(system))))
        monkeypatch.setattr(job.Job, "check_host", lambda _job: None)
        monkeypatch.setattr(power, "restart", self._restart)

    def _restart(self):
        self.restarted.set()
        return SimpleNamespace(ok=True)

    def _cast(self, step):
        if step.id in self.real:
            return step

        class Understudy(Step):
            stage, admin = step.stage, step.admin
            commands = staticmethod(step.commands)
            run = staticmethod(lambda context: self._act(step, context))

        return Understudy(id=step.id, title=step.title, needs=step.needs)

    def _act(self, step, context):
        kind, _colon, name = step.id.partition(":")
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
        if kind == "verify" and name != "gpu":
            result = ProbeResult(device=step.device, version="1.0", where="a stand-in")
            context.report(frameworks=context.tally.verification.frameworks | {name: result})
