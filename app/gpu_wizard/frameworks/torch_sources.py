"""Where each build of PyTorch is published, and how that index spells its packages."""

import re
from collections.abc import Iterable
from dataclasses import replace

from packaging.requirements import Requirement

from gpu_wizard.base import at_least
from gpu_wizard.base.requirements import package_name, pinned_version
from gpu_wizard.model.build import Build
from gpu_wizard.model.recipe import Listing

COMPANIONS = ("torchvision", "torchaudio")
_FAMILY = ("torch", *COMPANIONS)
_ROCM = ("rocm", "rocm-sdk-*", "rocm-bootstrap", "rocm-profiler")
# See build_tools/packaging/python/rocm_whl_next_ownership.yaml in ROCm/TheRock.
_AMD = Listing("amd", "", (*_FAMILY, *_ROCM, "triton", "amd-torch*-device-*"))
# oneAPI's runtime is not among them, because Intel itself publishes that on PyPI.
_AT_PYTORCH = (*_FAMILY, *_ROCM, "triton-xpu", "triton-rocm", "pytorch-triton-*")
_SPLIT_BY_TARGET = ("torch", "torchvision")
DEVICE_CODE = "amd-torch-device-"  # and the target
PARTS = (
    "torchvision|torchaudio|triton|(pytorch-)?triton-(xpu|rocm)"
    "|amd-torch(vision)?-device-.*|rocm|rocm-(sdk-.*|bootstrap|profiler)"
)


def requirements_for(requirements: Iterable[str], build: Build) -> tuple[str, ...]:
    """As the build's source spells them."""
    spelled = []
    for requirement in requirements:
        name, version = package_name(requirement), pinned_version(requirement)
        # Without the local version, the resolver may take another build.
        if version and not version.endswith("*") and pages_for([name], build):
            requirement += f"+{build.variant}"
        if build.source == "amd" and name in _SPLIT_BY_TARGET and (targets := _targets(build)):
            extras = ",".join(f"device-{target}" for target in targets)
            requirement = f"{name}[{extras}]{Requirement(requirement).specifier}"
        spelled.append(requirement)
    return tuple(spelled)


def device_code(build: Build) -> tuple[str, ...]:
    """Named outright, since an unknown extra earns only a warning, and every kernel then fails."""
    targets = _targets(build) if build.source == "amd" else []
    return tuple(f"{DEVICE_CODE}{one}=={build.version}+{build.variant}" for one in targets)


def pages_for(names: Iterable[str], build: Build) -> tuple[Listing, ...]:
    if build.source == "amd":
        # Without it, building the package "rocm" asks the card, or heeds the user's old setting.
        variables = tuple(("ROCM_SDK_TARGET_FAMILY", one) for one in _targets(build)[:1])
        return (replace(_AMD, build_variables=variables),)
    if build.source != "pytorch":
        return ()
    # PyTorch's index has no torchaudio past CUDA 13.0 (pytorch/pytorch#193651).
    if at_least(build.cuda or "0", "13.2"):
        names = [name for name in names if name != "torchaudio"]
    return tuple(dict.fromkeys(_at_pytorch(name, build.variant) for name in names))


def pages_of_installed(package: str, version: str) -> tuple[Listing, ...]:
    """As far as its own name and version show."""
    variant = variant_of(version) if package in _FAMILY else ""
    if package.endswith("triton-xpu"):
        variant = "xpu"
    is_runtime = package not in (*_FAMILY, "triton") or ".rocm" in version  # 3.8.0+git669b.rocm10.1
    if source_of(variant) == "amd" or (is_runtime and _AMD.owns(package)):
        return (_AMD,)
    return (_at_pytorch(package, variant),) if source_of(variant) == "pytorch" else ()


def has_own_triton(variant: str) -> bool:
    """Under another name, but with the same files, which PyPI's triton would overwrite."""
    return source_of(variant) == "pytorch" and variant.startswith(("xpu", "rocm"))


def variant_of(version: str) -> str:
    """Such as "cu126", "xpu" or "rocm10.1.0", for a build that is not PyPI's."""
    local = version.partition("+")[2]
    return local if re.fullmatch(r"cpu|xpu|cu\d+|rocm\d+(\.\d+)+", local) else ""


def source_of(variant: str) -> str | None:
    """None for AMD's builds for ROCm 7, which lie at addresses that it has since given up."""
    rocm = re.fullmatch(r"rocm(\d+)\.\d+\.\d+", variant)
    if rocm and at_least(rocm[1], "7"):
        return "amd" if at_least(rocm[1], "10") else None
    return "pytorch" if variant else "pypi"


def _at_pytorch(package: str, variant: str) -> Listing:
    if has_own_triton(variant):
        return Listing("pytorch", f"{variant}/", _AT_PYTORCH)
    return Listing("pytorch", f"{variant}/{package}/")


def _targets(build: Build) -> list[str]:
    return (build.targets or "").split()
