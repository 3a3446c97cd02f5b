"""gpu-wizard doctor"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gpu_wizard.base import BadInput, _
from gpu_wizard.cli import progress
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.doctor.examine import Diagnosis
from gpu_wizard.doctor.session import DoctorSession
from gpu_wizard.engine.run import Run
from gpu_wizard.environments import probes
from gpu_wizard.hardware.inventory import with_inventory
from gpu_wizard.jobs.verifying import verification
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import environments
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python


def run(invocation: Invocation) -> Exit:
    invocation.tidy()
    workspace = invocation.with_network() if invocation.flag("fix") else invocation.workspace
    sessions = sessions_for(invocation.flag("python"), workspace, workspace.machine())
    if invocation.flag("restore"):
        return _restore(invocation, sessions)
    document: dict[str, list[object]] = {"findings": [], "fixed": [], "libraries": []}
    lines: list[str] = []
    for session in sessions:
        proofs, diagnosis = examine(session)
        if invocation.flag("fix") and diagnosis.is_fixable:
            before = {finding.cause for finding in diagnosis.findings}
            if (stopped := _fix(invocation, session, diagnosis)).awaits_restart:
                invocation.answer({"steps": stopped.as_json()}, "")
                return Exit.RESTART
            proofs, diagnosis = examine(session)
            document["fixed"] += sorted(before - {finding.cause for finding in diagnosis.findings})
        where = str(session.python.path) if session.python else None
        results = proofs.tally.verification.frameworks.values()
        loaded = sorted({path for result in results for path in result.libraries})
        document["libraries"] += loaded
        document["findings"] += [vars(found) | {"python": where} for found in diagnosis.findings]
        lines += _lines(diagnosis, loaded, offer_fix=not invocation.flag("fix"))
    invocation.answer(document, "\n".join(lines))
    return Exit.FAILED if document["findings"] else Exit.DONE


def sessions_for(given: Path | None, workspace: Workspace, machine: Machine) -> list[DoctorSession]:
    """For the given Python, or else for every one on this computer that has a framework."""
    catalog, found = workspace.catalog, dict[str, Python]()
    if given:
        python = probes.describe(probes.interpreter(given), catalog)
        return [DoctorSession(workspace, machine, python)]
    paths = [made.python for made in environments(workspace.home)]
    software = with_inventory(machine, catalog).software
    paths += [Path(other.path) for other in software if other.kind == "python" and other.version]
    for path in paths:
        with suppress(BadInput):  # Python 2, or a launcher with nothing behind it
            if (python := probes.describe(path, catalog)).frameworks:
                found.setdefault(python.prefix, python)
    return [DoctorSession(workspace, machine, python) for python in found.values() or [None]]


def examine(session: DoctorSession) -> tuple[Run, Diagnosis]:
    targets = session.targets() if session.python and session.python.frameworks else []
    with verification(targets, session.machine, session.workspace.catalog) as proofs:
        progress.execute(proofs, quiet=True)
    return proofs, session.diagnose(proofs.tally.verification)


def _fix(invocation: Invocation, session: DoctorSession, diagnosis: Diagnosis) -> Run:
    changes, repair = session.repair(diagnosis)
    changes += map(shlex.join, repair.admin_commands())
    invocation.tell("\n\n".join(map(str, diagnosis.findings)))
    invocation.tell("\n    ".join([_("The repair will change:"), *changes]))
    invocation.confirm(
        _("Continue? You can undo the package changes with “gpu-wizard doctor --restore”.")
    )
    progress.execute(repair, retryable=False)
    return repair


def _restore(invocation: Invocation, sessions: list[DoctorSession]) -> Exit:
    runs = {one.python.path: undo for one in sessions if one.python and (undo := one.restoration())}
    if not runs:
        raise BadInput(_("No earlier repair was found, so there is nothing to restore."))
    heading = _(
        "These Python installations will be restored to how they were before their first repair:"
    )
    invocation.tell("\n    ".join([heading, *map(str, runs)]))
    invocation.confirm(_("Continue?"))
    for undo in runs.values():
        progress.execute(undo, retryable=False)
    restored = all(undo.succeeded for undo in runs.values())
    invocation.answer({"restored": restored}, "")
    return Exit.DONE if restored else Exit.FAILED


def _lines(diagnosis: Diagnosis, loaded: list[str], offer_fix: bool) -> Iterator[str]:
    if python := diagnosis.python:
        yield f"{python.path} (Python {python.version})"
    if not diagnosis.findings:
        found = python and python.frameworks
        nothing = _("No problems were found, but no framework is installed yet.")
        yield _("Everything looks good.") if found else nothing
        return
    yield "\n\n".join(map(str, diagnosis.findings))
    if loaded:
        yield "\n    ".join([_("CUDA libraries that were loaded:"), *loaded])
    if diagnosis.is_fixable and offer_fix:
        yield _("Add --fix to let the wizard fix this.")
