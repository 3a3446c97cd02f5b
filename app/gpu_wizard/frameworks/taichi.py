"""Taichi, whose one wheel holds the CUDA, Vulkan, Metal and CPU backends."""

from gpu_wizard.base.i18n import N_
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.choose.fit import Situation
from gpu_wizard.model.recipe import Recipe


def recipe(build: Build, _situation: Situation) -> Recipe:
    return Recipe(wheels=(f"taichi=={build.version}",))


FRAMEWORK = Framework(
    name="taichi",
    title="Taichi",
    summary=N_("Simulation and graphics"),
    aliases=("ti", "taichilang", "太极"),
    recipe=recipe,
)
