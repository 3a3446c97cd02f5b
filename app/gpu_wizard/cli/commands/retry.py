"""gpu-wizard retry"""

from gpu_wizard.base import BadInput, _
from gpu_wizard.cli.commands.install import carry_out, show_admin_commands
from gpu_wizard.cli.commands.status import why_no_job
from gpu_wizard.cli.continuing import with_present_network
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs.job import Job


def run(invocation: Invocation) -> Exit:
    invocation.tidy(repair_moves=False)
    job = Job.last(invocation.workspace)
    if job is None:
        remedy = _("To get started, run “gpu-wizard install torch”.")
        raise BadInput(why_no_job(invocation.workspace.home), remedy)
    if any(map(invocation.flag, ("mirror", "source", "proxy"))):  # in place of all earlier ones
        job.run.network = invocation.with_network().network
        job = job.replanned()
    else:
        job = with_present_network(invocation, job, keeps_proxy=True)
    only = None
    if step_id := invocation.flag("step"):
        only = job.run.reopen(step_id)
    else:
        job.run.reopen_failures()
    show_admin_commands(invocation, job)
    if job.run.admin_commands() and invocation.is_attended:
        invocation.confirm(_("Continue?"))
    return carry_out(invocation, job, only)
