"""Turns a diagnosis into ordinary steps, which change the student's own environment."""

import re
from collections.abc import Callable
from dataclasses import replace

from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import minor
from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.choose import Request, Wish, choose
from gpu_wizard.choose.fit import Situation
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.doctor.checks import COMPANIONS
from gpu_wizard.doctor.examine import DRIVER_CAUSES, Diagnosis
from gpu_wizard.doctor.repair_steps import (
    ChangePackages,
    DownloadChanges,
    Guard,
    RecordPackages,
    ResolveChanges,
    Treatment,
)
from gpu_wizard.engine.step import Step
from gpu_wizard.hardware.nvidia import plan as system_plan
from gpu_wizard.jobs.plan import proving
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Listing, Recipe


class Repair:
    def __init__(
        self, diagnosis: Diagnosis, machine: Machine, catalog: Catalog, home: Home, network: Network
    ) -> None:
        self._diagnosis, self._python, self._home = diagnosis, diagnosis.python, home
        names = self._python.frameworks if self._python else ("torch",)
        wish = Wish(
            tuple(map(Request, names)), python=minor(self._python.version) if self._python else None
        )
        self._choice = choose(machine, wish, catalog)
        self._system = system_plan.SystemPlan(machine, catalog, self._choice, wish, home, network)
        self.changes: list[str] = []  # in words, for the student to agree to
        self.steps = sorted(self._plan(), key=lambda step: step.stage)

    def _plan(self) -> list[Step]:
        causes, python = {finding.cause for finding in self._diagnosis.findings}, self._python
        steps = [*self._in_python()] if python else []
        if "vc-runtime-missing" in causes:
            steps += system_plan.install_vc_runtime(self._home)
        if "long-paths" in causes:
            steps.append(system_plan.enable_long_paths())
        replaces_builds = any(remedy.frameworks for remedy in self._diagnosis.remedies)
        if causes & set(DRIVER_CAUSES) or replaces_builds:
            steps += self._system.driver()
        self.changes += [step.title for step in steps if step.admin]
        if not python:
            return steps
        devices = {x: self._choice[x].device.replace("none", "cpu") for x in python.frameworks}
        targets = {name: (python.path, device) for name, device in devices.items()}
        after = tuple(step.id for step in steps)
        # The card's own test is left out, because it runs outside the Python that was mended.
        return [
            *steps,
            *(replace(x, needs=after) for x in proving(targets) if x.id != "verify:gpu"),
        ]

    def _in_python(self) -> list[Step]:
        python, remedies = self._python, self._diagnosis.remedies
        assert python
        treatment = Treatment(
            self._home, python, self._recipe(), tuple(x for each in remedies for x in each.remove)
        )
        unset = tuple(name for remedy in remedies for name in remedy.unset)
        preload = tuple(path for remedy in remedies for path in remedy.preload)
        steps: list[Step] = []
        if treatment.recipe.wheels:
            self.changes += treatment.in_words()
            titles: dict[Callable[..., Step], tuple[str, str]] = {
                ResolveChanges: ("resolve:repair", _("Find the files for the repair")),
                DownloadChanges: ("download:repair", _("Download them")),
                RecordPackages: ("record", _("Record the packages as they are now")),
                ChangePackages: ("repair", _("Change the packages")),
            }
            for kind, (step_id, title) in titles.items():
                needs = tuple(step.id for step in steps[-1:])
                steps.append(kind(id=step_id, title=title, needs=needs, treatment=treatment))
        if unset or preload:
            self.changes += [
                _("This Python will ignore {name}.").format(name=name) for name in unset
            ]
            self.changes += [
                _("This Python will first load its own {path}.").format(path=x) for x in preload
            ]
            title = _("Shield this Python from outside settings")
            steps.append(
                Guard(id="guard", title=title, treatment=treatment, unset=unset, preload=preload)
            )
        return steps

    def _recipe(self) -> Recipe:
        python, remedies, system = self._python, self._diagnosis.remedies, self._system
        assert python
        replaced = dict.fromkeys(name for remedy in remedies for name in remedy.frameworks)
        wheels, pages, pins = list[str](), list[Listing](), list[str]()
        for recipe in map(self._wheels_for, replaced):
            wheels += [
                x
                for x in recipe.wheels
                if not x.startswith(COMPANIONS) or x.partition("=")[0] in python.versions
            ]
            pages += recipe.wheel_pages
            pins += recipe.pins
        if not replaced:  # a new build brings everything that goes with it
            wheels = [each for remedy in remedies for each in remedy.packages]
            variant = python.versions.get("torch", "").partition("+")[2]
            if re.fullmatch(r"cpu|cu\d+", variant) and any(x.startswith("torch") for x in wheels):
                present = (x for x in ("torch", *COMPANIONS) if x in python.versions)
                pages = [Listing("pytorch", f"{variant}/{x}/") for x in present]
        situation = Situation(system.machine, system.catalog, None, ())
        return Recipe(
            platform=system.machine.platform,
            system_version=minor(situation.system_version),
            python=minor(python.version),
            wheels=tuple(dict.fromkeys(wheels)),
            wheel_pages=tuple(pages),
            pins=tuple(pins),
        )

    def _wheels_for(self, framework: str) -> Recipe:
        selection, system = self._choice[framework], self._system
        if selection.build and selection.build.source == "conda-forge":  # the same, as wheels
            builds = [x for x in system.catalog.builds(framework) if x.source != "conda-forge"]
            same = (
                x
                for x in builds
                if (x.version, x.variant) == (selection.build.version, selection.build.variant)
                and system.machine.platform in x.on
            )
            return recipe_for(
                framework, next(same), Situation(system.machine, system.catalog, None, ())
            )
        if selection.recipe is None or selection.recipe.conda:
            message = _("No build of {name} can be put into this Python.").format(
                name=selection.title
            )
            raise WizardError(
                "not-repairable", message, _("Let the wizard make a fresh environment instead.")
            )
        return selection.recipe
