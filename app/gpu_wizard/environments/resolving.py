"""Works out the exact files for a recipe. A change moves as few packages as it can."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path

from gpu_wizard.base import WizardError, _
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Catalog, Framework
from gpu_wizard.engine.context import Context, is_unsolvable
from gpu_wizard.environments import archives, conda
from gpu_wizard.environments.changing import fitting, needs
from gpu_wizard.environments.changing.carry import Before
from gpu_wizard.environments.contents import Package
from gpu_wizard.environments.wheel_solver import Solution, WheelSolver
from gpu_wizard.model.environment import Member
from gpu_wizard.model.lock import Artifact, Kind, Lock
from gpu_wizard.model.recipe import Recipe

_BUILD_TOOLS = ("setuptools", "wheel")


@dataclass
class Resolution:
    recipe: Recipe
    members: Sequence[Member]
    catalog: Catalog
    context: Context
    find_python: Callable[[], Path]  # any, for uv to run with
    before: Before | None = None
    newest: Collection[str] = ()  # packages whose present version counts for nothing
    # For the student's own packages:
    staying: list[Package] = field(default_factory=list)
    fetched: list[Artifact] = field(default_factory=list)

    def lock(self) -> Lock:
        from_conda = self._earlier_conda() or self._conda()
        wheels = list(map(self._with_earlier_hash, self._wheels(from_conda)))
        has_tools = any(file.package == _BUILD_TOOLS[0] for file in (*from_conda, *wheels))
        if any(file.is_source for file in wheels) and not has_tools:  # Python 3.13 brings none
            from_conda = self._conda(*_BUILD_TOOLS)
        return Lock(self.recipe, (*from_conda, *wheels, *self._archives()))

    def _with_earlier_hash(self, file: Artifact) -> Artifact:
        """Where the source gives none, that of the first download still holds."""
        lock = self.before and self.before.lock
        same = (one for one in (lock.artifacts if lock else ()) if one.url == file.url)
        earlier = None if file.sha256 else next(same, None)
        if earlier and earlier.size_bytes == file.size_bytes:
            return replace(file, sha256=earlier.sha256)
        return file

    def _theirs(self, kind: Kind) -> list[Package]:
        return [one for one in (self.before.theirs if self.before else ()) if one.kind == kind]

    def _earlier_conda(self) -> list[Artifact]:
        """Adding a package is no reason to touch Python and its libraries."""
        lock = self.before and self.before.lock
        if not lock or self.context.forced:
            return []
        basis = attrgetter("platform", "system_version", "python", "conda", "conda_extras")
        return lock.of_kind("conda") if basis(lock.recipe) == basis(self.recipe) else []

    def _conda(self, *more: str) -> list[Artifact]:
        tools = [*more, *(tool for one in self._installers() for tool in one.tools)]
        recipe, context = self.recipe, self.context
        try:
            ours = conda.resolve(recipe, context, [*tools, *recipe.conda_extras])
            tools += recipe.conda_extras
        except WizardError as error:
            if not (recipe.conda_extras and is_unsolvable(error.problem)):
                raise
            ours = conda.resolve(recipe, context, tools)
            notice = _(
                "conda-forge has no {packages} that fits, so it was left out. Only the features "
                "that use it will not work."
            )
            context.notify(notice.format(packages=_(", ").join(recipe.conda_extras)))
        options = {package: fitting.conda_options(package) for package in self._theirs("conda")}
        solutions = [ours]

        def solve(specs: list[str]) -> None:
            solutions.append(conda.resolve(recipe, context, [*tools, *specs]))

        fitting.fit(options, solve)
        names = {file.package for file in ours}
        self.fetched = [file for file in self.fetched if file.kind != "conda"]
        self.fetched += [file for file in solutions[-1] if file.package not in names]
        return [file for file in solutions[-1] if file.package in names]

    def _wheels(self, from_conda: list[Artifact]) -> list[Artifact]:
        theirs, before = self._theirs("wheel"), self.before
        if not (self.recipe.wheels or theirs):
            return []
        pairs = zip(self._installers(), self.members, strict=True)
        provided = [package_name(line) for one, its in pairs for line in one.from_conda(its.build)]
        in_conda = needs.python_packages([*from_conda, *self.fetched])
        # What came with a framework from conda must not come again from PyPI, for an extra's sake.
        held = in_conda if provided else {}
        present = {one.name: one.version for one in before.contents.wheels} if before else {}
        prefer = held | {name: present[name] for name in present if name not in self.newest}
        if project := self.recipe.project:
            asked_since = set(map(package_name, self.recipe.wheels))
            provided += [part.name for part in project.parts]
            provided += [name for name in project.skipped if name not in asked_since]
            planned = dict(line.split("==") for line in project.versions)
            is_new = not before or before.installed.recipe.project != project
            prefer = prefer | planned if is_new else planned | prefer
        solver = WheelSolver(self.recipe, self.find_python(), self.context, provided)
        ours = solver.resolve(prefer)
        if before and theirs:
            prefer = in_conda | {file.package: file.version for file in ours} | prefer
            joint = self._with_theirs(solver, before, prefer)
            # Once more, so that the lock stands by itself, in the versions that suit the student's.
            ours = solver.artifacts(solver.solve((), prefer | _versions(joint)))
            known = in_conda | {file.package: file.version for file in ours}
            new = [one for one in joint if known.get(one["name"]) != one.get("version")]
            self.fetched += solver.artifacts(new)
            again = {one["name"] for one in new}
            ours = [file for file in ours if file.package not in again or self._stays(file)]
        return [file for file in ours if held.get(file.package) != file.version]

    def _with_theirs(
        self, solver: WheelSolver, before: Before, prefer: Mapping[str, str]
    ) -> Solution:
        scratch, theirs = self.context.home.temp, self._theirs("wheel")
        options = {package: fitting.wheel_options(package, before, scratch) for package in theirs}
        taken = fitting.fit(options, lambda lines: solver.solve(lines, prefer={}))
        self.staying = [package for package in taken if fitting.is_as_it_is(taken[package])]
        return solver.solve(list(taken.values()), prefer)

    def _stays(self, file: Artifact) -> bool:
        return any(package.name == file.package for package in self.staying)

    def _archives(self) -> Iterator[Artifact]:
        # Only a framework that is no Python package has any, and two of those never share.
        for framework in (one for one in self._installers() if not one.importable):
            for wanted in self.recipe.archives:
                yield from archives.resolve(wanted, self.recipe.platform, framework, self.context)

    def _installers(self) -> list[Framework]:
        return [self.catalog.installer_of(one.framework, one.build) for one in self.members]


def _versions(solution: Solution) -> dict[str, str]:
    return {one["name"]: one["version"] for one in solution if "version" in one}
