"""A second framework, which a project lists by the name of one of its GPU packages."""

from collections.abc import Iterator
from dataclasses import replace

from gpu_wizard.base import _, minor
from gpu_wizard.catalog import Catalog
from gpu_wizard.choose import choose
from gpu_wizard.model.choice import Choice, Selection
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.planning.plan import Change
from gpu_wizard.project.planning.wishes import Wishes


def joined(spec: Spec, wishes: Wishes, machine: Machine, catalog: Catalog) -> Spec:
    """With those that can use the GPU beside the project's own build. The rest stay packages."""
    own = choose(machine, spec, catalog)
    for name in _listed_for_gpu(spec, wishes, catalog):
        pin = wishes.pins.get(name)
        pinned = [pin.base_version, minor(pin.base_version)] if pin else []
        for version in (*pinned, None):
            request = Request(name, version, environment=spec.requests[0].name)
            trial = replace(spec, requests=(*spec.requests, request))
            choice = choose(machine, trial, catalog)
            is_same = (choice.builds[0], choice.driver.action) == (own.builds[0], own.driver.action)
            if is_same and choice.selections[-1].uses_gpu:
                spec = trial
                break
    return spec


def changes(others: list[Selection], wishes: Wishes) -> Iterator[Change]:
    for chosen in others:
        for line in wishes.on(chosen.framework):
            if chosen.build and not line.allows(chosen.build.version):
                reason = _("This version can use the GPU together with the project’s framework.")
                yield Change(chosen.framework, str(line.specifier), chosen.build.version, reason)


def warnings(spec: Spec, choice: Choice, wishes: Wishes, catalog: Catalog) -> Iterator[str]:
    if not choice.selections[0].uses_gpu:
        return
    for name in _listed_for_gpu(spec, wishes, catalog):
        message = _(
            "No version of {name} can use this GPU in the same environment as {other}, "
            "so it will run on the CPU."
        )
        yield message.format(name=catalog.frameworks[name].title, other=choice.selections[0].title)


def _listed_for_gpu(spec: Spec, wishes: Wishes, catalog: Catalog) -> list[str]:
    asked = {request.framework for request in spec.requests}
    listed = (name for name in wishes.listed if name in wishes.renamed and name not in asked)
    frameworks = catalog.frameworks
    return [name for name in listed if name in frameworks and frameworks[name].is_also_a_package]
