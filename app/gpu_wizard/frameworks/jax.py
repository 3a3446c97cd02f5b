"""JAX, whose extras bring their own CUDA libraries."""

from collections.abc import Iterator

from gpu_wizard.base import N_, _
from gpu_wizard.catalog import Framework, Situation
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.recipe import Listing, Recipe


class Jax(Framework):
    name = "jax"
    title = "JAX"
    summary = N_("NumPy with automatic gradients, for research")
    aliases = ("jaxlib",)
    needs_wsl = True
    parts = "jaxlib|jax-cuda.*"
    first_for_numpy_2 = {"jaxlib": "0.4.26"}
    harmful_variables = {"JAX_PLATFORMS": "cpu", "JAX_PLATFORM_NAME": "cpu"}

    def sample(self, device: str) -> str:
        return 'python -c "import jax; print(jax.numpy.ones(3).devices())"'

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        extra = f"[{build.variant}]" if build.cuda else ""
        pages = (Listing("jax", "jax_cuda_releases.html"),) if build.source == "jax" else ()
        wheel = f"jax{extra}=={build.version}"
        return Recipe(wheels=(wheel,), wheel_pages=pages, conda_twins=("jax", "jaxlib"))

    def notes(self, build: Build, situation: Situation) -> Iterator[Reason]:
        if situation.machine.os == "windows" and situation.has_card_for("cuda"):
            yield Reason(
                "advice", _("JAX can use the GPU if you install it in WSL (Linux inside Windows).")
            )
