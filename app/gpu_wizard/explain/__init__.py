"""Reads an error message or a whole log, and names its cause. Pure, apart from its data file."""

from dataclasses import replace
from functools import reduce

from gpu_wizard.base import N_, Problem, _
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.catalog import Catalog
from gpu_wizard.catalog.vendor import Tiebreak
from gpu_wizard.explain.causes import Certainty, Finding, Match, all_causes, cause
from gpu_wizard.explain.log import Log
from gpu_wizard.explain.shells import Shell, shell_for
from gpu_wizard.model.machine import Machine

UNKNOWN = N_(
    "The wizard does not recognise this error. "
    "It may come from the program itself rather than from your set-up."
)


def explain(
    text: str, machine: Machine, catalog: Catalog, shell: Shell | None = None
) -> list[Finding]:
    """Most likely first, and empty rather than a guess."""
    log = Log(text)
    system = log.system or machine.os
    matches = [match for cause in all_causes() if (match := cause.match(log, system, machine.os))]
    shell = shell or shell_for(system, text)
    findings: dict[str, Finding] = {}
    for match in _rank(matches, log, machine, catalog):
        findings.setdefault(match.cause.id, match.cause.finding(match.evidence, shell))
    return list(findings.values())


def first_fault(text: str, machine: Machine, catalog: Catalog) -> Finding | None:
    findings = explain(text, machine, catalog)
    return next((finding for finding in findings if finding.cause != "harmless"), None)


def explained(problem: Problem, machine: Machine, catalog: Catalog) -> Problem:
    """Gives one of our own failures its cause, where the raw output shows one."""
    if problem.cause not in UNEXPLAINED:
        return problem
    if found := first_fault(problem.details, machine, catalog):
        message = f"{problem.message} {found.meaning}"
        return Problem(found.cause, message, found.fix, problem.details)
    remedy = problem.remedy or _(
        "Please retry. If it happens again, save a report to share when you ask for help."
    )
    return replace(problem, remedy=remedy)


def _rank(matches: list[Match], log: Log, machine: Machine, catalog: Catalog) -> list[Match]:
    """By certainty, and then in the order of the data file, which puts deeper causes first."""
    for vendor in catalog.vendors:
        matches = reduce(_settle, vendor.tiebreaks(log.find, machine, catalog), matches)
    real = [match for match in matches if match.cause.id != "harmless"]
    if not real and log.find("traceback \\(most recent call last\\)"):
        return []  # harmless lines above an error that we do not know
    return sorted(real or matches, key=lambda match: -match.certainty)


def _settle(matches: list[Match], tiebreak: Tiebreak) -> list[Match]:
    """Replaces the rivals by the one that the facts point to, unless the log itself is sure."""
    rivals, decide = tiebreak
    contest = [match for match in matches if match.cause.id in rivals]
    undecided = contest and all(match.certainty < Certainty.SURE for match in contest)
    winner = cause(decide() or "") if undecided else None
    if winner is None:
        return matches
    settled = [match for match in matches if match not in contest]
    settled.insert(matches.index(contest[0]), Match(winner, Certainty.LIKELY, contest[0].evidence))
    return settled
