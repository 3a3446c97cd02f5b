"""Completes a framework's recipe with what all frameworks share: Python, platform and pins."""

from dataclasses import replace

from gpu_wizard.base import minor, numbers
from gpu_wizard.catalog import Situation
from gpu_wizard.model.build import Build
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Spec

_USUAL_PYTHON = 12  # 3.12: what most course material and packages support


def recipe_for(name: str, build: Build, situation: Situation, spec: Spec | None = None) -> Recipe:
    framework, vendor = situation.catalog.frameworks[name], situation.catalog.vendor(build.device)
    recipe = framework.recipe(build, situation)
    pins = (*recipe.pins, *build.pins, *vendor.pins(build, situation))
    if spec and framework.importable:
        if spec.jupyter:  # from the framework's own source, so that one resolver sees both
            recipe = recipe.plus("ipykernel")
        if spec.packages:
            recipe = replace(recipe, wheels=(*recipe.wheels, *spec.packages))
            pins += tuple(vendor.exclusions(build))
    return replace(
        recipe,
        platform=situation.machine.platform,
        system_version=minor(situation.machine.system_version),
        python=situation.python or _python(build),
        conda=(*recipe.conda, *build.conda),
        pins=pins,
    )


def _python(build: Build) -> str:
    low, _dash, high = build.python.partition("-")
    return f"3.{max(numbers(low)[1], min(_USUAL_PYTHON, numbers(high or low)[1]))}"
