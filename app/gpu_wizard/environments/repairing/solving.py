"""Finds the fewest packages to change, so that the remedies hold and nothing else breaks."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.version import Version

from gpu_wizard.base import WizardError
from gpu_wizard.base.requirements import package_name, pinned_version
from gpu_wizard.catalog import known_packages
from gpu_wizard.engine.context import Context, is_unsolvable
from gpu_wizard.environments.changing.fitting import stand_in
from gpu_wizard.environments.repairing.baseline import Baseline
from gpu_wizard.environments.repairing.needs import needs_of
from gpu_wizard.environments.wheel_solver import WheelSolver
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.python import Python
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.results import Remedy


def changes_for(
    remedies: Sequence[Remedy],
    python: Python,
    held: Collection[str],
    baseline: Baseline,
    target: Recipe,
    context: Context,
) -> list[Artifact]:
    """The files to install. The `held` packages change only if a remedy names them.

    At first only the remedies' packages may move, and every other takes part as it is. When that
    has no solution, those that the solver complains of may move too. Whatever moves keeps
    to its pin, and a remedy's package gets its locked version if that will do.
    """
    wanted = list(dict.fromkeys(line for remedy in remedies for line in remedy.packages))
    removed = {name for remedy in remedies for name in remedy.remove}
    pages = tuple(page for remedy in remedies for page in remedy.pages)
    kept = {name: python.versions[name] for name in python.versions if name not in removed}
    named = set(map(package_name, wanted))
    movable = {name for name in kept if name not in held and python.is_from_an_index(name)}
    free = named | (movable & _pinned_by(named, python))
    stand_ins = {name: _stand_in(name, python, removed, context) for name in kept.keys() - free}
    limits = {line for remedy in remedies for line in remedy.pins}
    unreadable = python.distributions.keys() - python.versions.keys()  # which are left alone
    prefer = baseline.locked | kept
    prefer |= {name: baseline.locked[name] for name in named if name in baseline.locked}
    while True:
        # A package that stays may be one that the student has forced past its pin.
        pins = (
            f"{name}{pin}"
            for name, pin in baseline.pins.items()
            if name in free or name not in kept
        )
        staying = (line for name, line in sorted(stand_ins.items()) if name not in free)
        recipe = replace(
            target, wheels=(*wanted, *staying), wheel_pages=pages, pins=(*limits, *pins)
        )
        try:
            found = WheelSolver(recipe, python.path, context, unreadable).resolve(prefer)
        except WizardError as error:
            blamed = movable.intersection(re.findall(r"[\w-]+", error.problem.details)) - free
            if not (is_unsolvable(error.problem) and blamed):
                raise
            free |= blamed
            wanted += sorted(blamed)
            continue
        changed = [file for file in found if kept.get(file.package) != file.version]
        if not (learned := _known_limits(changed) - limits):
            break
        limits |= learned
    again = {name for remedy in remedies for name in remedy.reinstall}
    return [file for file in found if file in changed or file.package in again]


def _pinned_by(names: Collection[str], python: Python) -> set[str]:
    """What those packages need in an exact version, as a framework needs NVIDIA's libraries."""
    asked = (one for name in names for one in python.requirements(name))
    return {one.name for one in asked if pinned_version(str(one))}


def _stand_in(name: str, python: Python, removed: set[str], context: Context) -> str:
    """Asks only for what it has now, so that a fault which stays does not stop the repair."""
    met = (need.requirement for need in needs_of(name, python) if need.is_met(python))
    present = (one for one in met if one.name in python.versions and one.name not in removed)
    lines = (f"{one.name}{one.specifier}" for one in present)
    return stand_in(name, python.versions[name], lines, context.home.temp)


def _known_limits(arriving: list[Artifact]) -> set[str]:
    """What the new versions need without declaring it."""
    needs = list[Requirement]()
    for file in arriving:
        name = known_packages.true_name(file.package)
        for pair in known_packages.pairs(name, Version(file.version)):
            needs += pair.needs
    return {str(one) for one in needs if one.name != "python"}
