"""TensorFlow's wheel for Linux on x86 is for CUDA. All its others are for the CPU.

Apple's plug-in does not say which releases it works with, so no build for Metal is learned.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpu_wizard.catalog.framework import Reader
from gpu_wizard.frameworks.readers import cuda
from gpu_wizard.model.build import Build

if TYPE_CHECKING:
    from gpu_wizard.catalog.releases import Release, Wheels

_CONFIG = "tensorflow/include/third_party/gpus/cuda/cuda_config.h"


def _read(release: Release) -> Iterator[Build]:
    for platform, wheels in release.wheels("tensorflow").items():
        asked = {wanted.name for wanted in wheels.requirements()}
        extras = () if "tensorboard" in asked else ("tensorboard",)
        if platform != "linux-64":
            yield wheels.build("cpu", extras=extras)
            continue
        yield _for_cuda(wheels, extras)
        if without_cuda := release.wheels("tensorflow-cpu").get(platform):
            yield without_cuda.build("cpu", extras=extras)


def _for_cuda(wheels: Wheels, extras: tuple[str, ...]) -> Build:
    wheel = wheels.open()
    version = wheel.find(_CONFIG, r'^#define TF_CUDA_VERSION "(\d+\.\d+)')
    listed = wheel.find(_CONFIG, r"^#define TF_CUDA_COMPUTE_CAPABILITIES +(\d.*)")
    compiled = list(map(int, re.findall(r"\d{2,3}", listed)))
    return wheels.build(
        f"cu{version.replace('.', '')}",
        device="cuda",
        cuda=version,
        cudnn=cuda.cudnn(wheels),
        # The header does not mark PTX. Every release so far has it for its newest card.
        kernels=cuda.kernels(compiled, sorted(compiled)[-1:]),
        extras=extras,
    )


READER = Reader(("tensorflow",), _read)
