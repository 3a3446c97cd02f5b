"""Plans a project from start to end. It reads files and indexes, and changes nothing."""

import re
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpu_wizard.base import BadInput, WizardError, _
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.choose import choose
from gpu_wizard.choose.names import environment_name
from gpu_wizard.model.learned import Learned
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import combined
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.facts import Line, Link, Need, Project
from gpu_wizard.project.planning import joining, parts, tables
from gpu_wizard.project.planning.extensions import Extensions
from gpu_wizard.project.planning.filling import Filling
from gpu_wizard.project.planning.framework import Fitting, framework_of
from gpu_wizard.project.planning.index import Index
from gpu_wizard.project.planning.outcome import Outcome
from gpu_wizard.project.planning.plan import Options, ProjectPlan
from gpu_wizard.project.planning.supply import Supply
from gpu_wizard.project.planning.target import Target
from gpu_wizard.project.planning.wishes import Wishes, checked, pin_dates, wishes_of
from gpu_wizard.project.reading import read_project
from gpu_wizard.project.requirements import lowest_named

LookUp = Callable[[Request], Learned]  # for a release that the catalog lacks

_LIKELY_PYTHON = "3.10"  # for markers, until the real one is known
_WORK_GOES_ON = timedelta(days=180)  # after the newest pin
_PINS_TO_DATE_BY = 3


def plan_project(
    path: Path,
    options: Options,
    machine: Machine,
    catalog: Catalog,
    network: Network,
    cancel: threading.Event | None = None,
    look_up: LookUp = lambda _request: {},
) -> ProjectPlan:
    with (
        tempfile.TemporaryDirectory(prefix="gpu-wizard-", ignore_cleanup_errors=True) as scratch,
        closing(Index(machine, network, Path(scratch), cancel or threading.Event())) as index,
    ):
        index.ahead(index.releases, "setuptools")  # connects while the folder is read
        own = (name for framework in catalog.frameworks.values() for name in framework.watched)
        project = read_project(path, {*tables.watched(), *own})
        return _Planner(path, project, options, catalog, index).plan(look_up)


class _Planner:
    def __init__(
        self, path: Path, project: Project, options: Options, catalog: Catalog, index: Index
    ) -> None:
        self.path, self.project, self.options = path.absolute(), project, options
        self.catalog, self.index, self.machine = catalog, index, index.machine
        self.name = environment_name(options.name) if options.name else _name_for(project)
        self.skip = frozenset(map(canonicalize_name, options.skip))

    def plan(self, look_up: LookUp) -> ProjectPlan:
        project, index = self.project, self.index
        guess = Target(self.machine, self.options.python or project.named_python or _LIKELY_PYTHON)
        self._read_ahead(self._wishes([], guess))
        links = [link for link in project.links if _is_for(link, guess)]
        for link in links:
            index.ahead(parts.linked, link, index, self.catalog)
        sources = [
            *parts.in_folder(project),
            *(parts.linked(link, index, self.catalog) for link in links),
        ]
        skipped = _("You chose to skip it.")
        sources = [
            replace(source.failed(skipped), stand_in=None) if source.name in self.skip else source
            for source in sources
        ]
        wishes = self._wishes(sources, guess)
        framework = framework_of(project, wishes.listed, self.catalog)
        named = Request(framework, _named_release(wishes, framework))
        if self.catalog.lacks(named):
            self.catalog = self.catalog.knowing(look_up(named))
        day = self._date(wishes)
        wishes = checked(wishes, project, day, index, self.catalog)
        fitting = Fitting(framework, project, wishes, day, self.options, self.catalog, index)
        try:
            return self._plan_with(fitting, sources)
        except WizardError as error:
            is_own = str(wishes.pins.get(framework)) == fitting.fit().build.version
            if error.problem.cause != "download-timeout" or is_own:
                raise
            # The release was our own choice, and PyPI may have one that does as well.
            options = replace(self.options, registries_only=True)
            plan = self._plan_with(replace(fitting, options=options), sources)
            is_on_same_device = fitting.fit().build.device == plan.choice.selections[0].device
            if not is_on_same_device:
                raise
            warning = _("{reason} The wizard chose a version from PyPI instead.")
            plan.warnings.append(warning.format(reason=error.problem.message))
            return plan

    def _needed_extras(
        self, extras: list[str], framework: str, wishes: Wishes, target: Target
    ) -> list[str]:
        """A build's extras, if the project has use for them and does not list them itself."""
        used = {*wishes.listed, *(imported.module for imported in self.project.imports)}
        if self.catalog.frameworks[framework].extras_for not in used:
            return []
        fitting = (line for line in extras if target.applies(Requirement(line)))
        return [line for line in fitting if package_name(line) not in {*wishes.listed, *self.skip}]

    def _plan_with(self, fitting: Fitting, sources: list[parts.Source]) -> ProjectPlan:
        project, options, framework = self.project, fitting.options, fitting.name
        fit = fitting.fit()
        request = replace(fitting.request(fit.build.version), environment=self.name)
        extras = tuple(line for line in options.extras if not self._is_framework(line, framework))
        spec = Spec(
            (request,),
            python=fit.python,
            packages=extras,
            registries_only=options.registries_only,
            companions=self.catalog.frameworks[framework].companions,
        )
        spec = joining.joined(spec, fitting.wishes, self.machine, self.catalog)
        chosen, *others = choose(self.machine, spec, self.catalog).selections
        if not (chosen.build and chosen.recipe):
            raise BadInput(" ".join(reason.text for reason in chosen.reasons))

        target = Target(self.machine, fit.python)
        extensions = Extensions(framework, chosen.build, target, self.catalog, self.index)
        trusted = project.indexes if options.trust_indexes else ()
        supply = Supply(extensions, chosen.recipe.wheel_pages, trusted)
        sources = [parts.admitted(source, extensions) for source in sources]
        wishes = checked(
            self._wishes(sources, target), project, fitting.day, self.index, self.catalog
        )
        recipe = combined([selection.recipe for selection in (chosen, *others) if selection.recipe])
        offered = [line for line in chosen.build.extras if line in recipe.wheels]
        wanted = self._needed_extras(offered, framework, wishes, target)
        own = [line for line in recipe.wheels if line not in offered]
        recipe = replace(recipe, wheels=(*own, *wanted))
        filling = Filling(project, wishes, sources, recipe, supply, fitting.day, self.skip)
        filling.fill()

        outcome = Outcome(filling, fit, framework, chosen.title)
        setup = outcome.setup(str(self.path))
        toolkit = [extensions.toolkit] if setup.toolkit and extensions.toolkit else []
        requests, packages = (*spec.requests, *toolkit), (*extras, *wanted)
        spec = replace(spec, requests=requests, python=None, packages=packages, project=setup)
        warnings = [*fit.warnings, *outcome.warnings(), *project.notes]
        choice = choose(self.machine, spec, self.catalog)
        warnings += joining.warnings(spec, choice, wishes, self.catalog)
        return ProjectPlan(
            project=project,
            date=fitting.day,
            setup=setup,
            spec=spec,
            choice=choice,
            packages=outcome.packages,
            download_bytes=outcome.download_bytes,
            changes=[*outcome.changes(), *joining.changes(others, wishes)],
            added=list(outcome.added()),
            left_out=list(dict.fromkeys(outcome.left_out())),
            warnings=warnings,
            learned=self.catalog.learned_for(choice),
        )

    def _wishes(self, sources: list[parts.Source], target: Target) -> Wishes:
        typed = [Need(Requirement(line), Line("--with", line)) for line in self.options.extras]
        more = [*typed, *(need for source in sources for need in source.wanted)]
        named = {
            known_packages.true_name(package_name(need.line.text))
            for need in typed
            if need.requirement.specifier
        }
        own = [
            need
            for need in self.project.needs
            if known_packages.true_name(need.requirement.name) not in named
        ]
        return wishes_of(replace(self.project, needs=own), more, self.skip, target)

    def _is_framework(self, requirement: str, framework: str) -> bool:
        return known_packages.true_name(package_name(requirement)) == framework

    def _read_ahead(self, wishes: Wishes) -> None:
        imported = tables.always_imported(self.project)
        for name in dict.fromkeys((*(demand.name for demand in wishes.demands), *imported)):
            self.index.ahead(self.index.releases, name)

    def _date(self, wishes: Wishes) -> date:
        """A list is no older than its pins. A download's files are all as new as the download."""
        if self.options.as_of:
            return self.options.as_of
        day, pins = self.project.date or date.today(), list(pin_dates(wishes, self.index))
        if self.project.dated_by == "files" and len(pins) >= _PINS_TO_DATE_BY:
            day = min(day, max(pins) + _WORK_GOES_ON)
        return max([day, *pins])


def _named_release(wishes: Wishes, framework: str) -> str | None:
    if pin := wishes.pins.get(framework):
        return pin.base_version
    return lowest_named(limit for line in wishes.on(framework) for limit in line.specifier)


def _is_for(link: Link, target: Target) -> bool:
    return not link.marker or target.applies(Requirement(f"link ; {link.marker}"))


def _name_for(project: Project) -> str:
    try:
        return environment_name(re.sub(r"[^\w.+]+", "-", project.name)[:64].strip(".+-"))
    except BadInput:
        return "project"
