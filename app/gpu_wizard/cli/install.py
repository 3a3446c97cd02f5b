"""The commands that change a home: install, status, retry and uninstall."""

import shlex

from gpu_wizard.base.errors import BadInput, Cancelled
from gpu_wizard.base.i18n import _
from gpu_wizard.cli import progress
from gpu_wizard.cli.choose import choice_text
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.cli.verify import verification_text
from gpu_wizard.environments import uninstall as removal
from gpu_wizard.jobs.job import Job
from gpu_wizard.model import settings
from gpu_wizard.model.environment import environments


def install(invocation: Invocation) -> Exit:
    wish, options = invocation.wish, invocation.options
    job = options.job(wish, options.machine())
    job.check_choice()
    if invocation.flag("dry_run"):
        invocation.answer(job.as_json(commands=True), _plan_text(job))
        return Exit.DONE
    job.check_host()
    job.home.check()
    invocation.tell(choice_text(job.choice))
    for warning in job.home.warnings():
        invocation.tell(warning)
    if options.china_may_help and not options.pack:
        invocation.tell(_("In mainland China, add --mirror china for a much faster download."))
    show_admin_commands(invocation, job)
    invocation.confirm(_("Install into {path}?").format(path=job.home.root))
    return _carry_out(invocation, job)


def status(invocation: Invocation) -> Exit:
    if job := invocation.options.last_job():
        invocation.answer(job.as_json(), _steps_text(job))
    else:
        nothing = {
            "steps": [],
            "environments": {},
            "changed": False,
            "notices": [],
            "downloaded_bytes": 0,
        }
        invocation.answer(nothing, _nothing_yet(invocation))
    return Exit.DONE


def retry(invocation: Invocation) -> Exit:
    job = invocation.options.last_job()
    if job is None:
        raise BadInput(_nothing_yet(invocation), _("Start with “gpu-wizard install torch”."))
    if any(map(invocation.flag, ("mirror", "source", "proxy"))):
        job = job.replanned(network=invocation.options.network)
    only = job.run.reopen(invocation.flag("step")) if invocation.flag("step") else None
    if only is None:
        job.run.reopen_failures()
    show_admin_commands(invocation, job)
    return _carry_out(invocation, job, only)


def uninstall(invocation: Invocation) -> Exit:
    home, name = invocation.options.home, invocation.flag("environment")
    names = [each.name for each in environments(home) if name in (None, each.name)]
    if names and invocation.is_attended:
        question = _("Remove {names} from {path}?")
        invocation.confirm(question.format(names=", ".join(names), path=home.root))
    kept = [str(path) for path in removal.uninstall(home, name)]
    if not name and settings.load().home == str(home.root):
        settings.remember(home=None)
    lines = [
        _("Removed: {names}.").format(names=", ".join(names))
        if names
        else _("There was no environment to remove.")
    ]
    lines += [_("Kept, because it is yours: {path}").format(path=path) for path in kept]
    invocation.answer({"removed": names, "kept": kept}, "\n".join(lines))
    return Exit.DONE


def show_admin_commands(invocation: Invocation, job: Job) -> None:
    if commands := job.run.admin_commands():
        invocation.tell(_("These commands will run as administrator:"))
        invocation.tell("\n".join(f"    {shlex.join(argv)}" for argv in commands))


def _carry_out(invocation: Invocation, job: Job, only: set[str] | None = None) -> Exit:
    try:
        progress.execute(job.run, only)
    except Cancelled:
        invocation.answer(job.as_json(), _("Cancelled. “gpu-wizard retry” continues."))
        return Exit.CANCELLED
    return conclude(invocation, job, only)


def conclude(invocation: Invocation, job: Job, only: set[str] | None = None) -> Exit:
    document = job.as_json() | {"verification": job.run.tally.verification.as_json()}
    invocation.answer(document, _closing_text(job))
    if job.run.awaits_restart:
        return Exit.RESTART
    asked = job.run.steps if only is None else only
    return (
        Exit.DONE if all(job.run.records[each].state == "done" for each in asked) else Exit.FAILED
    )


def _plan_text(job: Job) -> str:
    lines = [choice_text(job.choice), ""]
    for step in job.run.steps.values():
        lines += [
            f"{step.id}  {step.title}",
            *(f"    $ {shlex.join(argv)}" for argv in step.commands()),
        ]
    return "\n".join(lines)


def _steps_text(job: Job) -> str:
    steps = job.run.steps.values()
    return "\n".join(f"{x.id:<22}{progress.step_line(x, job.run.records[x.id])}" for x in steps)


def _closing_text(job: Job) -> str:
    lines = [verification_text(job.run.tally.verification)]
    for name, environment in job.environments.items():
        if job.run.records[f"verify:{name}"].state == "done":
            script = environment.activation_script
            activate = (
                f'"{script}"' if environment.windows else f"source {shlex.quote(str(script))}"
            )
            lines += [
                _("{name} is ready.").format(name=job.choice[name].title),
                "    "
                + _("Interpreter, for VS Code and PyCharm: {path}").format(path=environment.python),
                "    " + _("In a terminal: {command}").format(command=activate),
            ]
    if not job.run.succeeded:
        lines.append(_("Not every step is done. “gpu-wizard status” lists them."))
    return "\n".join(filter(None, lines))


def _nothing_yet(invocation: Invocation) -> str:
    home = invocation.options.home
    if home.journal.exists():
        return _("The record of the last run is damaged. Installing again keeps what is done.")
    return _("Nothing has been installed in {path} yet.").format(path=home.root)
