"""Turns a diagnosis into the smallest change that may work, and the proofs that it did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gpu_wizard.base import BadInput, _, minor, numbers
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import PlanInputs, Situation, known_packages
from gpu_wizard.choose import choose
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.choose.search import candidates
from gpu_wizard.doctor.examine import Diagnosis
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.prove import Target, proof_steps
from gpu_wizard.environments.prove_project import project_proof
from gpu_wizard.environments.repairing.needs import version_of
from gpu_wizard.environments.repairing.record import not_repairable
from gpu_wizard.environments.repairing.steps import PackageChange, ProveImports, Rollback
from gpu_wizard.hardware.windows_parts import enable_long_paths, install_vc_runtime
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.choice import Selection
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.results import Remedy
from gpu_wizard.model.spec import Request, Spec


class Repair:
    def __init__(
        self,
        diagnosis: Diagnosis,
        machine: Machine,
        workspace: Workspace,
        targets: Sequence[Target] = (),
    ) -> None:
        """`targets` are what the doctor tested, and must test again."""
        python, catalog = diagnosis.python, workspace.catalog
        if python and python.frameworks:
            spec = Spec(tuple(map(Request, python.frameworks)), python=minor(python.version))
        else:  # only to choose the driver
            spec = Spec((Request(catalog.usual.name),))
        choice = choose(machine, spec, catalog)
        self._inputs = PlanInputs(machine, catalog, choice, spec, workspace.home, workspace.network)
        self._diagnosis, self._targets = diagnosis, targets
        self.changes: list[str] = []  # in words, for the student to agree to
        self.guard: Rollback | None = None
        system_steps = list(self._system_steps())
        steps = self._all_steps(python, system_steps) if python else system_steps
        self.changes += [step.title for step in steps if step.admin]
        self.steps = sorted(steps, key=lambda step: step.stage)

    def _system_steps(self) -> Iterator[Step]:
        diagnosis, inputs = self._diagnosis, self._inputs
        causes = {finding.cause for finding in diagnosis.findings}
        if "vc-runtime-missing" in causes:
            yield from install_vc_runtime(inputs.home)
        if "long-paths" in causes:
            yield enable_long_paths()
        if "driver" in diagnosis.cures or any(remedy.frameworks for remedy in diagnosis.remedies):
            for vendor in inputs.catalog.vendors:
                yield from vendor.steps(inputs)

    def _all_steps(self, python: Python, system_steps: list[Step]) -> list[Step]:
        """The card's own test is left out, since it runs outside the repaired Python."""
        diagnosis, machine, catalog = self._diagnosis, self._inputs.machine, self._inputs.catalog
        change = PackageChange(
            home=self._inputs.home,
            python=python,
            made=next((target.environment for target in self._targets), None),
            target=Recipe(
                platform=machine.platform,
                system_version=minor(machine.system_version),
                python=minor(python.version),
            ),
            held={name for name in python.versions if catalog.is_framework(name)},
            vendors=catalog.vendors,
            remedies=[self._with_builds(remedy, python) for remedy in diagnosis.remedies],
        )
        self.changes += _in_words(change)
        changing = change.steps()
        after = tuple(step.id for step in (*changing, *system_steps))
        probes = proof_steps([replace(one, needs=after) for one in self._targets], machine, catalog)
        proofs: list[Step] = [*probes]
        if diagnosis.modules:
            imports = ProveImports(
                title=_("Load the compiled packages"),
                needs=after,
                python=python.path,
                modules=diagnosis.modules,
                made=change.made,
                change=change,
                failed_before=diagnosis.found.import_errors.keys(),
            )
            proofs.append(imports)
        excused = {one.id for one in probes if one.target.framework.name in diagnosis.unrepairable}
        if change.made and change.made.recipe.project:
            project = project_proof(change.made, machine, catalog, after)
            proofs.append(project)
            if any(diagnosis.found.imports.values()):  # perhaps for a reason that stays
                excused.add(project.id)
        deciding = [step.id for step in proofs if step.id not in excused]
        self.guard = Rollback(change, [step.id for step in changing], deciding)
        return [*changing, *system_steps, *proofs]

    def _with_builds(self, remedy: Remedy, python: Python) -> Remedy:
        """Adds the packages of a suitable build, for each framework that the remedy replaces."""
        for name in remedy.frameworks:
            recipe = self._wheels_for(self._nearest(name, python))
            companions = self._inputs.catalog.frameworks[name].companions
            unwanted = set(companions) - python.versions.keys()
            wheels = [wheel for wheel in recipe.wheels if package_name(wheel) not in unwanted]
            arriving = set(map(package_name, wheels))
            namesakes = (one for one in python.versions if known_packages.true_name(one) == name)
            remedy = replace(
                remedy,
                packages=(*remedy.packages, *wheels),
                pages=(*remedy.pages, *recipe.wheel_pages),
                pins=(*remedy.pins, *recipe.pins),
                # The same version may be another build, and the same files may have another name.
                reinstall=tuple(package_name(wheel) for wheel in wheels if "==" in wheel),
                remove=(*remedy.remove, *(one for one in namesakes if one not in arriving)),
            )
        return remedy

    def _nearest(self, name: str, python: Python) -> Selection:
        """The installed release, or else the closest, that does as well as the best one."""
        inputs, present = self._inputs, version_of(name, python).partition("+")[0]
        best = inputs.choice[name]
        releases = sorted({build.version for build in inputs.catalog.builds(name)}, key=numbers)
        place = sum(numbers(release) < numbers(present) for release in releases)
        # Of two that are equally near, the newer.
        by_distance = sorted(releases, key=lambda one: abs(releases.index(one) - place - 0.25))
        for release in (present, *by_distance) if present else ():
            spec = replace(inputs.spec, requests=(Request(name, release),))
            try:
                choice = choose(inputs.machine, spec, inputs.catalog)
            except BadInput:
                continue
            is_as_good = choice[name].device == best.device and choice[name].recipe is not None
            if is_as_good and choice.driver.action == inputs.choice.driver.action:
                return choice[name]
        return best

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
            raise not_repairable(message.format(name=selection.title))
        return recipe


def _in_words(change: PackageChange) -> list[str]:
    versions, remedies, lines = change.python.versions, change.remedies, []
    wanted = {package_name(line): line for remedy in remedies for line in remedy.packages}
    for name, line in wanted.items():
        if name not in versions:
            lines.append(_("{name} will be installed.").format(name=line))
        elif line == f"{name}=={versions[name]}":
            lines.append(_("{name} will be reinstalled.").format(name=line))
        else:
            lines.append(f"{name} {versions[name]} → {line}")
    removed = (name for remedy in remedies for name in remedy.remove if name not in wanted)
    lines += [_("{name} will be removed.").format(name=name) for name in removed]
    if lines:
        lines.append(_("Other packages change only if these need it."))
    lines += [_("This Python will ignore {name}.").format(name=name) for name in change.unset]
    loads = _("This Python will first load its own {path}.")
    return lines + [loads.format(path=path) for path in change.preload]
