"""Sentences about a plan that the window and the terminal share."""

from pathlib import Path

from gpu_wizard.base import _
from gpu_wizard.model.project import Part
from gpu_wizard.project.planning.plan import Change, ProjectPlan


def headline(plan: ProjectPlan, card: str) -> str:
    count = len(plan.changes)
    if not plan.choice.selections[0].uses_gpu:
        message = _("{name} can be set up for the CPU")
    elif count > 1:
        message = _("{name} can be set up for your {card}, with {count} changes")
    elif count:
        message = _("{name} can be set up for your {card}, with one change")
    else:
        message = _("{name} can be set up for your {card}")
    return message.format(name=plan.project.name, card=card, count=count)


def index(address: str, is_trusted: bool) -> str:
    message = _("The project names another package source, {address}. The wizard does not use it.")
    if is_trusted:
        message = _("Packages that are not on PyPI may come from {address}, as you allowed.")
    return message.format(address=address)


def found(plan: ProjectPlan) -> str:
    message = _("Read from {file} and the code. Packages are chosen as of {date}.")
    if not plan.project.main_list:
        message = _("Read from the code’s imports. Packages are chosen as of {date}.")
    return message.format(file=plan.project.main_list, date=plan.date.isoformat())


def moved(change: Change) -> str:
    return f"{change.package} {change.asked.removeprefix('==')} → {change.chosen}"


def part(part: Part, folder: str) -> str:
    if part.kind == "wheel":
        message = _("Ready-made, from {place}.")
    elif part.compiles == "gpu":
        message = _("Compiled for your card, from {place}.")
    elif part.compiles == "c":
        message = _("Compiled from {place}.")
    else:
        message = _("Built from {place}.")
    inside = part.where.removeprefix(str(Path(folder).parent)).lstrip("/\\")
    return message.format(place="PyPI" if part.origin == "pypi" else inside)
