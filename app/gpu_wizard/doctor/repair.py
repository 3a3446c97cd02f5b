"""Turns a diagnosis into ordinary steps, which change the student's own environment."""

from collections.abc import Iterator

from gpu_wizard.base import _, minor
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import PlanInputs, Situation
from gpu_wizard.choose import choose
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.choose.search import candidates
from gpu_wizard.doctor import repair_steps
from gpu_wizard.doctor.examine import Diagnosis
from gpu_wizard.doctor.repair_steps import Guard, PackageChange
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.prove import Target, proof_steps
from gpu_wizard.hardware.windows_parts import enable_long_paths, install_vc_runtime
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.build import CPU
from gpu_wizard.model.choice import Selection
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python
from gpu_wizard.model.recipe import Listing, Recipe
from gpu_wizard.model.spec import Request, Spec


class Repair:
    def __init__(self, diagnosis: Diagnosis, machine: Machine, workspace: Workspace) -> None:
        python, catalog = diagnosis.python, workspace.catalog
        names = python.frameworks if python else (catalog.usual.name,)
        spec = Spec(tuple(map(Request, names)), python=minor(python.version) if python else None)
        choice = choose(machine, spec, catalog)
        self._inputs = PlanInputs(machine, catalog, choice, spec, workspace.home, workspace.network)
        self._diagnosis = diagnosis
        self.changes: list[str] = []  # in words, for the student to agree to
        steps = [*(self._in_python(python) if python else ()), *self._in_system()]
        self.changes += [step.title for step in steps if step.admin]
        if python:  # the card's own test is left out, since it runs outside the repaired Python
            after = tuple(step.id for step in steps)
            targets = []
            for name in names:
                device = choice[name].device if choice[name].build else CPU
                targets.append(Target(catalog.frameworks[name], python.path, device, needs=after))
            steps += proof_steps(targets, machine, catalog)
        self.steps = sorted(steps, key=lambda step: step.stage)

    def _in_system(self) -> Iterator[Step]:
        diagnosis, inputs = self._diagnosis, self._inputs
        causes = {finding.cause for finding in diagnosis.findings}
        if "vc-runtime-missing" in causes:
            yield from install_vc_runtime(inputs.home)
        if "long-paths" in causes:
            yield enable_long_paths()
        if "driver" in diagnosis.cures or any(remedy.frameworks for remedy in diagnosis.remedies):
            for vendor in inputs.catalog.vendors:
                yield from vendor.steps(inputs)

    def _in_python(self, python: Python) -> list[Step]:
        remedies, inputs = self._diagnosis.remedies, self._inputs
        remove = tuple(name for remedy in remedies for name in remedy.remove)
        unset = tuple(name for remedy in remedies for name in remedy.unset)
        preload = tuple(path for remedy in remedies for path in remedy.preload)
        recipe, vendors = self._recipe(python), inputs.catalog.vendors
        change = PackageChange(inputs.home, python, recipe, remove, vendors)
        steps: list[Step] = []
        if change.recipe.wheels:
            self.changes += change.in_words()
            steps += repair_steps.changing_packages(change)
        if unset or preload:
            ignores = _("This Python will ignore {name}.")
            loads = _("This Python will first load its own {path}.")
            self.changes += [ignores.format(name=name) for name in unset]
            self.changes += [loads.format(path=path) for path in preload]
            title = _("Protect this Python from outside settings")
            steps.append(Guard(title=title, change=change, unset=unset, preload=preload))
        return steps

    def _recipe(self, python: Python) -> Recipe:
        remedies, inputs = self._diagnosis.remedies, self._inputs
        wheels, pages, pins = list[str](), list[Listing](), list[str]()
        for name in dict.fromkeys(name for remedy in remedies for name in remedy.frameworks):
            recipe = self._wheels_for(inputs.choice[name])
            unwanted = set(inputs.catalog.frameworks[name].companions) - python.versions.keys()
            wheels += [wheel for wheel in recipe.wheels if package_name(wheel) not in unwanted]
            pages += recipe.wheel_pages
            pins += recipe.pins
        if not wheels:  # a new build brings everything that goes with it
            wheels = [package for remedy in remedies for package in remedy.packages]
            pages = [page for remedy in remedies for page in remedy.pages]
        return Recipe(
            platform=inputs.machine.platform,
            system_version=minor(inputs.machine.system_version),
            python=minor(python.version),
            wheels=tuple(dict.fromkeys(wheels)),
            wheel_pages=tuple(pages),
            pins=tuple(pins),
        )

    def _wheels_for(self, selection: Selection) -> Recipe:
        build, recipe = selection.build, selection.recipe
        if build and build.source == "conda-forge":  # the same, as wheels
            situation = Situation(self._inputs.machine, self._inputs.catalog)
            request = Request(selection.framework, build.version, build.variant)
            alike = candidates(request, situation)
            same = next((other for other in alike if other.source != build.source), None)
            recipe = recipe_for(selection.framework, same, situation) if same else None
        if recipe is None or recipe.conda:
            message = _("No version of {name} can be installed in this Python.")
            raise repair_steps.not_repairable(message.format(name=selection.title))
        return recipe
