"""The terminal wizard's Choose stage: every answer that a job needs, gathered before it starts."""

import re
from dataclasses import replace

from gpu_wizard.base.errors import BadInput, Cancelled
from gpu_wizard.base.i18n import _
from gpu_wizard.choose import Choice, Wish
from gpu_wizard.cli.choose import choice_text
from gpu_wizard.cli.install import show_admin_commands
from gpu_wizard.cli.invocation import Invocation
from gpu_wizard.cli.terminal_questions import ask, index_of, plain, yes_or_no
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.jobs import summary
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Options
from gpu_wizard.model import settings
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import CHINA


def agreed_job(invocation: Invocation, machine: Machine) -> Job:
    options, first_home = invocation.options, invocation.options.home
    wish = _with_offers(invocation, machine, _ask_wish(invocation, machine))
    options.home = ask(_("Folder"), str(first_home.root), lambda x: _home_from(x, first_home))
    if options.china_may_help and not options.pack:
        invocation.tell(_("In mainland China, mirrors are many times faster."))
        if yes_or_no(_("Use the mirrors in mainland China?")):
            options.network = options.network.with_mirrors([CHINA])
    job = options.job(wish, machine)
    job.check_choice()
    job.check_host()
    size = summary.download_size(job.choice, job.home, from_pack=bool(job.pack))
    invocation.tell("\n".join([*job.home.warnings(), size]))
    show_admin_commands(invocation, job)
    if not yes_or_no(_("Install into {path}?").format(path=job.home.root)):
        raise Cancelled
    if job.home != first_home:
        settings.remember_home(job.home)
    return job


def _ask_wish(invocation: Invocation, machine: Machine) -> Wish:
    options = invocation.options
    suggested = options.wish() or Wish.parse(["torch"])
    invocation.tell(_("What do you want to use?"))
    for number, framework in enumerate(FRAMEWORKS.values(), 1):
        invocation.tell(f"  {number}) {framework.title}: {_(framework.summary)}")
    if options.course:
        chosen = _("Chosen by the course “{name}”, in the builds that suit this computer.")
        invocation.tell(chosen.format(name=options.course.name))

    def understand(answer: str) -> Wish:
        wish = _wish_from(answer, suggested, options) if answer else suggested
        options.job(wish, machine).check_choice()
        return wish

    question = _("Numbers or names, such as “1 3” or “torch==2.1”")
    return ask(question, " ".join(map(str, suggested.requests)), understand)


def _wish_from(answer: str, suggested: Wish, options: Options) -> Wish:
    # A number keeps the version that the course or the pack asks for.
    pinned = {each.framework: str(each) for each in suggested.requests}
    listed = [pinned.get(name, name) for name in FRAMEWORKS]
    words = re.findall(r"[^\s,、]+", re.sub(r"\s*=\s*", "=", plain(answer)))
    asked = Wish.parse(listed[index_of(x, len(listed))] if x.isdigit() else x for x in words)
    return options.wish(asked) or asked


def _with_offers(invocation: Invocation, machine: Machine, wish: Wish) -> Wish:
    """Shows the choice, and shows it again after each offer that is taken."""

    def shown(wish: Wish) -> Choice:
        choice = invocation.options.choose(machine, wish)
        # The offer becomes a question here, in place of the advice to add a flag.
        invocation.tell(choice_text(replace(choice, driver=replace(choice.driver, offer=None))))
        return choice

    choice = shown(wish)
    there = invocation.options.choose(machine, replace(wish, wsl=True)).selections
    wsl_helps = not wish.wsl and any(x.in_wsl and x.device == "cuda" for x in there)
    if wsl_helps and yes_or_no(_("Use WSL, to compute on the GPU?"), default=False):
        choice = shown(wish := replace(wish, wsl=True))
    if choice.driver.offer and yes_or_no(_("Update the driver?"), default=False):
        shown(wish := replace(wish, update_driver=True))
    return wish


def _home_from(answer: str, default: Home) -> Home:
    try:
        home = Home.at(answer) if answer else default
        if home != default and home.root.is_dir():
            home = Home.within(answer)
        home.check()
    except (OSError, RuntimeError, ValueError) as error:  # RuntimeError: ~ and an unknown user
        message = _("Cannot use {path}: {error}.")
        reason = str(getattr(error, "strerror", error)).rstrip(".")
        raise BadInput(message.format(path=answer or default.root, error=reason)) from None
    return home
