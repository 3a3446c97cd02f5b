"""One file for a teacher or a forum, with nothing personal in it."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from gpu_wizard import __version__
from gpu_wizard.base.i18n import _
from gpu_wizard.doctor.redact import redact
from gpu_wizard.engine.run import Run
from gpu_wizard.explain import Finding
from gpu_wizard.hardware.nvidia import device_query
from gpu_wizard.jobs import summary
from gpu_wizard.model.machine import Machine

Report = dict[str, Any]

_RELEVANT = re.compile(r"(CUDA|TI|JULIA|JAX|XLA|TF)_\w+|LD_LIBRARY_PATH|(HTTPS?|ALL)_PROXY", re.I)


def gather(machine: Machine, runs: Sequence[Run], findings: Sequence[Finding] = ()) -> Report:
    verified = [run.tally.verification for run in runs]
    check = next((each.check for each in verified if each.check), None)
    results = [(name, result) for each in verified for name, result in each.frameworks.items()]
    report: Report = redact(
        {
            "gpu_wizard": __version__,
            "machine": msgspec.to_builtins(machine),
            "summary": [f"{fact.topic}: {fact.text}" for fact in summary.facts(machine)],
            "variables": [
                f"{name}={x}" for name, x in sorted(os.environ.items()) if _RELEVANT.fullmatch(name)
            ],
            "findings": list(map(vars, findings)),
            "frameworks": [
                f"{name} {result.version} ({result.device})" for name, result in results
            ],
            "libraries": sorted({path for _name, result in results for path in result.libraries}),
            "steps": [step for run in runs for step in run.as_json()],
            "device_query": check and device_query.as_text(check),
        }
    )
    return report


def save(report: Report, path: Path) -> None:
    as_json = path.suffix.lower() == ".json"
    path.write_text(json.dumps(report, indent=2) if as_json else markdown(report), "utf-8")


def markdown(report: Report) -> str:
    """Everything that came from outside stands in a code block, where it stays text."""
    sections = {
        _("Computer"): report["summary"],
        _("Findings"): [
            f"{x['meaning']}\n  > {x['evidence']}\n{x['fix']}" for x in report["findings"]
        ],
        _("Frameworks and their libraries"): [*report["frameworks"], *report["libraries"]],
        _("Variables"): report["variables"],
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
