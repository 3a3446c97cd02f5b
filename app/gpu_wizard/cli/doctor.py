"""The commands that diagnose: explain, doctor and report."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from gpu_wizard import explain as explaining
from gpu_wizard.base import text
from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _
from gpu_wizard.cli import progress
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.doctor import report as reports
from gpu_wizard.doctor.examine import Diagnosis
from gpu_wizard.doctor.python import Python
from gpu_wizard.doctor.session import Visit
from gpu_wizard.engine.run import Run
from gpu_wizard.environments import probes
from gpu_wizard.explain import Finding
from gpu_wizard.hardware.inventory import with_inventory
from gpu_wizard.jobs import job
from gpu_wizard.model.environment import environments
from gpu_wizard.model.machine import Machine


def explain(invocation: Invocation) -> Exit:
    file = invocation.flag("file")
    if file and str(file) != "-":
        log = text.read_user_file(file)
    else:
        if invocation.is_attended:
            invocation.tell(_("Paste the error, then press Ctrl+D (on Windows, Ctrl+Z and Enter)."))
        log = text.decode_user_input(sys.stdin.buffer.read(text.MAX_FILE_BYTES + 1), "stdin")
    findings = explaining.explain(log, invocation.options.machine(), invocation.flag("shell"))
    unknown = _(
        "I do not know this error. It may come from the program itself, and not from the set-up."
    )
    invocation.answer({"findings": list(map(vars, findings))}, _findings_text(findings) or unknown)
    return Exit.DONE


def doctor(invocation: Invocation) -> Exit:
    machine = invocation.options.machine()
    visits = list(_visits(invocation, machine))
    if invocation.flag("restore"):
        return _restore(invocation, visits)
    document: dict[str, list[object]] = {"findings": [], "fixed": [], "libraries": []}
    lines = []
    for visit in visits:
        run, diagnosis = _examine(visit)
        if invocation.flag("fix") and diagnosis.is_fixable:
            before = diagnosis.findings
            if (stopped := _fix(invocation, visit, diagnosis)).awaits_restart:
                invocation.answer({"steps": stopped.as_json()}, "")
                return Exit.RESTART
            run, diagnosis = _examine(visit)
            document["fixed"] += sorted(
                {x.cause for x in before} - {x.cause for x in diagnosis.findings}
            )
        where = str(visit.python.path) if visit.python else None
        loaded = sorted(
            {x for result in run.tally.verification.frameworks.values() for x in result.libraries}
        )
        document["libraries"] += loaded
        document["findings"] += [
            vars(finding) | {"python": where} for finding in diagnosis.findings
        ]
        lines += _visit_lines(invocation, visit, diagnosis, loaded)
    invocation.answer(document, "\n".join(lines))
    return Exit.FAILED if document["findings"] else Exit.DONE


def report(invocation: Invocation) -> Exit:
    options = invocation.options
    machine = options.machine_with_inventory()
    visits = [_examine(visit) for visit in _visits(invocation, machine)]
    last = options.last_job()
    runs = [*([last.run] if last else []), *(run for run, _diagnosis in visits)]
    gathered = reports.gather(
        machine, runs, [x for _run, diagnosis in visits for x in diagnosis.findings]
    )
    if output := invocation.flag("output"):
        reports.save(gathered, output)
    invocation.answer(
        gathered, _("Saved {path}.").format(path=output) if output else reports.markdown(gathered)
    )
    return Exit.DONE


def _visits(invocation: Invocation, machine: Machine) -> Iterator[Visit]:
    """The given Python, or else every one on this computer that has a framework."""
    options = invocation.options
    if given := invocation.flag("python"):
        yield Visit(options, machine, Python.at(probes.interpreter(given)))
        return
    paths = [each.python for each in environments(options.home)]
    paths += [
        Path(x.path) for x in with_inventory(machine).software if x.kind == "python" and x.version
    ]
    found: dict[str, Python] = {}
    for path in paths:
        try:
            python = Python.at(path)
        except BadInput:  # Python 2, or a launcher with nothing behind it
            continue
        if python.frameworks:
            found.setdefault(python.prefix, python)
    yield from (Visit(options, machine, python) for python in found.values() or [None])


def _examine(visit: Visit) -> tuple[Run, Diagnosis]:
    has_frameworks = visit.python and visit.python.frameworks
    with job.verification(visit.targets() if has_frameworks else {}, visit.machine) as run:
        progress.execute(run, quiet=True)
    return run, visit.diagnose(run.tally.verification)


def _fix(invocation: Invocation, visit: Visit, diagnosis: Diagnosis) -> Run:
    changes, run = visit.repair(diagnosis)
    invocation.tell(_findings_text(diagnosis.findings))
    invocation.tell(
        "\n    ".join(
            [_("The repair will change:"), *changes, *map(shlex.join, run.admin_commands())]
        )
    )
    invocation.confirm(_("Go ahead? “gpu-wizard doctor --restore” puts the packages back."))
    progress.execute(run, retryable=False)
    return run


def _restore(invocation: Invocation, visits: list[Visit]) -> Exit:
    runs = {x.python.path: run for x in visits if x.python and (run := x.restoration())}
    if not runs:
        raise BadInput(_("No repair is on record, so there is nothing to put back."))
    heading = _("These Pythons will be put back as they were before their first repair:")
    invocation.tell("\n    ".join([heading, *map(str, runs)]))
    invocation.confirm(_("Go ahead?"))
    for run in runs.values():
        progress.execute(run, retryable=False)
    restored = all(run.succeeded for run in runs.values())
    invocation.answer({"restored": restored}, "")
    return Exit.DONE if restored else Exit.FAILED


def _visit_lines(
    invocation: Invocation, visit: Visit, diagnosis: Diagnosis, loaded: list[str]
) -> list[str]:
    python = visit.python
    lines = [f"{python.path} (Python {python.version})"] if python else []
    if not diagnosis.findings:
        found = python and python.frameworks
        return [
            *lines,
            _("All is well.") if found else _("No fault was found, and no framework is installed."),
        ]
    lines.append(_findings_text(diagnosis.findings))
    if loaded:
        lines.append("\n    ".join([_("CUDA libraries that were loaded:"), *loaded]))
    if diagnosis.is_fixable and not invocation.flag("fix"):
        lines.append(_("Add --fix to let the wizard mend this."))
    return lines


def _findings_text(findings: Iterable[Finding]) -> str:
    return "\n\n".join(f"{each.meaning}\n  > {each.evidence}\n{each.fix}" for each in findings)
