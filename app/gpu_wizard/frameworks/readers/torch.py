"""PyPI's PyTorch is for CUDA on Linux, Metal on a Mac and the CPU on Windows.

Its other builds are on other sites, and are not read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from packaging.requirements import Requirement

from gpu_wizard.base import at_least, minor, numbers
from gpu_wizard.catalog.framework import Reader
from gpu_wizard.frameworks.readers import cuda
from gpu_wizard.frameworks.torch_sources import COMPANIONS
from gpu_wizard.model.build import Build

if TYPE_CHECKING:
    from gpu_wizard.catalog.releases import Release, Wheels

_COMPANIONS_TRIED = 8
_METAL_MACOS = "14.0"


def _read(release: Release) -> Iterator[Build]:
    published = release.wheels("torch")
    if not (first := next(iter(published.values()), None)):
        return
    versions = {name: _companion(name, first) for name in COMPANIONS}
    pins = tuple(f"{name}=={version}" for name, version in versions.items())
    for platform, wheels in published.items():
        found = {name: release.wheels(name, versions[name]).get(platform) for name in versions}
        fitting = {name: one for name, one in found.items() if one and _same_cuda(one, wheels)}
        if lacking := [name for name in found if name not in fitting]:
            release.left_out.append(f"{platform}. {release.lacking(', '.join(lacking))}")
            continue
        for build in _builds(wheels, list(fitting.values())):
            yield _with_extras(replace(build, companions=pins), wheels)


def _same_cuda(companion: Wheels, torch: Wheels) -> bool:
    """Both are for one CUDA major, or for none."""
    return not torch.is_linux or _variant(companion)[:4] == _variant(torch)[:4]


def _builds(wheels: Wheels, beside: list[Wheels]) -> Iterator[Build]:
    if wheels.is_linux and (variant := _variant(wheels)) != "cpu":
        yield wheels.build(variant, *beside, **_cuda_facts(wheels))
    elif wheels.platform == "osx-arm64":
        yield wheels.build("mps", *beside, needs=_METAL_MACOS, device="metal")
        if not at_least((plain := wheels.build("cpu", *beside)).macos, _METAL_MACOS):
            yield plain
    else:
        yield wheels.build("cpu", *beside)


def _variant(wheels: Wheels) -> str:
    """PyPI's file names leave it out."""
    return wheels.open().find(
        f"{wheels.project}/version.py", r"^__version__ = .[^+\n]+\+(cpu|cu\d+)\b"
    )


def _cuda_facts(wheels: Wheels) -> dict[str, Any]:
    wheel = wheels.open()
    flags = wheel.find("torch/include/ATen/cuda/CUDAConfig.h", r"^#define NVCC_FLAGS_EXTRA (.*)")
    # Code for one chip only, such as sm_90a, does not count.
    compiled, ptx = (re.findall(rf"code={kind}_(\d{{2,3}})\b", flags) for kind in ("sm", "compute"))
    return {
        "device": "cuda",
        "cuda": wheel.find("torch/version.py", r"^cuda\b.*= .(\d+\.\d+)"),
        "cudnn": cuda.cudnn(wheels),
        "kernels": cuda.kernels(map(int, compiled), map(int, ptx)),
    }


def _companion(name: str, torch: Wheels) -> str:
    """The newest that accepts this torch, and that was built for its CUDA or else for its major."""
    release, variant = torch.release, _variant(torch) if torch.is_linux else ""
    newest = list(map(str, release.source.published(name)))[:_COMPANIONS_TRIED]
    similar = ""
    for version in newest:
        if not (wheels := release.wheels(name, version).get(torch.platform)):
            continue
        asked = [one for one in wheels.requirements() if one.name == "torch"]
        if all(release.version in one.specifier for one in asked):
            if not variant or _variant(wheels) == variant:
                return version
            # One that names no torch insists on its exact CUDA, as torchaudio 2.11.0 does.
            if asked and _same_cuda(wheels, torch):
                similar = similar or version
    if not similar:
        raise release.lacking(name)
    return similar


def _with_extras(build: Build, wheels: Wheels) -> Build:
    """Its wheels do not name them, so they are the nearest release's, wherever they can be had."""

    release, extras = wheels.release, []
    earlier = (one for one in release.known if at_least(release.version, minor(one.version)))
    like = next(earlier, build)
    for line in (extra.partition(";")[0] for extra in like.extras):
        wanted = Requirement(line)
        versions = release.versions(wanted)[:1]
        found = release.wheels(wanted.name, versions[0]).get(wheels.platform) if versions else None
        if found:
            last = found.pythons[-1]
            if not at_least(last, build.python.partition("-")[2]):
                line += f"; python_version < '3.{numbers(last)[1] + 1}'"
            extras.append(line)
    return replace(build, extras=tuple(extras), conda_extras=like.conda_extras if extras else ())


READER = Reader(("torch",), _read)
