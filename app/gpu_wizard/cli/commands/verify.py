"""gpu-wizard verify"""

from gpu_wizard.base import _
from gpu_wizard.cli import progress
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments import probes
from gpu_wizard.environments.deferring import Defer
from gpu_wizard.jobs import device_table, overview, summary
from gpu_wizard.jobs.verifying import gpu_offers, targets_in_home, targets_in_python, verification
from gpu_wizard.model.results import Verification


def run(invocation: Invocation) -> Exit:
    invocation.tidy()
    workspace, machine = invocation.workspace, invocation.workspace.machine()
    if python := invocation.flag("python"):
        targets = targets_in_python(probes.interpreter(python), workspace, machine)
    else:
        targets = targets_in_home(workspace)
    with verification(targets, machine, workspace.catalog) as proofs:
        progress.execute(proofs, retryable=False)
    found = proofs.tally.verification
    untested = [step.text for step in proofs.steps.values() if isinstance(step, Defer)]
    passed = proofs.succeeded and bool(proofs.steps) and not untested
    notices = [*untested, *gpu_offers(targets, machine, workspace.catalog)]
    text = "\n".join(filter(None, [verification_text(found, whole=True), *notices]))
    nothing = _("There is nothing to verify: {path} has no environment.")
    if not targets and (missing := overview.missing_home(workspace.home)):
        text = "\n".join(filter(None, [text, missing]))
    document = {"passed": passed, **found.as_json(), "notices": notices}
    invocation.answer(document, text or nothing.format(path=workspace.home.root))
    return Exit.DONE if passed else Exit.FAILED


def verification_text(found: Verification, whole: bool = False) -> str:
    lines = []
    for check in device_table.checks(found):
        if whole:
            lines.append(check.text)
        elif not check.measured_by:
            lines.append(f"deviceQuery: {check.last_line}")
        for gpu in check.gpus:
            lines += [f"{gpu.name}, {name}: {text}" for name, text, _speed in summary.speeds(gpu)]
    for result in found.frameworks.values():
        title = f"{result.title} {result.version or ''}".strip()
        if result.environment not in (None, result.framework):
            title += f" ({result.environment})"
        good = summary.paragraph(filter(None, (summary.proof(result), summary.training(result))))
        lines.append(f"{title}: {result.problem or good}")
    if found.imports:
        loaded = sum(not error for error in found.imports.values())
        message = _("Project imports: {loaded} of {count} load.")
        lines.append(message.format(loaded=loaded, count=len(found.imports)))
        lines += [f"    {name}: {error}" for name, error in found.imports.items() if error]
    return "\n".join(lines)
