"""Completes a framework's recipe with what all frameworks share: Python, platform and pins."""

from dataclasses import replace

from gpu_wizard.base.versions import minor, numbers, within
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.choose.fit import Situation
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Wish

_USUAL_PYTHON = 12  # 3.12: what most course material and packages support


def recipe_for(
    framework: str, build: Build, situation: Situation, wish: Wish | None = None
) -> Recipe:
    recipe = FRAMEWORKS[framework].recipe(build, situation)
    extras: tuple[str, ...] = ()
    if wish and FRAMEWORKS[framework].importable:
        extras = wish.packages
        if wish.jupyter:  # from the framework's own source, so that one resolver sees both
            recipe = recipe.plus("ipykernel")
    return replace(
        recipe,
        platform=situation.machine.platform,
        system_version=minor(situation.system_version),
        python=situation.python or _python(build),
        conda=(*recipe.conda, *build.conda),
        wheels=(*recipe.wheels, *extras),
        pins=(
            *recipe.pins,
            *build.pins,
            *_cudnn_ceiling(build, situation),
            *(other_cudnns(build) if extras else ()),
        ),
    )


def _python(build: Build) -> str:
    low, _dash, high = build.python.partition("-")
    return f"3.{max(numbers(low)[1], min(_USUAL_PYTHON, numbers(high or low)[1]))}"


def _cudnn_ceiling(build: Build, situation: Situation) -> tuple[str, ...]:
    """Holds a floating cuDNN at the last release that still supports the cards."""
    if not build.cudnn or not build.cuda or build.source != "pypi":
        return ()
    releases = situation.catalog.cudnn_releases(build.cudnn)
    fitting = [x for x in releases if all(within(card.cc, x.cc) for card in situation.cards)]
    if not fitting or fitting[-1] == releases[-1] or not fitting[-1].last:
        return ()
    return (f"nvidia-cudnn-cu{numbers(build.cuda)[0]}<={fitting[-1].last}",)


def other_cudnns(build: Build) -> list[str]:
    """Pins that shut out another CUDA's cuDNN, which would overwrite this one's files."""
    if not (build.cuda and build.cudnn):
        return []
    return [
        f"nvidia-cudnn-cu{major}<0" for major in (11, 12, 13) if major != numbers(build.cuda)[0]
    ]
