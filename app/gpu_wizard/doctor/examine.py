"""Puts the machine's state, the checks and the probes' own errors together into findings."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gpu_wizard.base import at_least
from gpu_wizard.catalog import Catalog, CheckSubject, Framework
from gpu_wizard.explain import first_fault
from gpu_wizard.explain.causes import Finding, cause
from gpu_wizard.explain.shells import shell_for
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python
from gpu_wizard.model.results import Remedy, Symptom, Urgency, Verification

_NUMPY_1 = Remedy(packages=("numpy<2",))


@dataclass(frozen=True)
class Diagnosis:
    python: Python | None
    findings: tuple[Finding, ...]
    remedies: tuple[Remedy, ...]

    @property
    def cures(self) -> set[str | None]:
        """What causes.toml says of its findings."""
        return {known.cure for finding in self.findings if (known := cause(finding.cause))}

    @property
    def is_fixable(self) -> bool:
        in_system = self.cures & {"driver", "windows"}
        return bool(in_system) or any(remedy != Remedy() for remedy in self.remedies)


def examine(
    machine: Machine, catalog: Catalog, python: Python | None, found: Verification
) -> Diagnosis:
    findings, symptoms = list[Finding](), []
    for vendor in catalog.vendors:
        findings += [_worded(one, machine) for one in vendor.card_checks(machine, found.check)]
    if not findings and (problem := found.check and found.check.problem):
        # The card's own test knows the driver's error by number, and says more than a log could.
        findings.append(Finding(problem.cause, problem.message, problem.remedy, problem.details))
    if python:
        subject = CheckSubject(machine, catalog, python, found.frameworks)
        symptoms = list(_checked(subject))
        # Otherwise the probes only echo what is known.
        if not findings and all(symptom.urgency == Urgency.ASIDE for symptom in symptoms):
            symptoms += _of_the_probes(subject)
        ignored = set(os.environ) - set(python.variables)  # by that Python, as after a repair
        symptoms = [symptom for symptom in symptoms if ignored.isdisjoint(symptom.remedy.unset)]
    symptoms.sort(key=lambda symptom: symptom.urgency)
    findings += [_worded(symptom, machine) for symptom in symptoms]
    unique = {(one.cause, one.cause == "stray-variable" and one.evidence): one for one in findings}
    return Diagnosis(python, tuple(unique.values()), tuple(symptom.remedy for symptom in symptoms))


def _of_the_probes(subject: CheckSubject) -> Iterator[Symptom]:
    for result in subject.results.values():
        if not result.problem:
            continue
        details = result.problem.details
        unknown = Finding("broken-framework", "", "", details.strip().rpartition("\n")[2])
        first = first_fault(details, subject.machine, subject.catalog) or unknown
        own = subject.catalog.frameworks[result.framework].remedy(first.cause, subject)
        remedy = own or _usual_remedy(first.cause, result.framework)
        yield Symptom(first.cause, first.evidence, remedy)


def _usual_remedy(cause_id: str, framework: str) -> Remedy:
    if (known := cause(cause_id)) and known.cure == "build":
        return Remedy(frameworks=(framework,))
    return _NUMPY_1 if cause_id == "numpy2-abi" else Remedy()


def _worded(symptom: Symptom, machine: Machine) -> Finding:
    known = cause(symptom.cause)
    assert known
    return known.finding(symptom.evidence, shell_for(machine.os), *symptom.remedy.unset[:1])


def _checked(subject: CheckSubject) -> Iterator[Symptom]:
    python, catalog = subject.python, subject.catalog
    if python.bits == 32:
        yield Symptom("python-32bit", str(python.path))
    for vendor in catalog.vendors:
        yield from vendor.checks(subject)
    for framework in catalog.frameworks.values():
        yield from _numpy_too_new(framework, python.versions)
        yield from framework.checks(subject)
        if framework.name in python.frameworks or not framework.importable:
            for name, harmful in framework.harmful_variables.items():
                if name in os.environ and re.fullmatch(harmful, os.environ[name]):
                    yield Symptom.of_variable(name)


def _numpy_too_new(framework: Framework, versions: dict[str, str]) -> Iterator[Symptom]:
    has_numpy_2 = at_least(versions.get("numpy", "0"), "2")
    for name, first in framework.first_for_numpy_2.items():
        if has_numpy_2 and not at_least(versions.get(name, first), first):
            evidence = f"{name} {versions[name]}, numpy {versions['numpy']}"
            yield Symptom("numpy2-abi", evidence, _NUMPY_1)
