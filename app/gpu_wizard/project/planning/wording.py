"""Sentences about a plan that the window and the terminal share."""

from gpu_wizard.base import _
from gpu_wizard.model.project import Part
from gpu_wizard.project.planning.plan import Change, ProjectPlan


def found(plan: ProjectPlan) -> str:
    message = _("Read from {file} and the code. Packages are chosen as of {date}.")
    if not plan.project.main_list:
        message = _("Read from the code’s imports. Packages are chosen as of {date}.")
    return message.format(file=plan.project.main_list, date=plan.date.isoformat())


def moved(change: Change) -> str:
    return f"{change.package} {change.asked.removeprefix('==')} → {change.chosen}"


def part(part: Part) -> str:
    if part.kind == "wheel":
        message = _("Ready-made, from {place}.")
    elif part.compiles == "gpu":
        message = _("Compiled for your card, from {place}.")
    elif part.compiles == "c":
        message = _("Compiled from {place}.")
    else:
        message = _("Built from {place}.")
    return message.format(place="PyPI" if part.origin == "pypi" else part.where)
