"""Asks what to do about an environment that an install would change."""

from gpu_wizard.base import BadInput, _
from gpu_wizard.choose.names import environment_name
from gpu_wizard.cli.invocation import Invocation
from gpu_wizard.cli.terminal_questions import ask, pick
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.replacing import Replacement, replacements
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import find
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Spec


def job_for(invocation: Invocation, workspace: Workspace, spec: Spec, machine: Machine) -> Job:
    """With --yes, or with nobody to ask, it changes the environment in place."""
    job, renamed = Job.start(workspace, spec, machine), spec
    job.check_choice()
    may_ask = invocation.is_attended and not (invocation.flag("yes") or invocation.flag("dry_run"))
    for change in replacements(job):
        heading = _("“{name}” already exists. Installing into it would make these changes:")
        invocation.tell("\n    ".join([heading.format(name=change.name), *change.lines]))
        is_meant = change.only_adds and (invocation.flag("extras") or invocation.flag("name"))
        if may_ask and not is_meant and (name := _name_to_keep_both(change, workspace)):
            typed = next(name for name in spec.names if name.casefold() == change.name.casefold())
            renamed = renamed.named(name, instead_of=typed)
    if renamed != spec:
        job = Job.start(workspace, renamed, machine)
        job.check_choice()
    return job


def _name_to_keep_both(change: Replacement, workspace: Workspace) -> str | None:
    def understand(answer: str) -> str:
        name = environment_name(answer or change.spare_name)
        if find(workspace.home, name):
            raise BadInput(_("“{name}” already exists.").format(name=name))
        return name

    if pick((_("Keep both"), _("Replace"))):
        return None
    return ask(_("Name for the new environment"), change.spare_name, understand)
