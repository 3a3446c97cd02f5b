"""JAX, whose extras bring their own CUDA libraries."""

from collections.abc import Iterator

from gpu_wizard.base.i18n import N_, _
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.choose.fit import Situation
from gpu_wizard.model.recipe import Listing, Recipe


def recipe(build: Build, _situation: Situation) -> Recipe:
    extra = f"[{build.variant}]" if build.cuda else ""
    return Recipe(
        wheels=(f"jax{extra}=={build.version}",),
        wheel_pages=(Listing("jax", "jax_cuda_releases.html"),) if build.source == "jax" else (),
        conda_twins=("jax", "jaxlib"),
    )


def notes(_build: Build, situation: Situation) -> Iterator[str]:
    if situation.machine.os == "windows" and situation.machine.nvidia_gpus:
        yield _("In WSL (Linux inside Windows), JAX can use the GPU.")


FRAMEWORK = Framework(
    name="jax",
    title="JAX",
    summary=N_("Differentiable NumPy, for research"),
    aliases=("jaxlib",),
    recipe=recipe,
    notes=notes,
)
