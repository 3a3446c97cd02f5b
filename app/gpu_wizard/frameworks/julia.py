"""Julia with CUDA.jl. Julia's own package manager fetches CUDA.jl and its runtime."""

from collections.abc import Iterator

from gpu_wizard.base.i18n import N_, _
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.choose.fit import Situation
from gpu_wizard.model.recipe import Archives, Listing, Recipe


def recipe(build: Build, _situation: Situation) -> Recipe:
    if build.source == "conda-forge":
        return Recipe(conda=(f"julia=={build.julia}",))
    return Recipe(archives=(Archives(Listing("julia", "bin/versions.json"), (f"{build.julia}",)),))


def notes(build: Build, _situation: Situation) -> Iterator[str]:
    message = _(
        "Julia {julia} comes with it, and then fetches CUDA {cuda} by itself, a large download."
    )
    yield message.format(julia=build.julia, cuda=build.cuda)


FRAMEWORK = Framework(
    name="julia",
    title="Julia CUDA.jl",
    summary=N_("The Julia language on the GPU"),
    aliases=("cudajl", "juliacuda", "julialang"),
    importable=False,
    recipe=recipe,
    notes=notes,
)
