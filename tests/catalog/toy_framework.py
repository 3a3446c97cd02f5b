"""A framework that the wizard has never heard of. Its builds are in toys.toml."""

from gpu_wizard.catalog.framework import Framework
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.recipe import Recipe


class Abacus(Framework):
    name = "abacus"
    title = "Abacus"
    summary = "Counting"
    aliases = ("suanpan",)

    def recipe(self, build, situation):
        return Recipe(wheels=(f"abacus-{build.variant}=={build.version}",))

    def activation(self, environment, build):
        return Activation({"ABACUS_DEVICE": build.device})
