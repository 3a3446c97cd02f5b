"""Reads an error message or a whole log, and names its cause. It runs and changes nothing."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace

from gpu_wizard.base import N_, Problem, _, bundled_toml
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.catalog import Catalog
from gpu_wizard.explain.case import Case
from gpu_wizard.explain.causes import Check, Finding, cause
from gpu_wizard.explain.log import Log
from gpu_wizard.explain.ranking import ranked
from gpu_wizard.explain.rules import RULES
from gpu_wizard.explain.shells import Shell, shell_for
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python

UNKNOWN = N_(
    "The wizard does not recognise this error. Checking the Python that you used may find the "
    "cause. If not, save a report to share when you ask for help."
)
POSSIBILITIES = N_("The text does not show the cause for certain. These are the possibilities:")
CHECKS: dict[Check, str] = {
    "python": N_("To find out, check the Python that you used."),
    "card": N_("To find out, test the graphics card."),
    "monitor": N_("To find out, watch the card’s memory while the program runs."),
    "project": N_("To find out, let the wizard work out what the project needs here."),
}


@dataclass(frozen=True)
class Explanation:
    findings: tuple[Finding, ...]  # the most likely first
    hints: tuple[str, ...]  # on mistakes in the program

    @property
    def is_open(self) -> bool:
        """Whether the findings are only possibilities."""
        return bool(self.findings) and self.findings[0].confidence == "possible"

    @property
    def check(self) -> Check | None:
        """The one that settles the most possibilities. Checking a Python also tests the card."""
        if not self.is_open:
            return None
        known = filter(None, (cause(finding.cause) for finding in self.findings))
        checks = [one.check for one in known if one.check]
        if checks[:1] == ["card"] and "python" in checks:
            return "python"
        return checks[0] if checks else None


def explain(
    text: str,
    machine: Machine,
    catalog: Catalog,
    shell: Shell | None = None,
    python: Python | None = None,
    variables: Collection[str] | None = None,
) -> Explanation:
    """`python` is the one that the student believes ran the program."""
    log = Log(text)
    case = Case(log, machine, catalog, python, variables)
    known = bundled_toml("explain", "hints.toml")["hint"]
    hints = tuple(_(hint["text"]) for hint in known if any(map(log.find, hint["signs"])))
    matches = [match for rule in RULES for match in rule(case)]
    shell = shell or shell_for(case.system, text[:100_000])
    findings: dict[str, Finding] = {}
    for match in ranked(matches, case, bool(hints)):
        finding = match.cause.finding(log.evidence(match.where), shell, needs=match.needs)
        meaning = f"{finding.meaning} {match.detail}".strip()
        finding = replace(finding, meaning=meaning, confidence=match.confidence)
        findings.setdefault(finding.cause, finding)
    return Explanation(tuple(findings.values()), hints)


def first_fault(
    text: str, machine: Machine, catalog: Catalog, python: Python | None = None
) -> Finding | None:
    """In the output of a program that the wizard itself ran, and whose variables it knows."""
    variables = python.variables if python else tuple(os.environ)
    findings = explain(text, machine, catalog, python=python, variables=variables).findings
    return next((finding for finding in findings if finding.cause != "harmless"), None)


def explained(problem: Problem, machine: Machine, catalog: Catalog) -> Problem:
    """Gives one of our own failures its cause, where the raw output shows one."""
    if problem.cause not in UNEXPLAINED:
        return problem
    found = first_fault(problem.details, machine, catalog)
    if found and (found.confidence != "possible" or _is_worth_a_guess(found)):
        message = f"{problem.message} {found.headline}"
        return Problem(found.cause, message, found.fix, problem.details)
    remedy = problem.remedy or _(
        "Please retry. If it happens again, save a report to share when you ask for help."
    )
    return replace(problem, remedy=remedy)


def _is_worth_a_guess(finding: Finding) -> bool:
    """The wizard chose the packages itself, so a guess about those would only mislead."""
    known = cause(finding.cause)
    is_about_the_computer = bool(known and (known.cure or known.check == "card"))
    is_about_the_network = finding.cause in ("download-timeout", "proxy-misconfigured")
    return is_about_the_network or (is_about_the_computer and finding.cause != "broken-framework")
