"""ONNX Runtime has a project for CUDA, one for DirectML, and one for the CPU and Core ML.

The cards that it was compiled for are named only deep inside a library of 200 MB.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpu_wizard.base import at_least, minor, numbers
from gpu_wizard.catalog.framework import Reader
from gpu_wizard.frameworks.readers import cuda
from gpu_wizard.model.build import Build

if TYPE_CHECKING:
    from gpu_wizard.catalog.releases import Release, Wheels

_PLAIN, _CUDA, _DIRECTML = "onnxruntime", "onnxruntime-gpu", "onnxruntime-directml"


def _read(release: Release) -> Iterator[Build]:
    yield from map(_for_cuda, release.wheels(_CUDA).values())
    for wheels in release.wheels(_DIRECTML).values():
        yield wheels.build("directml", device="directml")
    for platform, wheels in release.wheels(_PLAIN).items():
        if platform == "osx-arm64":
            yield wheels.build("coreml", device="coreml")
        yield wheels.build("cpu")


def _for_cuda(wheels: Wheels) -> Build:
    release, about = wheels.release, "onnxruntime/capi/build_and_package_info.py"
    version = wheels.open().find(about, r"^cuda_version = .(\d+\.\d+)")
    variant, cudnn = f"cuda{numbers(version)[0]}", cuda.requirement(wheels, cuda.CUDNN)
    if not (cudnns := release.versions(cudnn)):
        raise release.lacking(cudnn.name)
    # So the guess is the cards of the last such build, or else all those that its CUDA knows.
    earlier = (one for one in release.known if at_least(release.version, one.version))
    alike = (one for one in earlier if one.variant == variant and wheels.platform in one.on)
    kernels = next((one.kernels for one in alike), None)
    oldest = f"{minor(cudnns[-1])}+"
    return wheels.build(variant, device="cuda", cuda=version, cudnn=oldest, kernels=kernels)


READER = Reader((_PLAIN, _CUDA, _DIRECTML), _read)
