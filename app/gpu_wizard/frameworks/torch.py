"""PyTorch, with the torchvision and torchaudio that match it."""

from gpu_wizard.base.i18n import N_
from gpu_wizard.base.versions import at_least
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.choose.fit import Situation
from gpu_wizard.model.recipe import Listing, Recipe


def recipe(build: Build, _situation: Situation) -> Recipe:
    if build.source == "conda-forge":
        specs = (f"pytorch=={build.version}", *build.companions)
        return Recipe(conda=tuple(f"{spec} cpu*" for spec in specs))
    wheels, pages = [], []
    for requirement in (f"torch=={build.version}", *build.companions):
        name = requirement.partition("==")[0]
        # PyTorch's index has no torchaudio past CUDA 13.0 (pytorch/pytorch#193651); PyPI's works.
        missing = name == "torchaudio" and at_least(build.cuda or "0", "13.2")
        if build.source == "pytorch" and not missing:
            pages.append(Listing("pytorch", f"{build.variant}/{name}/"))
            # Without the local version, the resolver may take PyPI's different build.
            requirement += "" if requirement.endswith("*") else f"+{build.variant}"
        wheels.append(requirement)
    return Recipe(
        wheels=(*wheels, "numpy"),
        wheel_pages=tuple(pages),
        conda_twins=("pytorch", "libtorch", "torchvision", "torchaudio"),
    )


FRAMEWORK = Framework(
    name="torch",
    title="PyTorch",
    summary=N_("Deep learning; what most courses use"),
    aliases=("pytorch", "torchvision", "torchaudio", "pytorchgpu"),
    recipe=recipe,
)
