"""PyPI, or the index in its place, as `refresh` asks it: for wheels, and whether builds resolve."""

import threading
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from gpu_wizard.base import _
from gpu_wizard.catalog import Catalog, Situation
from gpu_wizard.catalog.releases import Published, by_version
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.download.listings import File, Listings
from gpu_wizard.download.remote_wheel import Budget, OverBudget, RemoteWheel, Unreadable
from gpu_wizard.model.build import Build
from gpu_wizard.model.machine import Machine, machine_on
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Asked
from gpu_wizard.project.planning import reasons
from gpu_wizard.project.planning.demands import Demand, Kind
from gpu_wizard.project.planning.extensions import Extensions
from gpu_wizard.project.planning.index import Index
from gpu_wizard.project.planning.solver import Solver
from gpu_wizard.project.planning.supply import Supply
from gpu_wizard.project.planning.target import Target

MOST_BYTES, MOST_S = 10**7, 300  # of the wheels that are read for one release

_METADATA = r"[^/]+\.dist-info/METADATA"


class Registry:
    """Threads may share one. It fetches each thing once, and writes nothing to disk."""

    def __init__(self, network: Network, cancel: threading.Event) -> None:
        self.network, self.cancel = network, cancel
        self._index = Index(machine_on("linux-64"), network, Path(), cancel)
        # So that a server which ignores Range is refused at once.
        self._listings = Listings(network, cancel, MOST_BYTES)

    def close(self) -> None:
        self._index.close()
        self._listings.close()

    def page(self, path: str) -> list[File]:
        """Its wheels. A build that needs a source package is not one to guess at."""

        def read() -> list[File]:
            files = self._index.page("pypi", path)
            return [file for file in files if file.filename.endswith(".whl")]

        return self._index.once(("page", path), read)

    def published(self, project: str) -> Published:
        return self._index.once(("versions", project), lambda: by_version(self.page(f"{project}/")))

    def open(self, file: File, budget: Budget) -> RemoteWheel:
        key = file.url, budget
        return self._index.once(key, lambda: RemoteWheel(file, self._listings, budget))

    def metadata(self, file: File, budget: Budget) -> str:
        """Like uv, it takes one wheel's word for all the wheels of a release."""

        def read() -> str:
            if file.core_metadata and (beside := self._listings.content(f"{file.url}.metadata")):
                budget.spend(len(beside))
                return beside.decode("utf-8", "replace")
            return self.open(file, budget).text(_METADATA)

        return self._index.once(("metadata", *file.filename.split("-")[:2]), read)

    def why_unresolved(
        self, framework: str, build: Build, catalog: Catalog, budget: Budget
    ) -> str | None:
        """On the oldest system that the build claims, with the Python that it would get.

        This is the solver for projects. uv would need a Python, which a packaged app must download.
        """
        machine = oldest_machine(build, build.on[0])
        recipe = recipe_for(framework, build, Situation(machine, catalog), Asked())
        with closing(_Index(machine, self, budget)) as index:
            target = Target(machine, recipe.python)
            supply = Supply(Extensions(framework, build, target, catalog, index), ())
            solver = Solver(supply, date.max, {}, {"python": Version(recipe.python)})
            wanted = _demands(recipe.wheels, target, installs=True)
            solver.solve([*wanted, *_demands(recipe.pins, target, installs=False)])
            missing = sorted(solver.missing, key=lambda name: name != wanted[0].name)
            if missing:
                why = reasons.why_missing(missing[0], solver)
                return _("{name} could not be installed. {reason}").format(
                    name=missing[0], reason=why
                )
        return None


def oldest_machine(build: Build, platform: str) -> Machine:
    return replace(machine_on(platform), os_version=build.macos, glibc=build.glibc)


def _demands(lines: Iterable[str], target: Target, *, installs: bool) -> list[Demand]:
    wanted = (requirement for requirement in map(Requirement, lines) if target.applies(requirement))
    demands = (Demand.of(requirement, Kind.FIXED, installs=installs) for requirement in wanted)
    # One with no version gives way to the others.
    return [demand if demand.specifier else replace(demand, kind=Kind.LINE) for demand in demands]


class _Index(Index):
    """For one system, from what the registry has read for all."""

    def __init__(self, machine: Machine, registry: Registry, budget: Budget) -> None:
        super().__init__(machine, registry.network, Path(), registry.cancel)
        self._registry, self._budget = registry, budget

    def page(self, source: str, path: str) -> list[File]:
        return self._registry.page(path) if source == "pypi" else []

    def metadata(self, file: File) -> str | None:
        try:
            return self._registry.metadata(file, self._budget)
        except OverBudget:
            raise
        except Unreadable:
            return None
