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
from gpu_wizard.environments.repairing.record import histories, repaired_pythons
from gpu_wizard.hardware.inventory import with_inventory
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import environments
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python


def run(invocation: Invocation) -> Exit:
    invocation.tidy()
    workspace = invocation.with_network() if invocation.flag("fix") else invocation.workspace
    if invocation.flag("restore"):
        return _restore(invocation, workspace)
    document: dict[str, list[object]] = {
        key: [] for key in ("findings", "fixed", "libraries", "launchers", "notices")
    }
    lines: list[str] = []
    for session in sessions_for(invocation.flag("python"), workspace, workspace.machine()):
        diagnosis = examine(session)[1]
        if invocation.flag("fix") and diagnosis.is_fixable:
            before = {found.cause for found in diagnosis.findings}
            if (repair := _fix(invocation, session, diagnosis)).awaits_restart:
                invocation.answer({"steps": repair.as_json()}, "")
                return Exit.RESTART
            problems = filter(None, (record.problem for record in repair.records.values()))
            document["notices"] += [*(one.message for one in problems), *repair.tally.notices]
            diagnosis = examine(session)[1]
            document["fixed"] += sorted(before - {found.cause for found in diagnosis.findings})
        where = str(session.python.path) if session.python else None
        results = diagnosis.found.frameworks.values()
        loaded = sorted({path for result in results for path in result.libraries})
        document["libraries"] += loaded
        for found in diagnosis.findings:
            more = {"python": where, "fixable": diagnosis.can_fix(found)}
            document["findings"].append(found.as_json() | more)
        for one in diagnosis.launchers:
            assert session.python
            same = one.starts(session.python)
            entry = {"python": where, "kernel": one.kernel, "starts": one.path, "same": same}
            document["launchers"].append(entry)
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
    if not found:  # the card and its driver are still worth checking
        return [DoctorSession(workspace, machine, None)]
    return [DoctorSession(workspace, machine, python) for python in found.values()]


def examine(session: DoctorSession) -> tuple[Run, Diagnosis]:
    with session.tests() as proofs:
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


def _restore(invocation: Invocation, workspace: Workspace) -> Exit:
    given, machine = invocation.flag("python"), workspace.machine()
    if given:
        sessions = sessions_for(given, workspace, machine)
    else:
        sessions = []
        for path in repaired_pythons(workspace.home):
            with suppress(BadInput):
                sessions += sessions_for(path, workspace, machine)
        if len(sessions) < sum(bool(history.record()) for history in histories(workspace.home)):
            sessions += sessions_for(None, workspace, machine)  # some record names no Python
    runs = {one.python.path: undo for one in sessions if one.python and (undo := one.restoration())}
    if not runs:
        raise BadInput(_("No earlier repair was found, so there is nothing to restore."))
    heading = _(
        "These Python installations will be restored to how they were before their first repair:"
    )
    lines = [heading]
    for session in sessions:
        if session.python and (record := session.restorable()):
            lines.append(f"{session.python.path} ({', '.join(record.touched or record.unset)})")
    invocation.tell("\n    ".join(dict.fromkeys(lines)))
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
        nothing = _("No problems were found. There is no framework here that the wizard can test.")
        yield _("Everything looks good.") if found else nothing
    else:
        yield "\n\n".join(map(str, diagnosis.findings))
        if loaded:
            yield "\n    ".join([_("CUDA libraries that were loaded:"), *loaded])
        if not diagnosis.is_fixable:
            yield _("The wizard cannot fix this by itself.")
        elif offer_fix:
            yield _("Add --fix to let the wizard fix this.")
    if others := diagnosis.other_launchers:
        yield "\n    ".join([_("These start another Python:"), *map(str, others)])
