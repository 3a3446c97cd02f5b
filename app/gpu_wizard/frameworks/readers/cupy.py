"""CuPy has a project for each CUDA major. It compiles as it runs, for any card of that CUDA."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpu_wizard.base import at_least
from gpu_wizard.catalog.framework import Reader
from gpu_wizard.frameworks.readers import cuda
from gpu_wizard.model.build import Build

if TYPE_CHECKING:
    from gpu_wizard.catalog.releases import Release

_PROJECTS = {major: f"cupy-cuda{major}x" for major in cuda.MAJORS}
_FOR_OLD_GLIBC = {12: "12.4"}  # the last whose libraries run on glibc 2.17


def _read(release: Release) -> Iterator[Build]:
    for major, project in _PROJECTS.items():
        for platform, wheels in release.wheels(project).items():
            variant, newest = f"cuda{major}x", cuda.newest(wheels, "cuda-toolkit", major)
            yield wheels.build(variant, needs=cuda.LIBRARIES_GLIBC, device="cuda", cuda=newest)
            runs_on_old = platform == "linux-64" and at_least("2.17", wheels.oldest_system)
            if runs_on_old and major in _FOR_OLD_GLIBC:
                yield wheels.build(variant, device="cuda", cuda=_FOR_OLD_GLIBC[major])


READER = Reader(tuple(_PROJECTS.values()), _read)
