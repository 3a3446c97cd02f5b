"""CuPy. The ctk extra brings the CUDA libraries; older releases take them from conda-forge."""

from gpu_wizard.base.i18n import N_
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.choose.fit import Situation
from gpu_wizard.model.recipe import Recipe


def recipe(build: Build, _situation: Situation) -> Recipe:
    extra = "" if build.conda else "[ctk]"
    return Recipe(
        wheels=(f"cupy-{build.variant}{extra}=={build.version}",), conda_twins=("cupy", "cupy-core")
    )


FRAMEWORK = Framework(
    name="cupy",
    title="CuPy",
    summary=N_("NumPy and SciPy on the GPU"),
    aliases=("cupycuda11x", "cupycuda12x", "cupycuda13x"),
    recipe=recipe,
)
