"""Puts the machine's state, the checks and the probes' own errors together into findings."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.doctor import checks
from gpu_wizard.doctor.checks import Patient, Remedy, Symptom
from gpu_wizard.doctor.python import Python
from gpu_wizard.explain import Finding, explain
from gpu_wizard.explain.causes import cause
from gpu_wizard.explain.ranking import driver_cause
from gpu_wizard.explain.shells import shell_for
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.results import Verification

DRIVER_CAUSES = (
    "driver-missing",
    "driver-not-loaded",
    "secure-boot",
    "taichi-driver-symbol-missing",
)
SYSTEM_CAUSES = (*DRIVER_CAUSES, "vc-runtime-missing", "long-paths")
_CURED_BY_THE_RIGHT_BUILD = {
    *("torch-cpu-only", "jax-cpu-only", "gpu-too-new", "gpu-too-old"),
    *("driver-too-old", "glibc-too-old"),
    *("cuda-runtime-missing", "cudnn-missing", "cudnn-version-mismatch", "torch-libomp-missing"),
    "broken-framework",
}


@dataclass(frozen=True)
class Diagnosis:
    python: Python | None
    findings: tuple[Finding, ...]
    remedies: tuple[Remedy, ...]

    @property
    def is_fixable(self) -> bool:
        in_system = any(finding.cause in SYSTEM_CAUSES for finding in self.findings)
        return in_system or any(remedy != Remedy() for remedy in self.remedies)


def examine(
    machine: Machine, catalog: Catalog, python: Python | None, found: Verification
) -> Diagnosis:
    findings, symptoms = list(_of_the_card(machine, found)), []
    if python:
        patient = Patient(machine, catalog, python, found.frameworks)
        symptoms = [symptom for check in checks.CHECKS for symptom in check(patient)]
        if not findings and not symptoms:  # otherwise the probes only echo what is known
            symptoms += _of_the_probes(patient)
        symptoms += [symptom for check in checks.LAST_CHECKS for symptom in check(patient)]
        symptoms = [x for x in symptoms if not set(x.remedy.unset) & _ignored(patient)]
    worded = [_worded(symptom, machine) for symptom in symptoms]
    unique = {
        (x.cause, x.cause == "stray-variable" and x.evidence): x for x in (*findings, *worded)
    }
    return Diagnosis(python, tuple(unique.values()), tuple(symptom.remedy for symptom in symptoms))


def _of_the_card(machine: Machine, found: Verification) -> Iterator[Finding]:
    if machine.nvidia_gpus and machine.os != "macos" and (fault := driver_cause(machine)):
        state = machine.driver_fault or "-"
        yield _worded(Symptom(fault, f"{machine.nvidia_gpus[0].name}; NVML: {state}"), machine)
    elif problem := found.check and found.check.problem:
        # The card's own test knows the driver's error by number, and says more than a log could.
        finding = Finding(problem.cause, problem.message, problem.remedy, problem.details)
        if problem.cause == "cuda-visible-devices":
            evidence = f"CUDA_VISIBLE_DEVICES={os.environ.get('CUDA_VISIBLE_DEVICES')}"
            finding = _worded(Symptom(problem.cause, evidence), machine)
        yield finding


def _of_the_probes(patient: Patient) -> Iterator[Symptom]:
    for name, result in patient.results.items():
        if not result.problem:
            continue
        details = result.problem.details
        known = (x for x in explain(details, patient.machine) if x.cause != "harmless")
        first = next(
            known, Finding("broken-framework", "", "", details.strip().rpartition("\n")[2])
        )
        symptom = Symptom(first.cause, first.evidence)
        version = patient.python.versions.get(name)
        # PyTorch names its CUDA libraries exactly, so installing it again brings them back.
        incomplete = name == "torch" and first.cause in ("cudnn-missing", "cuda-runtime-missing")
        if version and (incomplete or first.cause == "broken-framework"):
            symptom = replace(symptom, remedy=Remedy(packages=(f"{name}=={version}",)))
        elif first.cause in _CURED_BY_THE_RIGHT_BUILD:
            symptom = replace(symptom, remedy=Remedy(frameworks=(name,)))
        elif first.cause == "torchvision-mismatch" and "torch" in patient.python.versions:
            symptom = replace(symptom, remedy=checks.companion_remedy(patient))
        elif first.cause == "numpy2-abi":
            symptom = replace(symptom, remedy=Remedy(packages=("numpy<2",)))
        yield symptom


def _ignored(patient: Patient) -> set[str]:
    """Variables that are set here but absent inside that Python, as after an earlier fix."""
    return set(os.environ) - set(patient.python.variables)


def _worded(symptom: Symptom, machine: Machine) -> Finding:
    known = cause(symptom.cause)
    assert known
    return known.finding(symptom.evidence, shell_for(machine.os), *symptom.remedy.unset[:1])
