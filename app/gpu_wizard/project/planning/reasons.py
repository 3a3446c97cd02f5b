"""Says why a package moved, or why it could not be had."""

from packaging.version import Version

from gpu_wizard.base import _
from gpu_wizard.catalog import known_packages
from gpu_wizard.project.planning.demands import Demand, Kind
from gpu_wizard.project.planning.solver import Solver
from gpu_wizard.project.planning.target import system_of


def why_moved(line: Demand, solver: Solver, framework: str) -> str:
    """`framework` is its label."""
    supply, name = solver.supply, line.name
    if supply.extensions.catalog.is_part(name):
        return _("It has to match {name}.").format(name=framework)
    asked = supply.matching(name, line.specifier)
    if not asked:
        return _("That version is not on PyPI.")
    extension = known_packages.extension(name)
    if extension and not any(
        supply.extensions.is_new_enough(extension, release.version) for release in asked
    ):
        return _("That version has no code for this card or this CUDA version.")
    if all(
        release.version < known_packages.first_for(name, system_of(supply.target.machine))
        for release in asked
    ):
        return _("That version lacks a library that it needs on this system.")
    if not (usable := asked & supply.usable(name, compiling=False)):
        return _no_wheel(solver)
    for other in sorted(solver.demands[name], key=lambda demand: demand.kind):
        if other != line and not usable & supply.matching(name, other.specifier):
            return _who_asks(other, solver, framework)
    for release in usable:
        if demand := solver.refusals.get(release):
            message = _("That version needs {requirement}, which does not fit this set-up.")
            return message.format(requirement=demand)
    return _no_wheel(solver)


def why_missing(name: str, solver: Solver) -> str:
    supply = solver.supply
    extension = known_packages.extension(name)
    if supply.owner(name):
        no_package = _("Its makers have no package for this framework and Python.")
        return _unmet_requirement(name, solver) or no_package
    if extension and (why := supply.extensions.obstacle(extension)):
        return why
    if not supply.releases(name) and not extension:
        return _("It is not on PyPI.")
    if why := _unmet_requirement(name, solver):
        return why
    if why := supply.extensions.why_not_compile("gpu" if extension else "c"):
        return why
    message = _("It has no ready-to-install package for Python {python} on this system.")
    return message.format(python=supply.target.python)


def _unmet_requirement(name: str, solver: Solver) -> str | None:
    """What stopped the newest release that the solver turned down."""
    for release in reversed(solver.supply.releases(name)):
        if demand := solver.refusals.get(release):
            message = _("It needs {requirement}, which does not fit this set-up.")
            return message.format(requirement=demand)
    return None


def known_break(demand: Demand, version: Version) -> str:
    message = _("{name} {version} is known to fail without {requirement}, which does not fit here.")
    return message.format(name=demand.by, version=version, requirement=demand)


def uses(limit: Demand) -> str:
    assert limit.line
    message = _("{file} uses {name}, which needs {requirement}.")
    return message.format(file=limit.line.file, name=limit.line.text, requirement=limit)


def _no_wheel(solver: Solver) -> str:
    message = _("That version has no ready-to-install package for Python {python} on this system.")
    return message.format(python=solver.supply.target.python)


def _who_asks(demand: Demand, solver: Solver, framework: str) -> str:
    if demand.kind == Kind.CODE:
        return uses(demand)
    if demand.kind == Kind.LINE and demand.line:
        message = _("{file} also asks for {requirement}.")
        return message.format(file=demand.line.file, requirement=demand)
    if offer := solver.chosen.get(demand.by):
        asker = f"{demand.by} {offer.release.version.public}"
    else:
        asker = f"Python {solver.supply.target.python}" if demand.by == "python" else framework
    return _("{name} needs {requirement}.").format(name=asker, requirement=demand)
