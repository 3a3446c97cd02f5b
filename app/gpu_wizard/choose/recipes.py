"""Completes a framework's recipe with what all frameworks share: Python, platform and pins."""

from dataclasses import replace

from gpu_wizard.base import minor
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Situation
from gpu_wizard.choose.sharing import python_for
from gpu_wizard.model.build import Build
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Asked


def recipe_for(name: str, build: Build, situation: Situation, asked: Asked | None = None) -> Recipe:
    framework, vendor = situation.catalog.frameworks[name], situation.catalog.vendor(build.device)
    recipe = framework.recipe(build, situation)
    pins = (*recipe.pins, *build.pins, *vendor.pins(build, situation))
    if asked and framework.importable:
        if recipe.wheels:  # conda's builds bring their own
            recipe = _with_extras(recipe, build, asked)
        if asked.jupyter:  # from the framework's own source, so that one resolver sees both
            recipe = recipe.plus("ipykernel")
        if asked.packages:
            recipe = replace(recipe, wheels=(*recipe.wheels, *asked.packages))
            pins += tuple(vendor.exclusions(build))
        pins += asked.pins
        if project := asked.project:
            named = set(map(package_name, recipe.wheels))
            more = (line for line in project.wheels if package_name(line) not in named)
            wheels, conda = (*recipe.wheels, *more), (*recipe.conda, *project.conda)
            recipe = replace(recipe, wheels=wheels, conda=conda, project=project)
            typed = set(map(package_name, asked.packages))  # the user has the last word
            pins += tuple(pin for pin in project.pins if package_name(pin) not in typed)
            pins += tuple(vendor.exclusions(build))
    return replace(
        recipe,
        platform=situation.machine.platform,
        system_version=minor(situation.machine.system_version),
        python=situation.python or python_for([build]) or build.python.partition("-")[0],
        conda=(*recipe.conda, *build.conda),
        pins=pins,
    )


def _with_extras(recipe: Recipe, build: Build, asked: Asked) -> Recipe:
    """The user's own line for one of them counts instead. A project's plan has those it needs."""
    named = set(map(package_name, (*asked.packages, *asked.pins)))
    extras = [line for line in build.extras if package_name(line) not in named]
    if asked.project:
        planned = named.union(map(package_name, asked.project.versions))
        if planned.isdisjoint(map(package_name, build.extras)):
            return recipe
        extras = []
    return replace(recipe, wheels=(*recipe.wheels, *extras), conda_extras=build.conda_extras)
