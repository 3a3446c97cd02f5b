"""jaxlib is JAX's build for the CPU, and a plug-in for each CUDA major adds the GPU."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpu_wizard.base import minor, numbers
from gpu_wizard.catalog.framework import Reader
from gpu_wizard.frameworks.readers import cuda
from gpu_wizard.model.build import Build

if TYPE_CHECKING:
    from gpu_wizard.catalog.releases import Release, Wheels

_PLUGINS = {major: f"jax-cuda{major}-plugin" for major in cuda.MAJORS}
_OLDEST_CARD = "5.2"  # by its installation guide, although the wheels have code for 5.0


def _read(release: Release) -> Iterator[Build]:
    libraries = release.wheels("jaxlib")
    for major, project in _PLUGINS.items():
        for platform, plugin in release.wheels(project).items():
            if plugin.is_linux and platform in libraries:
                yield _for_cuda(plugin, libraries[platform], major)
    for wheels in libraries.values():
        yield wheels.build("cpu")


def _for_cuda(plugin: Wheels, library: Wheels, major: int) -> Build:
    # XLA compiles for the card as it runs, so the few ready-made kernels only show the span.
    kernels = cuda.kernels_in(plugin.open().pieces(r"\w+/_prng\.so")).split()
    if not kernels:
        raise plugin.open().unfamiliar()
    oldest = max(minor(kernels[0]), _OLDEST_CARD, key=numbers)
    return plugin.build(
        f"cuda{major}",
        library,
        device="cuda",
        cuda=cuda.newest(plugin, r"nvidia-cuda-runtime(-cu\d+)?", major),
        cudnn=cuda.cudnn(plugin),
        cc=f"{oldest}-{numbers(kernels[-1])[0]}",
    )


READER = Reader(("jaxlib", *_PLUGINS.values()), _read)
