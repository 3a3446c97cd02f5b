"""Setting up a project, as both fronts do it."""

import threading
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base import BadInput, WizardError, _
from gpu_wizard.hardware.compilers import has_cpp_tools
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.build import CPU
from gpu_wizard.model.learned import Learned
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Asked, Request
from gpu_wizard.project.planning.plan import Options, ProjectPlan
from gpu_wizard.project.planning.planner import plan_project


def plan(
    path: Path,
    options: Options,
    workspace: Workspace,
    machine: Machine,
    cancel: threading.Event | None = None,
) -> ProjectPlan:
    if workspace.pack:
        raise BadInput(_("A project cannot be set up from an offline pack."))
    if not workspace.given_machine:
        machine = replace(machine, cpp_tools=has_cpp_tools())
    notes: list[str] = []

    def look_up(request: Request) -> Learned:
        """Without it, the project moves to the nearest release that is known."""
        from gpu_wizard.jobs import refresh

        try:
            report = refresh.look_up([request], workspace, cancel=cancel)
        except WizardError as error:
            notes.append(error.problem.message)
            return {}
        notes.extend(line for one in report.findings if not one.builds for line in one.lines())
        return report.learned

    catalog, network = workspace.catalog, workspace.network
    made = plan_project(path, options, machine, catalog, network, cancel, look_up)
    made.warnings.extend(notes)
    return made


def options_of(asked: Asked) -> Options:
    """Those that gave an environment its project, as far as they still matter."""
    assert asked.project
    request = asked.requests[0]
    return Options(
        name=request.name,
        extras=(request.framework, *asked.packages),
        skip=asked.project.skipped,
        cpu=request.variant == CPU,
    )
