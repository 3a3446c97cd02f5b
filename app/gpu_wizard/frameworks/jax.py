"""JAX, whose extras bring their own CUDA libraries."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gpu_wizard.base import N_, _, numbers
from gpu_wizard.catalog import CheckSubject, Framework, Situation
from gpu_wizard.frameworks.readers.jax import READER
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.recipe import Listing, Recipe
from gpu_wizard.model.results import Remedy, Symptom

if TYPE_CHECKING:  # slow to load, and choosing does not need it
    from gpu_wizard.model.python import Python


class Jax(Framework):
    name = "jax"
    title = "JAX"
    summary = N_("NumPy with automatic gradients, for research")
    reader = READER
    aliases = ("jaxlib",)
    needs_wsl = True
    parts = "jaxlib|jax-cuda.*"
    loaded_late = ("jax.scipy.linalg",)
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

    def checks(self, subject: CheckSubject) -> Iterator[Symptom]:
        """jaxlib may not be newer than jax, and its plug-ins must be of its own release."""
        versions = subject.python.versions
        if not {"jax", "jaxlib"} <= versions.keys():
            return
        span, jaxlib = _fitting_jaxlib(subject.python), versions["jaxlib"].partition("+")[0]
        plugins = [name for name in versions if re.fullmatch(r"jax-cuda\d+-(plugin|pjrt)", name)]
        if span.contains(jaxlib, prereleases=True):
            wanted = [f"{name}=={jaxlib}" for name in plugins if versions[name] != jaxlib]
        else:
            wanted = [f"{name}{span}" for name in ("jaxlib", *plugins)]
        if wanted:
            evidence = ", ".join(f"{name} {versions[name]}" for name in ("jax", "jaxlib", *plugins))
            yield Symptom("dependency-mismatch", evidence, Remedy(packages=tuple(wanted)))


def _fitting_jaxlib(python: "Python") -> SpecifierSet:
    """Before 0.4.30, jax names the oldest jaxlib only in an extra."""
    asked = (one for one in python.requirements("jax", "minimum-jaxlib") if one.name == "jaxlib")
    floors = [it.version for one in asked for it in one.specifier if it.operator in ("==", ">=")]
    newest = Version(python.versions["jax"]).base_version
    return SpecifierSet(f">={max(floors, key=numbers, default='0')},<={newest}")
