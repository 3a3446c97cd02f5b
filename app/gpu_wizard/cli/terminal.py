"""The wizard's five stages in a terminal, for computers that cannot open its window."""

from gpu_wizard.base import WizardError, _
from gpu_wizard.cli import progress
from gpu_wizard.cli.commands.detect import machine_text
from gpu_wizard.cli.commands.install import conclude, show_admin_commands
from gpu_wizard.cli.continuing import with_present_network
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.cli.terminal_choose import agreed_job
from gpu_wizard.cli.terminal_questions import pick, yes_or_no
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Stage
from gpu_wizard.jobs.job import Job

_SKIP, _QUIT = 1, 2  # places in the menu, after Retry


def wizard(invocation: Invocation) -> Exit:
    _heading(invocation, 1)
    invocation.tidy()
    machine = invocation.workspace.machine_with_inventory()
    invocation.tell(machine_text(machine, invocation.workspace.catalog))
    job = _continued(invocation)
    if job is None:
        _heading(invocation, 2)
        job = agreed_job(invocation, machine)
    for stage in Stage:
        _heading(invocation, 2 + stage)
        sensors = stage is Stage.VERIFY and bool(machine.gpus)
        if not _work_through(invocation, job.run, stage, sensors):
            break
    return conclude(invocation, job)


def _heading(invocation: Invocation, number: int) -> None:
    names = (_("Detect"), _("Choose"), _("Download"), _("Install"), _("Verify"))
    invocation.tell(f"\n== {number}/{len(names)} {names[number - 1]} ==")


def _continued(invocation: Invocation) -> Job | None:
    """The unfinished job, if there is one and the student wants it."""
    try:
        job = Job.last(invocation.workspace)
    except WizardError as error:  # a damaged journal must not bar a fresh start
        invocation.tell(str(error))
        return None
    if not (job and job.is_unfinished):
        return None
    # After a restart nobody has typed the command, so the absence of --proxy means nothing.
    job = with_present_network(invocation, job, keeps_proxy=bool(invocation.flag("resume")))
    job.run.reopen_failures()
    invocation.tell("\n" + _("An earlier install was not finished."))
    invocation.tell("    " + _(", ").join(chosen.title for chosen in job.choice.selections))
    show_admin_commands(invocation, job)
    at_once = invocation.flag("resume") and not job.run.admin_commands()
    return job if at_once or yes_or_no(_("Continue where you left off?")) else None


def _work_through(invocation: Invocation, run: Run, stage: Stage, sensors: bool) -> bool:
    """Until no step of the stage is due or failed. False if the student quits."""
    while any(step.stage <= stage for step in run.in_state("pending")):
        # What is still blocked by now waits for a restart, and would only say so again.
        free = [step_id for step_id, record in run.records.items() if record.state != "blocked"]
        progress.execute(run, free, stage, retryable=False, sensors=sensors)
        for step in run.in_state("failed"):
            invocation.tell(
                _("“{step}” failed. What would you like to do?").format(step=step.title)
            )
            answer = pick((_("Retry"), _("Skip"), _("Quit")))
            if answer == _QUIT:
                return False
            if answer == _SKIP:
                run.skip(step.id)
            else:
                run.reopen(step.id)
    return True
