"""The steps that prove the result: the card itself, then each framework."""

from dataclasses import dataclass, replace
from pathlib import Path

from gpu_wizard.base.errors import UNEXPLAINED, Problem, WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Stage
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import audit, probes
from gpu_wizard.hardware.nvidia import card_test as gpu_check
from gpu_wizard.model.environment import environments


@dataclass(frozen=True, kw_only=True)
class CheckGpu(Step):
    stage = Stage.VERIFY

    def run(self, context: Context) -> None:
        context.report(check=None)
        check = gpu_check.run(context)
        context.report(check=check)
        if check.problem:
            raise WizardError.of(check.problem)


@dataclass(frozen=True, kw_only=True)
class Probe(Step):
    framework: str
    python: Path
    device: str
    stage = Stage.VERIFY

    def commands(self) -> list[list[str]]:
        return [probes.command(self.python, self.framework, self.device)]

    def run(self, context: Context) -> None:
        result = probes.run(self.python, self.framework, self.device, context)
        if result.problem:
            problem = self._damage(result.problem, context) or context.explain(result.problem)
            result = replace(result, problem=problem)
        context.report(frameworks={**context.tally.verification.frameworks, self.framework: result})
        if result.problem:
            raise WizardError.of(result.problem)

    def _damage(self, problem: Problem, context: Context) -> Problem | None:
        """If our own files have gone bad, makes the steps that install them due again."""
        environment = next((x for x in environments(context.home) if x.python == self.python), None)
        if environment is None or problem.cause not in UNEXPLAINED:
            return None
        context.log(_("Checking the installed files…"))
        found = list(audit.damaged(environment, context.cancel))
        if not found:
            return None
        for kind in {each.kind for each in found}:
            environment.set_stamp(kind, "")
            # It holds the same files, by hard links.
            context.home.discard(context.home.unpacked(kind))
        message = _("Installed files are missing or changed: {count}, such as {path}.")
        return Problem(
            "environment-damaged",
            message.format(count=len(found), path=found[0].path),
            _("Retry to put the originals back. If it happens again, check your virus scanner."),
            problem.details,
        )
