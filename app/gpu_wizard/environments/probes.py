"""Runs a framework's probe in the student's Python, unactivated, as an IDE would start it."""

from dataclasses import replace
from pathlib import Path

import msgspec

from gpu_wizard.base import child, process
from gpu_wizard.base.bundled import resource
from gpu_wizard.base.errors import BadInput, Problem
from gpu_wizard.base.i18n import _
from gpu_wizard.engine.context import Context
from gpu_wizard.model.results import ProbeResult

DEADLINE_S = 1200.0  # the driver may have to compile a whole framework for a new card


def command(python: Path, *arguments: str) -> list[str]:
    return [str(python), str(resource("probes", "probe.py")), *arguments]


def describe(python: Path) -> child.Message:
    """Asks a Python about itself, and refuses a path that is no working Python."""
    answer: child.Message = {}
    argv = command(python, "--describe")
    result = process.run(argv, timeout_s=60, on_stdout=child.replies_to(answer.update))
    if not answer:
        message = _("{python} did not run as a Python 3 interpreter.").format(python=python)
        raise BadInput(message, result.output.rpartition("\n")[2])
    return answer


def interpreter(path: Path) -> Path:
    """Takes an environment's folder as well as its interpreter. A venv's link stays a link."""
    path = path.expanduser().absolute()
    inside = (path / name for name in ("bin/python", "python.exe", "Scripts/python.exe"))
    return next((each for each in inside if each.exists()), path)


def run(python: Path, framework: str, device: str, context: Context) -> ProbeResult:
    answer: child.Message = {}
    outcome = context.run(
        command(python, framework, device),
        None,
        timeout_s=DEADLINE_S,
        on_stdout=child.replies_to(answer.update, context.log),
    )
    result = msgspec.convert(answer | {"device": device}, ProbeResult)
    if outcome.ok and answer.get("passed"):
        context.log(f"{framework} {result.version}: {result.where}")
        return result
    details = outcome.stderr[-8000:] or f"(exit status {outcome.exit_code})"
    check = context.tally.verification.check
    if device == "cuda" and check and check.problem:  # the card's failure explains this one
        return replace(result, problem=replace(check.problem, details=details))
    message = _("The computation did not give a right result on the planned device ({device}).")
    if outcome.timed_out:
        message = _("The computation on the planned device ({device}) did not finish.")
    return replace(
        result, problem=Problem("probe-failed", message.format(device=device), "", details)
    )
