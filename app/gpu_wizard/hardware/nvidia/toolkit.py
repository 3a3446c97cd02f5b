"""nvcc, cuDNN and a host compiler, with no administrator."""

from collections.abc import Iterator

from gpu_wizard.base.i18n import N_, _
from gpu_wizard.base.versions import numbers
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.choose.fit import Situation
from gpu_wizard.model.recipe import Archives, Listing, Recipe

# The libraries are there because PyTorch's headers include theirs.
_CONDA_PARTS = (
    *("cuda-nvcc", "cuda-cudart-dev", "cuda-cccl"),
    *("libcublas-dev", "libcusolver-dev", "libcusparse-dev", "libcurand-dev"),
)
# CUDA 13 split three parts out of cuda_nvcc, and 13.5 renamed cuda_cccl.
_ARCHIVE_PARTS = (
    *("cuda_nvcc", "cuda_cudart", "cuda_cccl?", "cccl?", "cuda_crt?", "libnvvm?"),
    *("libnvptxcompiler?", "libnvjitlink?", "cuda_nvrtc"),
    *("libcublas", "libcusolver", "libcusparse", "libcurand"),
)


def recipe(build: Build, situation: Situation) -> Recipe:
    gcc = situation.catalog.cuda_release(build.version).gcc
    compiler = () if situation.machine.os == "windows" else (f"gxx<{gcc + 1}", "conda-gcc-specs")
    if build.source == "conda-forge":
        cudnn = build.cudnn or ""
        wanted = f"cudnn>={cudnn[:-1]}" if cudnn.endswith("+") else f"cudnn={cudnn}"
        # Without cuda-version, the solver mixes in the newest parts of the same major.
        return Recipe(conda=(f"cuda-version={build.version}", *_CONDA_PARTS, wanted, *compiler))
    cuda, cudnn = build.manifests
    major = numbers(build.version)[0]
    return Recipe(
        conda=compiler,
        archives=(
            Archives(Listing("nvidia", f"cuda/redist/redistrib_{cuda}.json"), _ARCHIVE_PARTS),
            Archives(
                Listing("nvidia", f"cudnn/redist/redistrib_{cudnn}.json"),
                ("cudnn",),
                f"cuda{major}",
            ),
        ),
    )


def notes(build: Build, situation: Situation) -> Iterator[str]:
    if not situation.has_driver_for(build, full=True):
        yield _("This nvcc is newer than the driver, so compile with -arch=native.")
    if situation.machine.os == "windows":
        yield _(
            "nvcc also needs Microsoft’s free C++ Build Tools, {year} or older; "
            "the Verify page says whether they are there."
        ).format(year=situation.catalog.cuda_release(build.version).visual_studio)
    yield _("Installing it accepts NVIDIA’s licences for CUDA and cuDNN.")


FRAMEWORK = Framework(
    name="toolkit",
    title="CUDA Toolkit",
    summary=N_("nvcc and cuDNN, to compile CUDA code"),
    aliases=("cuda", "cudatoolkit", "nvcc", "cudnn"),
    importable=False,
    recipe=recipe,
    notes=notes,
)
