"""gpu-wizard status"""

from gpu_wizard.base import _
from gpu_wizard.cli import progress
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs.job import Job
from gpu_wizard.model.environment import environments
from gpu_wizard.model.home import Home

_NO_JOB = {
    "steps": [],
    "environments": {},
    "changed": False,
    "changes": [],
    "notices": [],
    "downloaded_bytes": 0,
}


def run(invocation: Invocation) -> Exit:
    invocation.tidy(repair_moves=False)
    if job := Job.last(invocation.workspace):
        steps, records = job.run.steps.values(), job.run.records
        lines = (f"{step.id:<22}{progress.step_line(step, records[step.id])}" for step in steps)
        invocation.answer(job.as_json(), "\n".join(lines))
    else:
        invocation.answer(_NO_JOB, why_no_job(invocation.workspace.home))
    return Exit.DONE


def why_no_job(home: Home) -> str:
    if home.journal.exists():
        return _(
            "The record of the last run is damaged. Install again, "
            "and the finished steps will be kept."
        )
    if environments(home):
        return _(
            "There is no record of an earlier run. To see your environments, run “gpu-wizard list”."
        )
    return _("Nothing has been installed in {path} yet.").format(path=home.root)
