"""A report's verdict: whether this computer is ready for the course, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gpu_wizard.base import _
from gpu_wizard.engine.run import Run
from gpu_wizard.explain.causes import Finding
from gpu_wizard.jobs import states, upkeep
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.build import CPU
from gpu_wizard.model.machine import Machine

State = Literal["ready", "cpu", "unchecked", "not-ready"]


@dataclass(frozen=True)
class Verdict:
    state: State
    cause: str = ""
    reason: str = ""
    is_sure: bool = True  # of the cause

    @property
    def label(self) -> str:
        return {
            "ready": _("Ready"),
            "cpu": _("Ready, on the CPU"),
            "unchecked": _("Not checked"),
            "not-ready": _("Not ready"),
        }[self.state]


def of_the_home(
    workspace: Workspace, machine: Machine, names: Sequence[str], obstacle: Verdict | None
) -> Verdict | None:
    """Of the course's environments, or else of all. None if there are none, and no course.

    A known `obstacle` is a better reason than "not installed" or "broken", so it replaces those.
    """
    every = {made.name: made for made in upkeep.described(workspace.home, workspace.catalog)}
    if absent := [name for name in names if name not in every]:
        message = _("“{name}” is not installed.").format(name=absent[0])
        return obstacle or Verdict("not-ready", "not-installed", message)
    judged = [every[name] for name in names or every]
    found = [states.state_of(made, machine, workspace.catalog) for made in judged]
    if broken := [state for state in found if state.word == "broken"]:
        return obstacle or Verdict("not-ready", "environment-broken", broken[0].reason)
    if unchecked := [state for state in found if state.word == "unchecked"]:
        return Verdict("unchecked", reason=unchecked[0].reason)
    devices = [member.build.device for made in judged for member in made.members]
    return _ready(devices) if judged else None


def of_the_tests(runs: Sequence[Run], obstacle: Verdict | None) -> Verdict:
    results = [result for run in runs for result in run.tally.verification.frameworks.values()]
    if not results:
        return obstacle or Verdict("not-ready", "not-installed", _("No framework is installed."))
    if obstacle and any(run.in_state("failed") for run in runs):
        return obstacle
    return _ready([result.device for result in results])


def first_obstacle(runs: Sequence[Run], findings: Sequence[Finding]) -> Verdict | None:
    """The doctor's first finding, which says most, or else the first failed step."""
    if findings:
        first = findings[0]
        return Verdict("not-ready", first.cause, first.headline, first.confidence != "possible")
    problems = (record.problem for run in runs for record in run.records.values())
    return next((Verdict("not-ready", one.cause, one.message) for one in problems if one), None)


def _ready(devices: list[str]) -> Verdict:
    return Verdict("cpu" if CPU in devices else "ready")
