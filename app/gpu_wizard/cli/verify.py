"""The verify command."""

from gpu_wizard.base.i18n import _
from gpu_wizard.cli import progress
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments import probes
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.hardware.nvidia import device_query
from gpu_wizard.jobs import job, summary
from gpu_wizard.model.results import Verification


def verify(invocation: Invocation) -> Exit:
    home, machine = invocation.options.home, invocation.options.machine()
    if invocation.flag("python"):
        python = probes.interpreter(invocation.flag("python"))
        targets = job.targets_in_python(python, home, machine, invocation.options.catalog)
    else:
        targets = job.targets_in_home(home)
    with job.verification(targets, machine) as run:
        progress.execute(run, retryable=False)
    found = run.tally.verification
    passed = run.succeeded and bool(run.steps)
    nothing = _("There is nothing to verify: no NVIDIA card, and no environment in {path}.")
    text = verification_text(found, whole=True) or nothing.format(path=home.root)
    invocation.answer({"passed": passed, **found.as_json()}, text)
    return Exit.DONE if passed else Exit.FAILED


def verification_text(found: Verification, whole: bool = False) -> str:
    lines = []
    if found.check:
        query = device_query.as_text(found.check)
        lines.append(query if whole else "deviceQuery: " + query.rpartition("\n")[2])
        for gpu in found.check.gpus:
            lines += [f"{gpu.name}, {name}: {text}" for name, text, _speed in summary.speeds(gpu)]
    for name, result in found.frameworks.items():
        title = f"{FRAMEWORKS[name].title} {result.version or ''}".strip()
        lines.append(f"{title}: {result.problem or summary.proof(result)}")
    return "\n".join(lines)
