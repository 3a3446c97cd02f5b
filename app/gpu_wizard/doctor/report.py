"""One file for a teacher or a forum, with nothing personal in it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from gpu_wizard import __version__
from gpu_wizard.base import _, files, process
from gpu_wizard.doctor import readiness
from gpu_wizard.doctor.readiness import Verdict
from gpu_wizard.doctor.redact import redact
from gpu_wizard.engine.run import Run
from gpu_wizard.environments.importing import ImportPackages
from gpu_wizard.environments.prove import Probe
from gpu_wizard.explain.causes import Finding
from gpu_wizard.jobs import summary
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.journal import CourseNote
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python

Report = dict[str, Any]
MARK = "gpu-wizard-report"

_RELEVANT = re.compile(r"(CUDA|TI|JULIA|JAX|XLA|TF)_\w+|LD_LIBRARY_PATH|(HTTPS?|ALL)_PROXY", re.I)


@dataclass(frozen=True, kw_only=True)
class Heading:
    """What a report opens with, and all that a teacher's table needs of it."""

    course: str = ""
    date: str = ""
    verdict: Verdict
    computer: str = ""


@dataclass(frozen=True)
class Check:
    """The doctor's look at one Python."""

    run: Run | None
    findings: Sequence[Finding]
    made: Environment | None = None
    python: Python | None = None


def gather(
    workspace: Workspace,
    machine: Machine,
    installing: Run | None,
    checks: Sequence[Check],
    only_those: bool = False,
) -> Report:
    """`only_those`: the verdict is on the checked Pythons, and not on the wizard's environments."""
    runs = list(filter(None, (installing, *(check.run for check in checks))))
    verified = [run.tally.verification for run in runs]
    results = [result for found in verified for result in found.frameworks.values()]
    theirs = process.environment()  # without what a packaged app has added for itself
    variables = sorted(filter(_RELEVANT.fullmatch, theirs))
    course = _course(workspace)
    cards = [summary.short_name(gpu.name) for gpu in machine.gpus or ()]
    heading = Heading(
        course=course.name,
        date=datetime.now().astimezone().isoformat(timespec="seconds"),
        verdict=_verdict(workspace, machine, course, installing, checks, only_those),
        computer=", ".join([machine.system_name, *cards]),
    )
    facts = summary.facts(machine, workspace.catalog)
    report = {
        "gpu_wizard": __version__,
        **msgspec.to_builtins(heading),
        "machine": msgspec.to_builtins(machine),
        "summary": [f"{fact.topic}: {fact.text}" for fact in facts],
        "variables": [f"{name}={theirs[name]}" for name in variables],
        "findings": [finding.as_json() for check in checks for finding in check.findings],
        "frameworks": [f"{one.framework} {one.version} ({one.device})" for one in results],
        "libraries": sorted({path for result in results for path in result.libraries}),
        "steps": _steps(runs),
        "device_query": next((found.check.text for found in verified if found.check), None),
    }
    return dict(redact(report))


def _course(workspace: Workspace) -> CourseNote:
    if course := workspace.course:
        return CourseNote(course.name, tuple(course.spec.names))
    return files.load(workspace.home.course_note, CourseNote) or CourseNote("", ())


def _verdict(
    workspace: Workspace,
    machine: Machine,
    course: CourseNote,
    installing: Run | None,
    checks: Sequence[Check],
    only_those: bool,
) -> Verdict:
    """Another Python on the computer may be broken without stopping the course."""

    runs = [check.run for check in checks if check.run]
    if only_those:
        return readiness.of_the_tests(runs, _obstacle(checks))

    names = course.environments
    ours = [check for check in checks if _bears_on(names, check)]
    has_failed = any(check.run and check.run.in_state("failed") for check in ours)
    if has_failed and (obstacle := _obstacle(ours)):
        return obstacle
    verdict = readiness.of_the_home(workspace, machine, names, _obstacle(ours, installing))
    return verdict or readiness.of_the_tests(runs, _obstacle(checks, installing))


def _obstacle(checks: Sequence[Check], installing: Run | None = None) -> Verdict | None:
    """A finding about a Python whose tests have passed is no obstacle."""
    runs = list(filter(None, (*(check.run for check in checks), installing)))
    failed = (check for check in checks if not check.run or check.run.in_state("failed"))
    findings = [finding for check in failed for finding in check.findings]
    return readiness.first_obstacle(runs, findings)


def _bears_on(environments: Sequence[str], check: Check) -> bool:
    """The card's test does, and so does any of ours if no environment is named."""
    if check.made is None:
        return check.python is None
    return not environments or check.made.name in environments


def _steps(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """A test that has run again stands once, with its newer result."""
    listed = {}
    for run in runs:
        for step, entry in zip(run.steps.values(), run.as_json(), strict=True):
            python = step.commands()[0][0] if isinstance(step, Probe | ImportPackages) else None
            same = step.target.framework.name if isinstance(step, Probe) else step.id
            listed[same, python] = entry | {"python": python}
    return list(listed.values())


def save(report: Report, path: Path) -> None:
    as_json = path.suffix.lower() == ".json"
    path.write_text(json.dumps(report, indent=2) if as_json else markdown(report), "utf-8")


def markdown(report: Report) -> str:
    """Everything that came from outside stands in a code block, where it stays text."""
    heading = msgspec.convert(report, Heading)
    opening = [
        _("Course: {name}").format(name=heading.course or "-"),
        _("Date: {date}").format(date=heading.date),
        _("Verdict: {verdict}").format(verdict=heading.verdict.label),
        heading.verdict.reason,
    ]
    # For the teacher's table, which cannot read every language. Nothing in it can end the comment.
    hidden = json.dumps(msgspec.to_builtins(heading))
    hidden = hidden.replace(">", "\\u003e").replace("<", "\\u003c")
    sections = {
        _("Computer"): report["summary"],
        _("Findings"): [str(Finding(**fields)) for fields in report["findings"]],
        _("Frameworks and their libraries"): [*report["frameworks"], *report["libraries"]],
        _("Environment variables"): report["variables"],
        _("Steps"): [line for step in report["steps"] for line in _step_lines(step)],
        "deviceQuery": (report["device_query"] or "").splitlines(),
    }
    parts = [f"## {title}\n\n{_fenced(lines)}" for title, lines in sections.items() if lines]
    top = [f"# GPU Wizard {report['gpu_wizard']}", f"<!-- {MARK} {hidden} -->"]
    return "\n\n".join([*top, _fenced(list(filter(None, opening))), *parts]) + "\n"


def _step_lines(step: dict[str, Any]) -> list[str]:
    python = f" ({step['python']})" if step["python"] else ""
    lines = [f"[{summary.state_word(step['state'])}] {step['title']}{python}"]
    if problem := step["problem"]:
        said = f"{problem['message']} {problem['remedy']}\n{problem['details']}"
        lines += [f"    {line}" for line in said.strip().splitlines()]
    return lines


def _fenced(lines: list[str]) -> str:
    text = "\n".join(lines)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
