"""CuPy. The ctk extra brings the CUDA libraries; older releases take them from conda-forge."""

from gpu_wizard.base import N_
from gpu_wizard.catalog import Framework, Situation
from gpu_wizard.frameworks.readers.cupy import READER
from gpu_wizard.model.build import Build
from gpu_wizard.model.recipe import Recipe


class CuPy(Framework):
    name = "cupy"
    title = "CuPy"
    summary = N_("NumPy and SciPy on the GPU")
    reader = READER
    aliases = ("cupycuda11x", "cupycuda12x", "cupycuda13x")

    def sample(self, device: str) -> str:
        return 'python -c "import cupy; print(cupy.arange(3) * 2)"'

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        extra = "" if build.conda else "[ctk]"
        wheel = f"cupy-{build.variant}{extra}=={build.version}"
        return Recipe(wheels=(wheel,), conda_twins=("cupy", "cupy-core"))
