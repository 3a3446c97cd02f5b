"""Reads an error message or a whole log, and names its cause. Pure, apart from its data file."""

from dataclasses import replace

from gpu_wizard.base.errors import UNEXPLAINED, Problem
from gpu_wizard.base.i18n import _
from gpu_wizard.explain import ranking as referee
from gpu_wizard.explain.causes import Finding, all_causes
from gpu_wizard.explain.log import Log
from gpu_wizard.explain.shells import Shell, shell_for
from gpu_wizard.model.machine import Machine

__all__ = ["Finding", "explain", "explained"]


def explain(text: str, machine: Machine, shell: Shell | None = None) -> list[Finding]:
    """Most likely first, and empty rather than a guess."""
    log = Log(text)
    system = log.system or machine.os
    clues = [clue for cause in all_causes() if (clue := cause.clue_in(log, system, machine.os))]
    shell = shell or shell_for(system, text)
    findings: dict[str, Finding] = {}
    for clue in referee.rank(clues, log, machine):
        findings.setdefault(clue.cause.id, clue.cause.finding(clue.evidence, shell))
    return list(findings.values())


def explained(problem: Problem, machine: Machine) -> Problem:
    """Gives one of our own failures its cause, where the raw output shows one."""
    if problem.cause not in UNEXPLAINED:
        return problem
    found = next((x for x in explain(problem.details, machine) if x.cause != "harmless"), None)
    if found is None:
        return replace(
            problem, remedy=problem.remedy or _("Retry. If it happens again, save a report.")
        )
    return Problem(found.cause, f"{problem.message} {found.meaning}", found.fix, problem.details)
