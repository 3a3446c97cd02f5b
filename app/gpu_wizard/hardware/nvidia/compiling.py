"""What it takes to compile a project's CUDA code, at run time or beforehand."""

from collections.abc import Sequence

from gpu_wizard.base import at_least, numbers
from gpu_wizard.catalog import Catalog
from gpu_wizard.choose import why_unusable
from gpu_wizard.hardware.nvidia.cards import NvidiaCard
from gpu_wizard.hardware.nvidia.toolkit import Toolkit, takes_todays_compiler
from gpu_wizard.model.build import Build
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Request


def words(build: Build, cards: Sequence[NvidiaCard]) -> dict[str, str]:
    major, lesser = numbers(build.cuda or "")[:2]
    cc = min((card.cc for card in cards), key=numbers, default="0.0")
    return {
        "cuda_digits": f"{major}{lesser}",
        "cuda_version": f"{major}.{lesser}",
        "cuda_major": str(major),
        "capability": cc,
        "cc": cc.replace(".", ""),
        "cc_major": cc.partition(".")[0],
    }


def toolkit_for(build: Build, machine: Machine, catalog: Catalog) -> Request | None:
    """PyTorch refuses an nvcc of another major version, and warns of another minor one."""
    major, lesser = numbers(build.cuda or "")[:2]
    fitting = [
        toolkit
        for toolkit in catalog.builds(Toolkit.name)
        if machine.platform in toolkit.on
        and numbers(toolkit.version)[0] == major
        and not why_unusable(Toolkit.name, toolkit, machine, catalog)
    ]
    easy = [toolkit for toolkit in fitting if takes_todays_compiler(toolkit, machine, catalog)]
    versions = (toolkit.version for toolkit in easy or fitting)
    nearest = min(versions, key=lambda version: abs(numbers(version)[1] - lesser), default=None)
    return Request(Toolkit.name, nearest, environment=f"toolkit-{nearest}") if nearest else None


def variables(build: Build, cards: Sequence[NvidiaCard]) -> dict[str, str]:
    capabilities = sorted({_target(build, card) for card in cards}, key=numbers)
    return {
        "TORCH_CUDA_ARCH_LIST": ";".join(capabilities),
        "CUDAARCHS": ";".join(cc.replace(".", "") for cc in capabilities),  # for CMake
        "FORCE_CUDA": "1",
    }


def _target(build: Build, card: NvidiaCard) -> str:
    """PyTorch rejects a card that is newer than its CUDA, but its forerunner's code runs on it."""
    if at_least(build.cuda or "", card.generation.cuda):
        return card.cc
    known = (target.removesuffix("+PTX") for target in (build.kernels or "").split())
    return max((cc for cc in known if at_least(card.cc, cc)), key=numbers, default=card.cc)
