"""gpu-wizard install, and how any run of a job ends."""

import shlex

from gpu_wizard.base import Cancelled, _, units
from gpu_wizard.cli import progress
from gpu_wizard.cli.commands.choose import choice_text
from gpu_wizard.cli.commands.refresh import with_named_releases
from gpu_wizard.cli.commands.verify import verification_text
from gpu_wizard.cli.existing import job_for
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments import conda_listing
from gpu_wizard.environments.changing.change import can_undo
from gpu_wizard.jobs import second_choice
from gpu_wizard.jobs.job import Job
from gpu_wizard.model import settings
from gpu_wizard.model.environment import step_id

_WORTH_CLEANING_BYTES = 50e6


def run(invocation: Invocation) -> Exit:
    workspace = invocation.with_network()
    if not invocation.flag("dry_run"):
        invocation.tidy(repair_moves=False)  # the run itself does that, once it is agreed
    spec = invocation.spec(workspace)
    workspace = with_named_releases(invocation, workspace, spec)
    job = job_for(invocation, workspace, spec, workspace.machine())
    if invocation.flag("dry_run"):
        invocation.answer(job.as_json(commands=True), _plan_text(job))
        return Exit.DONE
    job.check_host()
    invocation.tell("\n".join([choice_text(job.choice), *job.home.warnings()]))
    if workspace.china_may_help:
        invocation.tell(
            _("If you are in mainland China, add --mirror china for much faster downloads.")
        )
    show_admin_commands(invocation, job)
    invocation.confirm(_("Install into {path}?").format(path=job.home.root))
    return carry_out(invocation, job)


def show_admin_commands(invocation: Invocation, job: Job) -> None:
    if commands := job.run.admin_commands():
        heading = _("These commands will run as administrator:")
        invocation.tell("\n    ".join([heading, *map(shlex.join, commands)]))


def carry_out(invocation: Invocation, job: Job, only: set[str] | None = None) -> Exit:
    try:
        progress.execute(job.run, only)
    except Cancelled:
        invocation.answer(job.as_json(), _("Cancelled. To continue later, run “gpu-wizard retry”."))
        return Exit.CANCELLED
    return conclude(invocation, job, only)


def conclude(invocation: Invocation, job: Job, only: set[str] | None = None) -> Exit:
    settings.note_environments(job.home)
    job.changes.abandon()
    document = job.as_json() | {"verification": job.run.tally.verification.as_json()}
    invocation.answer(document, _closing_text(job))
    if job.run.awaits_restart:
        return Exit.RESTART
    done = {step.id for step in job.run.in_state("done")}
    return Exit.DONE if done.issuperset(only or job.run.steps) else Exit.FAILED


def _plan_text(job: Job) -> str:
    lines = [choice_text(job.choice), ""]
    for step in job.run.steps.values():
        commands = map(shlex.join, step.commands())
        lines.append("\n    $ ".join([f"{step.id}  {step.title}", *commands]))
    return "\n".join(lines)


def _as_advice(offer: second_choice.SecondChoice) -> str:
    if offer.is_for_project:
        return _("To run the project on the CPU instead, set it up again with --cpu.")
    return f"{offer.label}: {offer.command}"


def _closing_text(job: Job) -> str:
    lines = [verification_text(job.run.tally.verification)]
    for made in job.ready:
        script = made.activation_script
        activate = f'"{script}"' if made.windows else f"source {shlex.quote(str(script))}"
        is_untested = step_id("defer", made.name) in job.run.steps
        said = (
            _("{name} is installed, but not tested yet.") if is_untested else _("{name} is ready.")
        )
        lines += [
            said.format(name=job.choice.title_of(made.name)),
            "    "
            + _("Interpreter to select in VS Code or PyCharm: {path}").format(path=made.python),
            "    " + _("To use it in a terminal: {command}").format(command=activate),
        ]
        if any(change.environment == made.name for change in job.changes.differences) and can_undo(
            made
        ):
            lines.append(
                "    "
                + _("To undo this change: {command}").format(command=f"gpu-wizard undo {made.name}")
            )
        receipt = made.receipt()
        if conda_listing.has_conda() and not (receipt and receipt.in_conda):
            command = f"gpu-wizard install --name {made.name} --conda"
            lines.append(
                "    "
                + _("To add it to your conda environments: {command}").format(command=command)
            )
    if not job.run.succeeded:
        lines.append(_("Some steps did not finish. Run “gpu-wizard status” to see which ones."))
    elif job.run.tally.downloaded_bytes > _WORTH_CLEANING_BYTES:
        message = _("The downloads ({size}) are kept for next time. To delete them: {command}")
        size = units.size(job.run.tally.downloaded_bytes)
        lines.append(message.format(size=size, command="gpu-wizard clean --keep-undo"))
    offers = (second_choice.after(step, job) for step in job.run.in_state("failed"))
    lines += dict.fromkeys(map(_as_advice, filter(None, offers)))
    return "\n".join(filter(None, lines))
