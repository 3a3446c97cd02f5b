"""gpu-wizard report"""

from gpu_wizard.base import _
from gpu_wizard.cli.commands import doctor
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.doctor import report
from gpu_wizard.explain.causes import Finding
from gpu_wizard.jobs.job import Job


def run(invocation: Invocation) -> Exit:
    invocation.tidy(repair_moves=False)
    workspace, machine = invocation.workspace, invocation.workspace.machine_with_inventory()
    last, findings = Job.last(workspace), list[Finding]()
    runs = [last.run] if last else []
    for session in doctor.sessions_for(invocation.flag("python"), workspace, machine):
        proofs, diagnosis = doctor.examine(session)
        runs.append(proofs)
        findings += diagnosis.findings
    gathered = report.gather(machine, workspace.catalog, runs, findings)
    if output := invocation.flag("output"):
        report.save(gathered, output)
    said = _("Saved to {path}.").format(path=output) if output else report.markdown(gathered)
    invocation.answer(gathered, said)
    return Exit.DONE
