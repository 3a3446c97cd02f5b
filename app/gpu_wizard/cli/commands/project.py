"""gpu-wizard project"""

import gc
from collections.abc import Iterator
from dataclasses import replace

from gpu_wizard.base import _, files
from gpu_wizard.choose.elsewhere import machine_for
from gpu_wizard.choose.names import python_minor
from gpu_wizard.cli.commands.choose import choice_text
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs import projects
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.machine import Machine
from gpu_wizard.project.planning import wording
from gpu_wizard.project.planning.plan import Options, ProjectPlan
from gpu_wizard.project.requirements import requirement


def run(invocation: Invocation) -> Exit:
    workspace = invocation.with_network()
    machine = workspace.machine()
    planned_for = machine_for(invocation.flag("gpu"), machine, workspace.catalog)
    path, options = files.expanded(invocation.flag("folder")), _options(invocation)
    invocation.tell(_("Reading the project and looking up its packages…"))
    gc.disable()  # an index's pages become many small objects, which it would walk again and again
    plan = projects.plan(path, options, workspace, planned_for)
    gc.freeze()
    gc.enable()
    if invocation.flag("plan"):
        invocation.answer(plan.as_json(), "\n".join(_plan_lines(plan, options.trust_indexes)))
        return Exit.DONE
    return _install(invocation, plan, options, workspace.knowing(plan.learned), machine)


def _install(
    invocation: Invocation,
    plan: ProjectPlan,
    options: Options,
    workspace: Workspace,
    machine: Machine,
) -> Exit:
    # These take a third of a second to load, which a plan alone need not wait for.
    from gpu_wizard.cli.commands.install import carry_out, show_admin_commands
    from gpu_wizard.cli.existing import job_for
    from gpu_wizard.environments.parts import InstallPart

    invocation.tidy(repair_moves=False)
    spec = replace(plan.spec, jupyter=bool(invocation.flag("jupyter")), gpu=invocation.flag("gpu"))
    job = job_for(invocation, workspace, spec, machine)
    job.check_host()
    invocation.tell("\n".join([*_plan_lines(plan, options.trust_indexes), *job.home.warnings()]))
    show_admin_commands(invocation, job)
    question = _("Install into {path}?")
    if plan.to_agree:
        question = _("Install into {path}, and run the code of the packages to build?")
    invocation.confirm(question.format(path=job.home.root))
    status = carry_out(invocation, job)
    for step in job.run.in_state("failed"):
        if isinstance(step, InstallPart):
            message = _("To do without {name}, run the same command with --skip {name}.")
            invocation.tell(message.format(name=step.part.name))
    if job.ready and not invocation.flag("json"):
        invocation.tell(_("The project is in {path}.").format(path=plan.setup.folder))
    return status


def _options(invocation: Invocation) -> Options:
    flag = invocation.flag
    return Options(
        name=flag("name"),
        as_of=flag("as_of"),
        python=flag("python") and python_minor(flag("python")),
        extras=tuple(str(requirement(word.strip())) for word in flag("extras") or ()),
        skip=tuple(flag("skip") or ()),
        cpu=flag("cpu"),
        anyway=flag("anyway"),
        trust_indexes=flag("trust_index"),
        registries_only=flag("registries_only"),
    )


def _plan_lines(plan: ProjectPlan, is_trusting: bool) -> Iterator[str]:
    yield wording.found(plan)
    yield choice_text(plan.choice)
    indexes = [wording.index(address, is_trusting) for address in plan.project.indexes]
    if indexes and not is_trusting:
        indexes.append(_("If you trust it, add --trust-index."))
    sections = {
        _("Changed"): [f"{wording.moved(change)}: {change.reason}" for change in plan.changes],
        _("Added"): [f"{change.package} {change.chosen}: {change.reason}" for change in plan.added],
        _("Left out"): [f"{left.line.text}: {left.reason}" for left in plan.left_out],
        _("To build or fetch"): [
            f"{part.name}: {wording.part(part, plan.setup.folder)}" for part in plan.setup.parts
        ],
        _("Good to know"): [*plan.warnings, *indexes],
    }
    for heading, lines in sections.items():
        if lines:
            yield "\n    ".join([heading, *lines])
    yield _("Packages in all: {count}").format(count=len(plan.packages))
