"""Taichi, whose one wheel holds the CUDA, Vulkan, Metal and CPU backends."""

from gpu_wizard.base import N_
from gpu_wizard.catalog import Framework, Situation
from gpu_wizard.frameworks.readers.taichi import READER
from gpu_wizard.model.build import Build
from gpu_wizard.model.recipe import Recipe


class Taichi(Framework):
    name = "taichi"
    title = "Taichi"
    summary = N_("Simulation and graphics")
    reader = READER
    aliases = ("ti", "taichilang", "太极")
    harmful_variables = {
        "TI_ARCH": "(?!cuda|gpu).*",
        "TI_ENABLE_CUDA": "0",
        "TI_VISIBLE_DEVICE": "[^0].*",
    }

    def sample(self, device: str) -> str:
        return f'python -c "import taichi as ti; ti.init(arch=ti.{device})"'

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        return Recipe(wheels=(f"taichi=={build.version}",))
