"""The terminal wizard's Choose stage: every answer that a job needs, gathered before it starts."""

import re
from dataclasses import replace

from gpu_wizard.base import BadInput, Cancelled, _
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.cli.commands.choose import choice_text
from gpu_wizard.cli.commands.install import show_admin_commands
from gpu_wizard.cli.commands.refresh import with_named_releases
from gpu_wizard.cli.existing import job_for
from gpu_wizard.cli.invocation import Invocation
from gpu_wizard.cli.terminal_questions import ask, index_of, plain, yes_or_no
from gpu_wizard.jobs.estimate import estimate
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model import settings
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import CHINA
from gpu_wizard.model.spec import Spec


def agreed_job(invocation: Invocation, machine: Machine) -> Job:
    workspace, first_home = invocation.with_network(), invocation.workspace.home
    spec, workspace = _ask_spec(invocation, workspace, machine)
    spec = _with_offers(invocation, workspace, machine, spec)
    home = ask(
        _("Install folder"), str(first_home.root), lambda answer: _home_from(answer, first_home)
    )
    if workspace.china_may_help:
        invocation.tell(_("In mainland China, mirrors are many times faster."))
        if yes_or_no(_("Use the mirrors in mainland China?")):
            workspace = workspace.with_mirrors(CHINA)
    if any(program.kind == "conda" for program in machine.software):
        question = _(
            "Add it to your conda environments, so VS Code and “conda activate” can find it?"
        )
        spec = replace(spec, conda=yes_or_no(question, default=False))
    job = job_for(invocation, replace(workspace, home=home), spec, machine)
    job.check_host()
    size = estimate(job.choice, job.home, job.catalog).in_words(job.home, bool(job.pack))
    invocation.tell("\n".join([*job.home.warnings(), size]))
    show_admin_commands(invocation, job)
    if not yes_or_no(_("Install into {path}?").format(path=job.home.root)):
        raise Cancelled
    if job.home != first_home:
        settings.remember_home(job.home)
    return job


def _ask_spec(
    invocation: Invocation, workspace: Workspace, machine: Machine
) -> tuple[Spec, Workspace]:
    """The workspace comes back with any release that had to be looked up."""
    suggested = workspace.suggestion()
    invocation.tell(_("What do you want to use?"))
    for number, framework in enumerate(workspace.catalog.frameworks.values(), 1):
        invocation.tell(f"  {number}) {framework.title}: {_(framework.summary)}")
    if workspace.course:
        chosen = _(
            "The course “{name}” chose these. The wizard picks the builds that suit this computer."
        )
        invocation.tell(chosen.format(name=workspace.course.name))

    def understand(answer: str) -> tuple[Spec, Workspace]:
        spec = _spec_from(answer, suggested, workspace) if answer else suggested
        knowing = with_named_releases(invocation, workspace, spec)
        Job.start(knowing, spec, machine).check_choice()
        return spec, knowing

    question = _("Enter numbers or names, such as “1 3” or “torch==2.1”")
    return ask(question, " ".join(map(str, suggested.requests)), understand)


def _spec_from(answer: str, suggested: Spec, workspace: Workspace) -> Spec:
    # A number keeps the version that the course or the pack asks for.
    pinned = {request.framework: str(request) for request in suggested.requests}
    listed = [pinned.get(name, name) for name in workspace.catalog.frameworks]
    words = re.findall(r"[^\s,、]+", re.sub(r"\s*=\s*", "=", plain(answer)))
    names = (listed[index_of(word, len(listed))] if word.isdigit() else word for word in words)
    asked = parse_spec(names, workspace.catalog)
    return workspace.spec(asked) or asked


def _with_offers(
    invocation: Invocation, workspace: Workspace, machine: Machine, spec: Spec
) -> Spec:
    """Shows the choice, and shows it again after each offer that is taken."""

    def show_choice(spec: Spec) -> Choice:
        choice = workspace.choose(machine, spec)
        # The offer becomes a question here, in place of the advice to add a flag.
        invocation.tell(choice_text(replace(choice, driver=replace(choice.driver, offer=None))))
        return choice

    choice = show_choice(spec)
    use_wsl = _("Use WSL (Linux inside Windows) to run on the GPU?")
    if workspace.helped_by_wsl(machine, spec) and yes_or_no(use_wsl, default=False):
        spec = replace(spec, wsl=True)
        choice = show_choice(spec)
    if choice.driver.offer and yes_or_no(_("Update the driver?"), default=False):
        spec = replace(spec, update_driver=True)
        show_choice(spec)
    return spec


def _home_from(answer: str, default: Home) -> Home:
    try:
        home = Home.at(answer) if answer else default
        if home != default and home.root.is_dir():
            home = Home.within(answer)
        home.check_usable()
    except (OSError, ValueError) as error:
        message = _("Cannot use {path}: {error}.")
        reason = str(getattr(error, "strerror", error)).rstrip(".")
        raise BadInput(message.format(path=answer or default.root, error=reason)) from None
    return home
