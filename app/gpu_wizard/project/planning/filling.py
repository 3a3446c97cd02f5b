"""Fills an environment for one build and one Python: the lists first, and then the imports."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpu_wizard.base import WizardError, _
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import known_packages
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.project.facts import Import, Line, Project
from gpu_wizard.project.planning import parts, reasons, tables
from gpu_wizard.project.planning.demands import ANY, Demand, Kind, known_demands
from gpu_wizard.project.planning.parts import Source
from gpu_wizard.project.planning.solver import Solver
from gpu_wizard.project.planning.supply import Supply
from gpu_wizard.project.planning.wishes import Wishes

_WHEELS_APPEAR_WITHIN = timedelta(days=90)  # of a Python's release
_PINS_OF_A_FREEZE = 40  # so long a list holds all that its authors had, needed or not.


@dataclass
class Filling:
    project: Project
    wishes: Wishes
    sources: list[Source]
    recipe: Recipe  # the framework's own, with the user's extras
    supply: Supply
    day: date
    skip: frozenset[str]

    solver: Solver = field(init=False)
    added: dict[str, Import] = field(default_factory=dict)
    lines: list[Demand] = field(default_factory=list)  # the project's, under their names here

    def fill(self) -> None:
        self.lines = [self._named_here(demand) for demand in self.wishes.demands]
        wanted = [demand for demand in self.lines if not self._belongs_to_build(demand.name)]
        wanted += self._from_makers(wanted)
        python = Version(self.supply.target.python)
        as_of = max(
            self.day, known_packages.pythons().get(str(python), self.day) + _WHEELS_APPEAR_WITHIN
        )
        hints = self.wishes.hints | dict(self._releases_standing_in())
        self.solver = Solver(
            self.supply, as_of, hints, self._provided(), self._not_worth_compiling()
        )
        fixed = [Demand.of(Requirement(line), Kind.FIXED) for line in self.recipe.wheels]
        build, catalog = self.supply.extensions.build, self.supply.extensions.catalog
        pins = (*self.recipe.pins, *catalog.vendor(build.device).exclusions(build))
        limits = [Demand.of(Requirement(line), Kind.FIXED, installs=False) for line in pins]
        # The framework names NumPy only so that there is one; the project knows which.
        fixed = [replace(one, kind=Kind.LINE) if not one.specifier else one for one in fixed]
        # Old code counts on setuptools being there, and on its pkg_resources.
        usual = [*known_demands("python", python), Demand("setuptools", Kind.LINE)]
        self.solver.solve([*fixed, *limits, *wanted, *usual])
        for demand in fixed:
            if demand.name in self.solver.missing:
                message = _("{name} could not be installed. {reason}")
                why = reasons.why_missing(demand.name, self.solver)
                raise WizardError("unsolvable", message.format(name=demand, reason=why))
        imports = [*self.project.imports, *tables.indirect_imports(self.project)]
        for use in ("always", "sometimes"):
            self._add_imports([imported for imported in imports if imported.use == use])

    def provider(self, module: str) -> str | None:
        """The package in the plan that holds this module."""
        names = (*known_packages.packages_for(module), canonicalize_name(module))
        here = (self.supply.extensions.name_here(known_packages.true_name(name)) for name in names)
        present = {*self.solver.chosen, *self.solver.provided}
        return next((name for name in (*names, *here) if name in present), None)

    def _belongs_to_build(self, name: str) -> bool:
        """Part of the framework's build, which decides whether it comes, and in which version."""
        extensions = self.supply.extensions
        framework = extensions.catalog.frameworks[extensions.framework]
        named = {package_name(line) for line in self.recipe.wheels[:1]} | {framework.name}
        return name in named or extensions.catalog.is_part(name, of=framework)

    def _named_here(self, demand: Demand) -> Demand:
        return replace(demand, name=self.supply.extensions.name_here(demand.name))

    def _provided(self) -> dict[str, Version | None]:
        extensions = self.supply.extensions
        provided: dict[str, Version | None] = {one.name: None for one in self.sources if one.part}
        provided |= dict.fromkeys((*self.skip, *self.recipe.provided))
        provided["python"] = Version(self.supply.target.python)
        wheels = set(map(package_name, self.recipe.wheels))
        framework = extensions.catalog.frameworks[extensions.framework]
        provided |= {package_name(line): None for line in framework.from_conda(extensions.build)}
        if framework.name not in wheels:
            provided[framework.name] = Version(extensions.build.version)
        return provided

    def _not_worth_compiling(self) -> frozenset[str]:
        if len(self.wishes.pins) < _PINS_OF_A_FREEZE:
            return frozenset()
        modules = [imported.module for imported in self.project.imports]
        imported = {name for module in modules for name in known_packages.packages_for(module)}
        return frozenset(self.wishes.listed) - imported - set(map(canonicalize_name, modules))

    def _releases_standing_in(self) -> Iterator[tuple[str, Version]]:
        """A repository was ahead of its releases, so the next one has what the project used."""
        for source in self.sources:
            if source.stand_in and not source.part and source.name not in self.wishes.pins:
                releases = self.supply.releases(source.name or package_name(source.stand_in))
                final = (release for release in releases if not release.version.is_prerelease)
                later = [release for release in final if release.date and release.date >= self.day]
                if later and later[0].date and later[0].date - self.day < timedelta(days=365):
                    yield later[0].name, later[0].version

    def _from_makers(self, demands: list[Demand]) -> list[Demand]:
        """Turns to the repository of each extension that has no wheel. Returns what they need."""
        needed = []
        for demand in demands:
            extension = known_packages.extension(demand.name)
            if not (demand.installs and demand.line and extension and extension.repository):
                continue
            is_there = any(source.part and source.name == demand.name for source in self.sources)
            if is_there or self.supply.usable(demand.name, compiling=False):
                continue
            version = str(demand.pin or "")
            source = parts.from_makers(demand.name, version, demand.line, self.supply.extensions)
            self.sources = [source for source in self.sources if source.name != demand.name]
            self.sources.append(source)
            for need in source.needs:
                need_demand = Demand.of(need.requirement, Kind.LINE, line=need.line)
                is_plain = not (
                    self._belongs_to_build(need_demand.name)
                    or known_packages.is_needless(need_demand.name)
                )
                if is_plain and self.supply.target.applies(need.requirement):
                    needed.append(need_demand)
        return needed

    def _add_imports(self, imports: list[Import]) -> None:
        asked = [(one, demand) for one in imports if (demand := self._demand_for(one))]
        for _imported, demand in asked:
            self.solver.prefetch(demand)
        for imported, demand in asked:
            if self.provider(imported.module):  # it came with an earlier one
                continue
            if imported.use == "always":
                more = self._from_makers([demand])
                self.solver.provided = self._provided()
                self.lines.append(demand)
                self.solver.solve([demand, *more])
            elif not self._add_if_harmless(demand):
                continue
            self.added[demand.name] = imported

    def _demand_for(self, imported: Import) -> Demand | None:
        names = known_packages.packages_for(imported.module)
        if not names or self.provider(imported.module):
            return None
        extensions, name = self.supply.extensions, known_packages.true_name(names[0])
        was_listed = {*names, extensions.name_here(name)} & self.solver.missing
        was_linked = any(source.name in names for source in self.sources)
        is_heavy = known_packages.extension(name) or name in extensions.catalog.frameworks
        if was_listed or was_linked or (is_heavy and imported.use != "always"):
            return None
        series = known_packages.series_for(name, extensions.build.version)
        specifier = SpecifierSet(f"=={series}.*") if series else ANY
        line = Line(imported.file, f"import {imported.module}")
        return Demand(extensions.name_here(name), Kind.LINE, specifier, line=line)

    def _add_if_harmless(self, demand: Demand) -> bool:
        """What only a side script imports must not move or build anything, or bring a framework."""
        before, trial = self.solver, self.solver.trial()
        if not any(release.wheels for release in self.supply.usable(demand.name, compiling=False)):
            return False
        trial.solve([demand])
        arrivals = [
            offer for name, offer in trial.chosen.items() if before.chosen.get(name) != offer
        ]
        frameworks = self.supply.extensions.catalog.frameworks
        if trial.missing != before.missing or any(
            offer.part or offer.release.name in before.chosen or offer.release.name in frameworks
            for offer in arrivals
        ):
            return False
        self.solver = trial
        return True
