"""TensorFlow: CUDA on Linux and WSL, 2.10 on native Windows, Metal on Apple silicon."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from gpu_wizard.base import N_, _, at_least, edits, starts_with, within
from gpu_wizard.base.actions import Edit
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Framework, Situation
from gpu_wizard.frameworks.readers.tensorflow import READER
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.recipe import Recipe

_CONDA_LIBRARIES = ("libcu[!r]*.so.*", "libcurand.so.*", "libnv*.so.*")


class TensorFlow(Framework):
    name = "tensorflow"
    title = "TensorFlow"
    summary = N_("Deep learning, with Keras included")
    reader = READER
    aliases = ("tf", "tf2", "tensorflow2", "tensorflowgpu", "keras")
    needs_wsl = True
    deepest_path = 200
    extras_for = "tensorflow"
    parts = "tensorflow-(metal|macos|intel)"

    def sample(self, device: str) -> str:
        return 'python -c "import tensorflow as tf; print(tf.add(1., 2.).device)"'

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        name = "tensorflow"
        extras = [pin for pin in build.pins if package_name(pin) == "tensorflow-metal"]
        if build.conda:
            extras.append("nvidia-cuda-nvcc-cu11")  # ptxas and libdevice, which cudatoolkit lacks
        elif build.cuda:
            name = "tensorflow[and-cuda]"
        elif situation.machine.platform == "linux-64":
            name = "tensorflow-cpu"
        wheels = (f"{name}=={build.version}", *extras)
        return Recipe(wheels=wheels, conda_twins=("tensorflow", "tensorflow-base"))

    def can_share(self, build: Build, other: Framework, other_build: Build) -> bool:
        if other.name != "torch" or not (build.cuda and other_build.cuda):
            return True
        # PyTorch names each NVIDIA wheel exactly. So does TensorFlow before 2.20, and 2.21 wants a
        # newer NCCL. Found by resolving all pairs of their PyPI builds.
        return starts_with(build.version, "2.20") and within(other_build.version, "2.7-2.10")

    def notes(self, build: Build, situation: Situation) -> Iterator[Reason]:
        if situation.machine.os == "windows" and situation.has_card_for("cuda"):
            advice = _(
                "TensorFlow 2.10 is the last version that can use a GPU directly on Windows. "
                "For the latest version, use WSL (Linux inside Windows)."
            )
            yield Reason("advice", advice)

    def project_warnings(
        self, build: Build, written_for: str, uses: Collection[str]
    ) -> Iterator[str]:
        if at_least(build.version, "2.16") and not at_least(written_for, "2.16"):
            yield _(
                "TensorFlow 2.16 and later come with Keras 3, so older Keras code may need changes."
            )

    def activation(self, environment: Environment, build: Build) -> Activation:
        if not build.cuda:
            return Activation()
        site = environment.site_packages
        compiler = site / "nvidia/cuda_nvcc"  # ptxas and libdevice, for XLA
        flags = f"--xla_gpu_cuda_data_dir='{compiler}'"
        found = Activation({"XLA_FLAGS": flags}, {"PATH": [compiler / "bin"]})
        if environment.windows:  # DLLs are found on PATH, which holds Library\bin
            return found
        # Its search path misses some of the wheels (2.16.1 all, 2.21 cusolver), but always holds
        # its own folder. Links there are the fix that TensorFlow's install guide gives.
        package = site / "tensorflow"
        links = [Edit(edits.link_all, [package, site, "nvidia/*/lib/*.so*"])]
        if build.conda:
            from_conda = environment.prefix / "lib"
            links.append(Edit(edits.link_all, [package, from_conda, *_CONDA_LIBRARIES]))
        return replace(found, files=tuple(links))
