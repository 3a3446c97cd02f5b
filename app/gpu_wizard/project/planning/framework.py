"""Which framework a project uses, and the release nearest to its own that suits this computer."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

from packaging.version import Version

from gpu_wizard.base import BadInput, _, at_least, minor, numbers, starts_with, within
from gpu_wizard.base.requirements import package_name, pinned_version
from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.choose import choose
from gpu_wizard.model.build import CPU, Build
from gpu_wizard.model.choice import Choice, sentences
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.facts import Project
from gpu_wizard.project.planning import pythons, reasons
from gpu_wizard.project.planning.demands import (
    Demand,
    Kind,
    known_demands,
    parse_all,
    without_build,
)
from gpu_wizard.project.planning.index import Index
from gpu_wizard.project.planning.plan import Options
from gpu_wizard.project.planning.supply import requirements_in
from gpu_wizard.project.planning.wishes import Wishes

NO_FRAMEWORK = "no-framework"


class CannotMove(BadInput):
    """Its cause tells a front which ways out to offer."""

    CAUSE, CAUSE_WITH_CPU = "project-too-old", "project-too-old-for-gpu"

    def __init__(self, message: str, *, can_use_cpu: bool) -> None:
        remedy = _("To install the newer version and update that code yourself, add --anyway.")
        if can_use_cpu:
            remedy = _("To run it unchanged on the CPU, add --cpu.") + f" {remedy}"
        super().__init__(message, remedy)
        self.problem = replace(
            self.problem, cause=self.CAUSE_WITH_CPU if can_use_cpu else self.CAUSE
        )


@dataclass(frozen=True)
class Fit:
    build: Build
    python: str
    reason: str  # why it is not the release that the project asks for
    warnings: list[str]


def framework_of(project: Project, listed: list[str], catalog: Catalog) -> str:
    """The one that most of its files import."""
    votes = Counter[str](dict.fromkeys(listed, 1))
    for imported in project.imports:
        weight = {"always": 4, "sometimes": 2, "guarded": 0}[imported.use] * imported.files
        if providers := known_packages.packages_for(imported.module):
            votes[known_packages.true_name(providers[0])] += weight
    implied = Counter[str]()
    for name, count in votes.items():
        if count and (framework := known_packages.implied_framework(name)):
            implied[framework] += count
    own = [name for name, one in catalog.frameworks.items() if one.importable and votes[name]]
    # One that others build upon outranks one that is only a library among them.
    leading = [name for name in own if known_packages.is_built_upon(name)]
    runners = [known_packages.runs_on(name) for name, count in votes.items() if count]
    if found := leading or list(implied) or own or list(filter(None, runners)):
        return max(found, key=lambda name: (votes[name], implied[name]))
    message = _("The wizard found no sign of a GPU framework in {folder}.")
    remedy = _("Check that this is the project’s own folder. Or name one, as in --with torch.")
    error = BadInput(message.format(folder=project.folder), remedy)
    error.problem = replace(error.problem, cause=NO_FRAMEWORK)
    raise error


@dataclass(frozen=True)
class Fitting:
    """Picks the framework's release and the Python, by narrowing those that work here."""

    name: str
    project: Project
    wishes: Wishes
    day: date
    options: Options
    catalog: Catalog
    index: Index

    def fit(self) -> Fit:
        working = self._working()
        if not working:
            raise BadInput(" ".join(sentences(self._choice(None).selections[0].reasons)))
        left, warnings = list(working), []
        for limit in self.wishes.on(self.name, Kind.CODE):
            if not any(map(limit.allows, left)):
                warnings.append(self._cannot_meet(limit, self._nearest(left)))
            left = _narrowed(left, limit.allows)
        wall = known_packages.wall(self.name)
        pinned = next((demand for demand in self.wishes.on(self.name) if demand.specifier), None)
        if wall and pinned and not at_least(self._written_for, wall) and not warnings:
            if all(at_least(version, wall) for version in left):
                warnings.append(self._cannot_meet(pinned, self._nearest(left)))
            left = _narrowed(left, lambda version: not at_least(version, wall))
        for allows in self._limits(working):
            left = _narrowed(left, allows)
        scores = pythons.Scores(self.project, self.wishes, self.name, self.day, self.index)
        if not self._pin and (needed := scores.much_better_than(working[self._nearest(left)])):
            left = _narrowed(left, lambda version: within(needed, working[version].python))
        build = working[self._nearest(left)]
        framework = self.catalog.frameworks[self.name]
        warnings += framework.project_warnings(build, self._written_for, self.project.uses)
        return Fit(build, self.options.python or scores.best_for(build), self._reason(), warnings)

    def _working(self) -> dict[str, Build]:
        """A pin that works settles it, and spares trying all the others."""
        own, limits = self._written_for, self.wishes.on(self.name, Kind.CODE)
        is_pinned = any(one.is_exact for one in self.wishes.on(self.name)) and own in self._versions
        if is_pinned and all(limit.allows(own) for limit in limits) and (build := self._build(own)):
            return {own: build}
        return {version: build for version in self._versions if (build := self._build(version))}

    def request(self, version: str | None) -> Request:
        return Request(self.name, version, CPU if self.options.cpu else None)

    @cached_property
    def _pin(self) -> Version | None:
        lines = self.wishes.on(self.name)
        exact = (line.pin for line in lines if line.is_exact)
        hint = self.wishes.hints.get(self.name)
        is_allowed = hint and all(line.allows(hint) for line in lines)
        return next(exact, hint if is_allowed else None)

    @cached_property
    def _versions(self) -> list[str]:
        """Oldest first. The catalog has each series' last patch, and earlier ones are alike."""
        known = {build.version for build in self.catalog.builds(self.name)}
        for version in (self._pin, *(one.pin for one in self._from_packages if one.is_exact)):
            if version and version.major and minor(str(version)) in map(minor, known):
                known.add(f"{version.major}.{version.minor}.{version.micro}")
        return sorted(known, key=numbers)

    @cached_property
    def _written_for(self) -> str:
        """The release that its authors had, as far as one can tell. It may be past installing."""
        if self._pin:
            return self._pin.base_version
        lines = self.wishes.on(self.name)
        allowed = [it for it in self._versions if all(one.allows(it) for one in lines)]
        if not allowed:
            bounds = (numbers(limit.version) for line in lines for limit in line.specifier)
            lowest = min(bounds, default=(0,))
            is_below = any(line.allows("0.1") for line in lines)
            return "0" if is_below else ".".join(map(str, lowest))
        dated = [
            it for it in allowed if (known_packages.released(self.name, it) or date.max) <= self.day
        ]
        if dated:
            return dated[-1]
        return "0" if allowed == self._versions else allowed[0]

    def _nearest(self, versions: list[str]) -> str:
        later = (version for version in versions if at_least(version, self._written_for))
        return next(later, versions[-1])

    def _choice(self, version: str | None) -> Choice:
        options = self.options
        python = options.python if version else None
        spec = Spec((self.request(version),), python, registries_only=options.registries_only)
        spec = replace(spec, companions=self.catalog.frameworks[self.name].companions)
        return choose(self.index.machine, spec, self.catalog)

    @cached_property
    def _usual(self) -> Choice:
        return self._choice(None)

    def _build(self, version: str) -> Build | None:
        choice = self._choice(version)
        return None if self._objection(choice) else choice.selections[0].build

    def _objection(self, choice: Choice) -> str | None:
        """An old release must not cost the GPU, or a driver that is fine for new ones."""
        chosen, usual = choice.selections[0], self._usual
        if not chosen.build or (usual.selections[0].uses_gpu and not chosen.uses_gpu):
            return " ".join(sentences(chosen.reasons, "cause") or sentences(chosen.reasons))
        if choice.driver.should_change and not usual.driver.should_change:
            return _("It would need a different driver.")
        if chosen.build == usual.selections[0].build:
            return None
        return chosen.flaw

    def _limits(self, builds: dict[str, Build]) -> Iterator[Callable[[str], bool]]:
        """The firmest first."""
        for line in self.wishes.on(self.name):
            yield line.allows
        if self._pin and any(demand.is_exact for demand in self.wishes.on(self.name)):
            # It moves only as far as the computer makes it.
            nearest = self._nearest(list(builds))
            yield lambda version: version == nearest
        for name in self.catalog.frameworks[self.name].companions:
            for line in (*self.wishes.on(name), *self.wishes.on(name, Kind.CODE)):
                yield partial(_comes_with, line, builds)
        known = [it for it in known_packages.pythons() if self.project.python.contains(f"{it}.0")]
        yield lambda version: any(within(python, builds[version].python) for python in known)
        for demand in self._from_packages:
            yield demand.allows
        if named := self.project.named_python:
            yield lambda version: within(named, builds[version].python)

    @cached_property
    def _from_packages(self) -> list[Demand]:
        """What its pinned packages ask of the framework."""
        found: list[Demand] = []
        for name, version in self.wishes.pins.items():
            if name == self.name:
                continue
            found += known_demands(name, version)
            if known_packages.implied_framework(name) != self.name:
                continue
            releases = (one for one in self.index.releases(name) if one.version == version)
            if wheel := next((release.wheels[0] for release in releases if release.wheels), None):
                requirements = parse_all(requirements_in(self.index.metadata(wheel) or ""))
                found += (Demand.of(one, Kind.PACKAGE) for one in requirements if not one.marker)
        own = (demand for demand in found if demand.name == self.name)
        return [replace(demand, specifier=without_build(demand.specifier)) for demand in own]

    def _cannot_meet(self, limit: Demand, nearest: str) -> str:
        """A warning, if the authors seem to have run it on a release that lacks the name too."""
        assert limit.line
        title = self.catalog.frameworks[self.name].title
        message = _(
            "“{line}” in {file} needs an older {framework} ({wanted}), and the oldest that "
            "works on this computer’s {device} is {version}."
        ).format(
            line=limit.line.text,
            file=limit.line.file,
            framework=title,
            wanted=limit,
            device="GPU" if self._usual.selections[0].uses_gpu else "CPU",
            version=nearest,
        )
        is_live = limit.kind == Kind.LINE or limit.allows(self._written_for)
        if self.options.anyway or not is_live:
            return message
        on_cpu = replace(self, options=replace(self.options, cpu=True))
        old_enough = filter(limit.allows, self._versions)
        raise CannotMove(message, can_use_cpu=any(map(on_cpu._build, old_enough)))

    def _reason(self) -> str:
        wanted, title = self._written_for, self.catalog.frameworks[self.name].title
        label = f"{title} {wanted}"
        if not any(starts_with(version, wanted) for version in self._versions):
            if not at_least(wanted, oldest := self._versions[0]):
                message = _("That version is too old for the wizard, whose list starts at {name}.")
                return message.format(name=f"{title} {oldest}")
            return _("The wizard has no build of that version for this computer.")
        if why := self._objection(self._choice(wanted)):
            return _("{name} cannot be used here. {reason}").format(name=label, reason=why)
        for limit in self.wishes.on(self.name, Kind.CODE):
            if limit.line and not limit.allows(wanted):
                return reasons.uses(limit)
        return _("This is the nearest version that fits the project’s other packages.")


def _narrowed(versions: list[str], allows: Callable[[str], bool]) -> list[str]:
    """A limit that nothing meets is ignored."""
    return [version for version in versions if allows(version)] or versions


def _comes_with(line: Demand, builds: dict[str, Build], release: str) -> bool:
    """Any patch of a companion's series will do, since it follows the framework's."""
    for companion in builds[release].companions:
        if package_name(companion) == line.name and (version := pinned_version(companion)):
            return minor(version) == minor(str(line.pin)) if line.pin else line.allows(version)
    return False
