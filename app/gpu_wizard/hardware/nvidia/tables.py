"""The catalog's facts about NVIDIA's cards, drivers, CUDA and cuDNN."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from gpu_wizard.base import at_least, numbers, within
from gpu_wizard.catalog import Catalog, Table
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.hardware.chips import PciIds, require_pattern
from gpu_wizard.model.build import Count, Dotted, Name, Span, Version
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.makers import NVIDIA

Branch = Annotated[int, msgspec.Meta(ge=100, le=9999)]
BranchSpan = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{3,4}(-([0-9]{3,4})?)?\Z")]


@dataclass(frozen=True)
class Generation:
    name: str
    cc: Span
    cuda: Version
    drivers: BranchSpan
    module: Literal["proprietary", "open", "either"] = "either"

    @property
    def first_branch(self) -> int:
        return numbers(self.drivers)[0]

    @property
    def last_branch(self) -> int | None:
        last = self.drivers.partition("-")[2]
        return int(last) if last else None


@dataclass(frozen=True)
class Branches:
    recommended: Branch
    newest: Branch


@dataclass(frozen=True)
class CudaRelease:
    version: Version
    cc: Span
    floor: tuple[Dotted, Dotted]
    full: tuple[Dotted, Dotted]
    gcc: Count
    visual_studio: Count


@dataclass(frozen=True)
class CudnnRelease:
    version: Version
    cc: Span
    last: Version | None = None  # the last wheel of this row, for cards that later ones dropped


@dataclass(frozen=True)
class Distribution:
    names: str
    family: str
    own: tuple[Branch, ...] = ()
    nvidia: Annotated[str, msgspec.Meta(pattern=r"^(ubuntu|debian|rhel)[0-9]{1,4}\Z")] = ""
    nvidia_branches: BranchSpan = ""

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise ValueError(f"`family` is none of {', '.join(FAMILIES)}")
        require_pattern(self.names)

    def own_has(self, branch: int, highest: int | None) -> bool:
        """Whether its own packages give this branch or, for a card with no ceiling, a newer one."""
        return branch in self.own or (highest is None and branch <= max(self.own, default=0))

    def nvidia_has(self, branch: int) -> bool:
        return bool(self.nvidia) and within(str(branch), self.nvidia_branches)


@dataclass(frozen=True, kw_only=True)
class KnownFailure:
    """A blank field matches every build."""

    framework: Name = ""
    versions: Span = "0-"
    cuda: Span = "0-"
    cc: Span
    symptom: Literal["some-operations", "crash", "unproven"]


def _cc_by_device(table: Any) -> dict[str, str]:
    devices = msgspec.convert(table, dict[Version, PciIds])
    return {device: cc for cc in devices for device in devices[cc].split()}


def _branch_by_device(table: Any) -> dict[str, int]:
    devices = msgspec.convert(table, dict[Branch, PciIds], str_keys=True)
    return {device: first for first in devices for device in devices[first].split()}


GENERATIONS = Table.of("hardware", "generations", tuple[Generation, ...])
BRANCHES = Table.of("hardware", "branches", Branches)
CUDA = Table.of("hardware", "cuda", tuple[CudaRelease, ...])
CUDNN = Table.of("hardware", "cudnn", tuple[CudnnRelease, ...])
DISTRIBUTIONS = Table.of("distributions", "distributions", tuple[Distribution, ...])
PCI = Table("pci", "pci", _cc_by_device)
LATE_CARDS = Table("pci", "late_cards", _branch_by_device)
FAILURES = Table.of("known_failures", "known_failures", tuple[KnownFailure, ...])
MODELS = Table.of("hardware", "models", dict[Version, str])
TABLES = (GENERATIONS, BRANCHES, CUDA, CUDNN, DISTRIBUTIONS, PCI, LATE_CARDS, FAILURES, MODELS)


def cc_of(catalog: Catalog, pci_id: str | None) -> str | None:
    maker, _colon, device = (pci_id or "").partition(":")
    return catalog.table(PCI).get(device) if maker == NVIDIA else None


def distribution(catalog: Catalog, machine: Machine) -> Distribution | None:
    """A machine file from the first release, or one typed by hand, has only the system's name."""
    name = (machine.os_base or machine.os_version).lower() if machine.platform == "linux-64" else ""
    return next((row for row in catalog.table(DISTRIBUTIONS) if re.match(row.names, name)), None)


def generation(catalog: Catalog, cc: str) -> Generation | None:
    return next((row for row in catalog.table(GENERATIONS) if within(cc, row.cc)), None)


def cuda_release(catalog: Catalog, version: str | None) -> CudaRelease:
    """The release itself or, for one that the table lacks, the last before it."""
    known = [row for row in catalog.table(CUDA) if at_least(version or "", row.version)]
    return known[-1] if known else catalog.table(CUDA)[0]


def cudnn_releases(catalog: Catalog, version: str) -> tuple[CudnnRelease, ...]:
    """The row of that version and, for a floor such as "9.10+", all later ones. Oldest first."""
    rows = catalog.table(CUDNN)
    reached = sum(at_least(version, row.version) for row in rows)
    first = max(reached - 1, 0)
    return rows[first:] if version.endswith("+") else rows[first:reached]
