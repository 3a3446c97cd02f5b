"""TensorFlow: CUDA on Linux and WSL, 2.10 on native Windows, Metal on Apple silicon."""

from collections.abc import Iterator

from gpu_wizard.base.i18n import N_, _
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.choose.fit import Situation
from gpu_wizard.model.recipe import Recipe


def recipe(build: Build, situation: Situation) -> Recipe:
    name, extras = "tensorflow", [pin for pin in build.pins if pin.startswith("tensorflow-metal")]
    if build.conda:
        extras.append("nvidia-cuda-nvcc-cu11")  # ptxas and libdevice, which cudatoolkit lacks
    elif build.cuda:
        name = "tensorflow[and-cuda]"
    elif situation.machine.platform == "linux-64":
        name = "tensorflow-cpu"
    return Recipe(
        wheels=(f"{name}=={build.version}", *extras), conda_twins=("tensorflow", "tensorflow-base")
    )


def notes(_build: Build, situation: Situation) -> Iterator[str]:
    if situation.machine.os == "windows" and situation.machine.nvidia_gpus:
        yield _(
            "On Windows itself, 2.10 is the last TensorFlow that uses a GPU. "
            "WSL (Linux inside Windows) gets the current release."
        )


FRAMEWORK = Framework(
    name="tensorflow",
    title="TensorFlow",
    summary=N_("Deep learning, with Keras"),
    aliases=("tf", "tf2", "tensorflow2", "tensorflowgpu", "keras"),
    recipe=recipe,
    notes=notes,
)
