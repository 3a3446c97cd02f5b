"""The steps that prove the result: the card itself, then each framework."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from gpu_wizard.base import Problem, WizardError, _, child, resource
from gpu_wizard.base.actions import Action, Command, Write
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.catalog import Catalog, Framework
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments import damage, probes, proofs
from gpu_wizard.model.environment import Environment, step_id
from gpu_wizard.model.home import SCRIPT_TEMP
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.results import ProbeResult

DEADLINE_S = 1200.0  # the driver may have to compile a whole framework for a new card
_STEERING = ("PYTHONPATH", "PYTHONHOME", "LD_PRELOAD")


@dataclass(frozen=True)
class Target:
    """A framework to prove, in any Python."""

    framework: Framework
    python: Path
    device: str
    environment: Environment | None = None  # if that Python is one of ours
    needs: tuple[str, ...] = ()


def card_tests(targets: Iterable[Target], catalog: Catalog, *after: str) -> list[Step]:
    vendors = dict.fromkeys(catalog.vendor(target.device) for target in targets)
    return [step for vendor in vendors for step in vendor.test_steps(after)]


def proof_steps(targets: Sequence[Target], machine: Machine, catalog: Catalog) -> list["Probe"]:
    steps = []
    for target in targets:
        made, framework = target.environment, target.framework
        place, title = made.name if made else framework.name, framework.title
        if place != framework.name:
            title += f" ({place})"
        if made and framework.name != made.framework:
            place += f"/{framework.name}"
        is_alone = sum(other.framework.name == framework.name for other in targets) == 1
        probe = Probe(
            id=step_id("verify", place),
            title=_("Test {name}").format(name=title),
            environment=made,
            needs=target.needs,
            target=target,
            reported_as=framework.name if is_alone else place,
            machine=machine,
            catalog=catalog,
        )
        steps.append(probe)
    return steps


@dataclass(frozen=True, kw_only=True)
class Probe(Step):
    """Runs in the student's Python, unactivated, as an IDE would start it."""

    kind: str = "verify"
    target: Target
    reported_as: str  # the framework's name, unless that is in several environments
    machine: Machine
    catalog: Catalog
    stage = Stage.VERIFY

    def commands(self) -> list[list[str]]:
        return [probes.command(self.target.python, self.target.framework.name, self.target.device)]

    def run(self, context: Context) -> None:
        result = self._compute(context)
        if result.problem:
            problem = self._damage(result.problem, context) or context.explain(result.problem)
            result = replace(result, problem=problem)
        if made := self.environment:
            result = replace(result, environment=made.name)
            now = proofs.circumstances(made, self.machine, self.catalog)
            proofs.record(made, result.framework, proofs.Proof(not result.problem, now))
        context.report_result(self.reported_as, result)
        if result.problem:
            raise WizardError.of(result.problem)

    def script(self, network: Network) -> Iterator[Action]:
        target, framework = self.target, self.target.framework
        for name in (
            "probes/probe.py",
            f"probes/prove_{framework.name}.py",
            *framework.probe_files,
        ):
            yield Write(SCRIPT_TEMP / name, resource(name).read_text("utf-8"))
        probe = SCRIPT_TEMP / "probes/probe.py"
        yield Command([target.python, probe, framework.name, target.device])

    def _compute(self, context: Context) -> ProbeResult:
        framework, device = self.target.framework, self.target.device
        answer: child.Message = {}
        activities = {
            "planned": _("{name} training"),
            "cpu": _("On the CPU"),
            "flops": _("Compute test"),
            "bandwidth": _("Memory test"),
        }

        def on_reply(message: child.Message) -> None:
            answer.update(message)
            if "timing" in message:
                activity = activities.get(message["timing"], "")
                context.report(activity=activity.format(name=framework.title))

        context.report(activity=_("Starting {name}").format(name=framework.title))
        on_stdout = child.replies_to(on_reply, context.log)
        argv, variables = self.commands()[0], context.home.students_variables()
        if not context.windowed:
            argv.append("--brief")
        outcome = context.run(
            argv, None, variables=variables, timeout_s=DEADLINE_S, on_stdout=on_stdout
        )
        context.report(activity="")
        planned = {"framework": framework.name, "title": framework.title, "device": device}
        result = msgspec.convert(answer | planned | {"step_id": self.id}, ProbeResult)
        if outcome.ok and answer.get("passed"):
            context.log(f"{framework.name} {result.version}: {result.where}")
            known = self.catalog.vendor(device).properties()
            return replace(result, properties=known | result.properties)
        details = outcome.stderr[-8000:] or f"(exit status {outcome.exit_code})"
        card = context.tally.verification.check
        if card and card.problem and card.device == device:  # the card's failure explains this one
            return replace(result, problem=replace(card.problem, details=details))
        message = _("The test calculation failed on the chosen device ({device}).")
        if outcome.timed_out:
            message = _("The test calculation did not finish on the chosen device ({device}).")
        problem = Problem("probe-failed", message.format(device=device), "", details)
        return replace(result, problem=problem)

    def _damage(self, problem: Problem, context: Context) -> Problem | None:
        """If our own files have gone bad, makes the steps that install them due again."""
        environment = self.environment
        # A run that only verifies has a scratch home, and changes nothing in the real one.
        if not environment or environment.home != context.home or problem.cause not in UNEXPLAINED:
            return None
        if stray := self._stray_variables(context):
            message = _("The variable {names} makes Python load the wrong files.")
            remedy = _("Remove that variable, unless you set it on purpose.")
            return Problem("stray-variable", message.format(names=stray), remedy, problem.details)
        return damage.diagnose(problem, environment, ("conda", "wheel"), context)

    def _stray_variables(self, context: Context) -> str:
        """Those to blame, before a student's harmless edit is."""
        without = dict.fromkeys(name for name in _STEERING if os.environ.get(name))
        argv, rest = self.commands()[0], context.home.students_variables() | without
        is_cured = without and context.run(argv, None, variables=rest, timeout_s=DEADLINE_S).ok
        return ", ".join(without) if is_cured else ""
