"""Turns a project's lines into demands: under their true names, and less what is not for here."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from packaging.version import Version

from gpu_wizard.base import _
from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.project.facts import LeftOut, Need, Project
from gpu_wizard.project.planning import tables
from gpu_wizard.project.planning.demands import ANY, Demand, Kind, without_build
from gpu_wizard.project.planning.index import Index
from gpu_wizard.project.planning.target import Target, system_of

_DEAD_CODE_AFTER = timedelta(days=4 * 365)


@dataclass
class Wishes:
    """What the project itself asks for, before any package's own requirements are read."""

    demands: list[Demand] = field(default_factory=list)
    hints: dict[str, Version] = field(default_factory=dict)  # from its locks and other lists
    renamed: dict[str, str] = field(default_factory=dict)  # from the true name to the listed one
    left_out: list[LeftOut] = field(default_factory=list)

    def on(self, name: str, kind: Kind = Kind.LINE) -> list[Demand]:
        return [demand for demand in self.demands if demand.name == name and demand.kind == kind]

    @property
    def listed(self) -> list[str]:
        return list(dict.fromkeys(demand.name for demand in self.demands if demand.installs))

    @property
    def pins(self) -> dict[str, Version]:
        """The versions that the authors had, of what is to be installed."""
        exact = {one.name: one.pin for one in self.demands if one.is_exact and one.pin}
        known = self.hints | exact
        return {name: known[name] for name in self.listed if name in known}


def wishes_of(
    project: Project, more: Iterable[Need], skip: Iterable[str], target: Target
) -> Wishes:
    wishes, skipped = Wishes(), set(map(known_packages.true_name, skip))
    own = [_demand(need) for need in project.needs if target.applies(need.requirement)]
    # conda's export lists a package twice once pip has replaced it.
    last = {demand.name: demand for demand in own if demand.is_exact}
    replaced = [one for one in own if one.is_exact and one.specifier != last[one.name].specifier]
    for need in (*project.needs, *more):
        demand = _demand(need)
        if demand in replaced or not target.applies(need.requirement):
            continue
        if reason := _why_not(demand.name, skipped, target):
            wishes.left_out.append(LeftOut(need.line, reason))
            continue
        if demand.name != (listed := Demand.of(need.requirement, Kind.LINE).name):
            wishes.renamed[demand.name] = listed
        wishes.demands.append(demand)
    for need in project.constraints:
        if target.applies(need.requirement):
            wishes.demands.append(replace(_demand(need), installs=False))
    for need in project.hints:
        if (hint := _demand(need)).pin and target.applies(need.requirement):
            wishes.hints.setdefault(hint.name, hint.pin)
    pins = wishes.pins
    for requirement, line in tables.code_limits(project.uses):
        limit = Demand.of(requirement, Kind.CODE, line=line, installs=False)
        if limit.name not in pins or limit.allows(pins[limit.name]):  # or that code never runs
            wishes.demands.append(limit)
    return wishes


def checked(wishes: Wishes, project: Project, day: date, index: Index, catalog: Catalog) -> Wishes:
    """Less what PyPI shows to be mistaken. Frameworks and their parts have rules of their own."""
    doubtful = {need.line for need in project.needs if need.from_conda}
    kept, left_out = [], list(wishes.left_out)
    for demand in wishes.demands:
        if demand.name in catalog.frameworks or catalog.is_part(demand.name):
            kept.append(demand)
        elif demand.line and demand.line in doubtful and _is_only_a_namesake(demand, index):
            reason = _("It is a conda package that the wizard cannot match to one on PyPI.")
            left_out.append(LeftOut(demand.line, reason))
        elif (
            demand.line
            and demand.installs
            and demand.is_exact
            and _is_unrelated_on_pypi(demand, index)
        ):
            reason = _("PyPI’s package of that name has no such version, so it may be unrelated.")
            left_out.append(LeftOut(demand.line, reason))
        elif demand.kind != Kind.CODE or not _is_for_dead_code(demand, day, index):
            kept.append(demand)
    return replace(wishes, demands=kept, left_out=left_out)


def pin_dates(wishes: Wishes, index: Index) -> Iterator[date]:
    for name, version in wishes.pins.items():
        for release in index.releases(name):
            if release.version == version and release.date:
                yield release.date


def _demand(need: Need) -> Demand:
    demand = Demand.of(need.requirement, Kind.LINE, line=need.line)
    name, specifier = known_packages.true_name(demand.name), without_build(demand.specifier)
    if name != demand.name and re.match(r"\W+0\.0\b", str(specifier)):  # a placeholder's version
        specifier = ANY
    return replace(demand, name=name, specifier=specifier)


def _why_not(name: str, skipped: set[str], target: Target) -> str | None:
    if name in skipped:
        return _("You chose to skip it.")
    if known_packages.is_needless(name):
        return _("It is part of Python or of the authors’ system, so it needs no installing.")
    if not known_packages.is_for_system(name, system_of(target.machine)):
        return _("It is for another operating system.")
    return None


def _is_only_a_namesake(demand: Demand, index: Index) -> bool:
    """The same name and the same version number are the same package."""
    if demand.name in known_packages.well_known():
        return False
    releases = index.releases(demand.name) if demand.pin else []
    return not any(demand.allows(release.version) for release in releases)


def _is_unrelated_on_pypi(pin: Demand, index: Index) -> bool:
    """A freeze gives only the name of what its author took from a repository."""
    if not pin.pin or pin.name in known_packages.well_known() or known_packages.extension(pin.name):
        return False
    versions = {Version(release.version.base_version) for release in index.releases(pin.name)}
    return bool(versions) and Version(pin.pin.base_version) not in versions


def _is_for_dead_code(limit: Demand, day: date, index: Index) -> bool:
    """If the name was removed years before the project was written, that code never runs."""
    removals = (one.date for one in index.releases(limit.name) if not limit.allows(one.version))
    removed = min(filter(None, removals), default=day)
    return removed + _DEAD_CODE_AFTER < day
