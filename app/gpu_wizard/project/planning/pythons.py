"""The Python for a project: the one that it names, or else the one that its pins were made for."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from gpu_wizard.base import numbers, within
from gpu_wizard.catalog import known_packages
from gpu_wizard.model.build import Build
from gpu_wizard.project.facts import Project
from gpu_wizard.project.planning import tables
from gpu_wizard.project.planning.demands import Demand, Kind, known_demands
from gpu_wizard.project.planning.index import Index
from gpu_wizard.project.planning.wishes import Wishes

_IN_COMMON_USE_AFTER = timedelta(days=2 * 365)


@dataclass(frozen=True)
class Scores:
    project: Project
    wishes: Wishes
    framework: str
    day: date
    index: Index

    def best_for(self, build: Build) -> str:
        return self._best([one for one in known_packages.pythons() if within(one, build.python)])

    def much_better_than(self, build: Build) -> str | None:
        """A Python that the build lacks, and that most of the pins which limit the Python need."""
        best = self._best(list(known_packages.pythons()))
        gain = self._served(best) - self._served(self.best_for(build))
        return best if gain > max(1, len(self._pythons_per_demand) / 2) else None

    def _best(self, pythons: list[str]) -> str:
        project, released = self.project, known_packages.pythons()
        common = [one for one in released if released[one] + _IN_COMMON_USE_AFTER <= self.day]
        likely = project.named_python or (common[-1] if common else "3.7")
        return max(
            pythons,
            key=lambda python: (
                project.allows_python(python),
                python == project.named_python,
                self._served(python),
                -abs(numbers(python)[1] - numbers(likely)[1]),
            ),
        )

    def _served(self, python: str) -> int:
        return sum(python in pythons for pythons in self._pythons_per_demand)

    @cached_property
    def _pythons_per_demand(self) -> list[set[str]]:
        """For each wish that only some Pythons can meet, those Pythons."""
        every, found = set(known_packages.pythons()), []
        pins = self.wishes.pins
        for name, version in pins.items():
            limits = [demand for demand in known_demands(name, version) if demand.name == "python"]
            found += [{python for python in every if limit.allows(python)} for limit in limits]
        imported = set(tables.always_imported(self.project))
        unlisted = [Demand(name, Kind.LINE) for name in sorted(imported - set(self.wishes.listed))]
        for demand in (*self.wishes.demands, *unlisted):
            if demand.name == self.framework or known_packages.extension(demand.name):
                continue
            if known_packages.is_built_upon(demand.name) and not demand.installs:
                continue
            pin = pins.get(demand.name)
            if pin and not demand.installs:
                continue
            releases = [
                release
                for release in self.index.releases(demand.name)
                if (release.version == pin if pin else demand.allows(release.version))
            ]
            found.append(
                {it for it in every if any(one.wheel_for(it) for one in reversed(releases))}
            )
        return [pythons for pythons in found if pythons and pythons != every]
