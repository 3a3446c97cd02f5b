"""One file for a teacher or a forum, with nothing personal in it."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from gpu_wizard import __version__
from gpu_wizard.base import _
from gpu_wizard.catalog import Catalog
from gpu_wizard.doctor.redact import redact
from gpu_wizard.engine.run import Run
from gpu_wizard.explain.causes import Finding
from gpu_wizard.jobs import summary
from gpu_wizard.model.machine import Machine

Report = dict[str, Any]

_RELEVANT = re.compile(r"(CUDA|TI|JULIA|JAX|XLA|TF)_\w+|LD_LIBRARY_PATH|(HTTPS?|ALL)_PROXY", re.I)


def gather(
    machine: Machine, catalog: Catalog, runs: Sequence[Run], findings: Sequence[Finding] = ()
) -> Report:
    verified = [run.tally.verification for run in runs]
    results = [result for found in verified for result in found.frameworks.values()]
    variables = sorted(filter(_RELEVANT.fullmatch, os.environ))
    report = {
        "gpu_wizard": __version__,
        "machine": msgspec.to_builtins(machine),
        "summary": [f"{fact.topic}: {fact.text}" for fact in summary.facts(machine, catalog)],
        "variables": [f"{name}={os.environ[name]}" for name in variables],
        "findings": list(map(vars, findings)),
        "frameworks": [f"{one.framework} {one.version} ({one.device})" for one in results],
        "libraries": sorted({path for result in results for path in result.libraries}),
        "steps": [step for run in runs for step in run.as_json()],
        "device_query": next((found.check.text for found in verified if found.check), None),
    }
    return dict(redact(report))


def save(report: Report, path: Path) -> None:
    as_json = path.suffix.lower() == ".json"
    path.write_text(json.dumps(report, indent=2) if as_json else markdown(report), "utf-8")


def markdown(report: Report) -> str:
    """Everything that came from outside stands in a code block, where it stays text."""
    sections = {
        _("Computer"): report["summary"],
        _("Findings"): [str(Finding(**fields)) for fields in report["findings"]],
        _("Frameworks and their libraries"): [*report["frameworks"], *report["libraries"]],
        _("Environment variables"): report["variables"],
        _("Steps"): [line for step in report["steps"] for line in _step_lines(step)],
        "deviceQuery": (report["device_query"] or "").splitlines(),
    }
    parts = [f"## {title}\n\n{_fenced(lines)}" for title, lines in sections.items() if lines]
    return "\n\n".join([f"# GPU Wizard {report['gpu_wizard']}", *parts]) + "\n"


def _step_lines(step: dict[str, Any]) -> list[str]:
    lines = [f"[{summary.state_word(step['state'])}] {step['title']}"]
    if problem := step["problem"]:
        said = f"{problem['message']} {problem['remedy']}\n{problem['details']}"
        lines += [f"    {line}" for line in said.strip().splitlines()]
    return lines


def _fenced(lines: list[str]) -> str:
    text = "\n".join(lines)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
