"""gpu-wizard report"""

from gpu_wizard.base import _, streams
from gpu_wizard.cli.commands import doctor
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.doctor import report
from gpu_wizard.jobs.job import Job


def run(invocation: Invocation) -> Exit:
    invocation.tidy(repair_moves=False)
    workspace, given = invocation.workspace, invocation.flag("python")
    if invocation.flag("profile"):
        workspace = invocation.with_course()
    machine, last = workspace.machine_with_inventory(), Job.last(workspace)
    checks = []
    for session in doctor.sessions_for(given, workspace, machine):
        proofs, diagnosis = doctor.examine(session)
        checks.append(report.Check(proofs, diagnosis.findings, session.made(), session.python))
    gathered = report.gather(
        workspace, machine, last.run if last else None, checks, only_those=bool(given)
    )
    if output := invocation.flag("output"):
        report.save(gathered, output)
    said = _("Saved to {path}.").format(path=output) if output else report.markdown(gathered)
    streams.allow_chinese_output()
    invocation.answer(gathered, said)
    return Exit.DONE
