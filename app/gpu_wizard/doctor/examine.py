"""Puts the machine's state, the checks and the probes' own errors together into findings."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Catalog, CheckSubject
from gpu_wizard.catalog.known_packages import true_name
from gpu_wizard.doctor import conflicts, failures, launchers
from gpu_wizard.doctor.compiled import modules_to_load
from gpu_wizard.doctor.failures import Failure
from gpu_wizard.doctor.launchers import Launcher
from gpu_wizard.environments.repairing.baseline import Baseline
from gpu_wizard.environments.repairing.needs import Need
from gpu_wizard.explain.causes import Finding, cause
from gpu_wizard.explain.shells import shell_for
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python
from gpu_wizard.model.results import (
    CONFIDENCES,
    GpuCheck,
    Module,
    Remedy,
    Symptom,
    Urgency,
    Verification,
)

_SYSTEM_CURES = {"driver", "windows"}  # a repair can make these without a remedy for the Python


@dataclass(frozen=True)
class Diagnosis:
    python: Python | None
    remedy_for: dict[Finding, Remedy]  # in the order in which to show them
    found: Verification = field(default_factory=Verification)
    launchers: tuple[Launcher, ...] = ()
    modules: dict[str, Module] = field(default_factory=dict)  # a repair must import these again
    unrepairable: frozenset[str] = frozenset()  # frameworks whose test no repair can make pass
    is_ours: bool = False  # then it has a terminal of its own, and no other is meant to start it

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(self.remedy_for)

    @property
    def remedies(self) -> list[Remedy]:
        return [remedy for remedy in self.remedy_for.values() if remedy != Remedy()]

    @property
    def other_launchers(self) -> list[Launcher]:
        others = (one for one in self.launchers if self.python and not one.starts(self.python))
        return [one for one in others if one.kernel or not self.is_ours]

    @property
    def cures(self) -> set[str | None]:
        """The kinds of repair that the findings' causes call for."""
        return {known.cure for finding in self.findings if (known := cause(finding.cause))}

    @property
    def is_fixable(self) -> bool:
        return any(map(self.can_fix, self.findings))

    def can_fix(self, finding: Finding) -> bool:
        known = cause(finding.cause)
        return self.remedy_for[finding] != Remedy() or bool(known and known.cure in _SYSTEM_CURES)


def examine(
    machine: Machine,
    catalog: Catalog,
    python: Python | None,
    found: Verification,
    baseline: Baseline | None = None,
) -> Diagnosis:
    """`baseline` is given for one of our environments."""
    baseline = baseline or Baseline()
    remedy_for = dict.fromkeys(_card_findings(machine, catalog, found.check), Remedy())
    if python is None:
        return Diagnosis(None, remedy_for, found)
    subject = CheckSubject(machine, catalog, python, found.frameworks)
    starters = launchers.launchers(python, catalog)
    unmet = conflicts.unmet_needs(python, catalog, baseline)
    modules = modules_to_load(python, catalog, unmet, baseline.parts)
    failed = failures.failures(subject, modules, found.import_errors)
    symptoms = _python_symptoms(subject, baseline, unmet, failed, has_card_fault=bool(remedy_for))
    symptoms += launchers.symptoms(starters, python)
    symptoms.sort(key=lambda one: (one.urgency, CONFIDENCES.index(one.confidence)))
    for symptom in symptoms:
        finding = _as_finding(symptom, machine, python)
        # The card's test and the Python's checks can see the same hidden card.
        same = (other for other in remedy_for if replace(other, fix=finding.fix) == finding)
        remedy_for[next(same, finding)] = symptom.remedy
    stuck = {true_name(name) for one in symptoms if one.remedy == Remedy() for name in one.about}
    mended = {name for one in symptoms for name in one.remedy.mends}
    return Diagnosis(python, remedy_for, found, tuple(starters), modules, frozenset(stuck - mended))


def _card_findings(machine: Machine, catalog: Catalog, test: GpuCheck | None) -> list[Finding]:
    symptoms = (one for vendor in catalog.vendors for one in vendor.card_checks(machine, test))
    findings = [_as_finding(symptom, machine) for symptom in symptoms]
    if not findings and (problem := test and test.problem):
        # The card's own test knows the driver's error by number, and says more than a log could.
        return [Finding(problem.cause, problem.message, problem.remedy, problem.details)]
    return findings


def _python_symptoms(
    subject: CheckSubject,
    baseline: Baseline,
    unmet: list[Need],
    failed: list[Failure],
    has_card_fault: bool,
) -> list[Symptom]:
    python, catalog = subject.python, subject.catalog
    ignored = set(os.environ) - set(python.variables)  # by that Python, as after a repair
    checked = [one for one in _run_checks(subject) if ignored.isdisjoint(one.remedy.unset)]
    # What these checks replace or remove needs no second opinion.
    replaced = {package_name(line) for one in checked for line in one.remedy.packages}
    replaced.update(name for one in checked for name in one.remedy.remove)
    for framework in (name for one in checked for name in one.remedy.frameworks):
        replaced.update(subject.packages_of(framework), catalog.frameworks[framework].companions)
    unmet = [need for need in unmet if replaced.isdisjoint((need.owner, need.requirement.name))]

    if has_card_fault or any(symptom.urgency != Urgency.ASIDE for symptom in checked):
        failed = [one for one in failed if not one.is_framework]  # they only echo what is known
    conflicting = list(conflicts.symptoms(unmet, python, catalog, baseline))
    return [*checked, *failures.symptoms(failed, conflicting, subject)]


def _as_finding(symptom: Symptom, machine: Machine, python: Python | None = None) -> Finding:
    known, remedy = cause(symptom.cause), symptom.remedy
    assert known
    # The command to type, where plain pip can do it. "python" may well start another one.
    is_plain = len(remedy.packages) == 1 and not (remedy.reinstall or remedy.remove or remedy.pages)
    finding = known.finding(
        symptom.evidence,
        shell_for(machine.os),
        unset=remedy.unset[0] if remedy.unset else "",
        needs=remedy.packages[0] if is_plain else "",
        python=str(python.path) if python else "python",
    )
    return replace(finding, confidence=symptom.confidence, fix=symptom.advice or finding.fix)


def _run_checks(subject: CheckSubject) -> Iterator[Symptom]:
    python, catalog = subject.python, subject.catalog
    if python.bits == 32:
        yield Symptom("python-32bit", str(python.path))
    for vendor in catalog.vendors:
        yield from vendor.checks(subject)
    for framework in catalog.frameworks.values():
        yield from framework.checks(subject)
        if framework.name in python.frameworks or not framework.importable:
            for name, harmful in framework.harmful_variables.items():
                if name in os.environ and re.fullmatch(harmful, os.environ[name]):
                    yield Symptom.of_variable(name)
