"""Compatibility facts, read from resources/catalog/. A newer file can replace any of its tables."""

import copy
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from gpu_wizard.base.bundled import resource
from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _
from gpu_wizard.base.text import read_user_file
from gpu_wizard.base.versions import at_least, numbers, within
from gpu_wizard.elevated.nvidia.old_recipes import SOURCE as LEGACY
from gpu_wizard.model.machine import NVIDIA, Machine

FORMAT = 1

_SHARED_TABLES = ("generations", "branches", "cuda", "cudnn", "download_mb", "distributions", "pci")

Device = Literal["cuda", "metal", "vulkan", "cpu"]
Table = TypeVar("Table")

# The forms that the rules rely on. They are checked whenever a table, pack or journal is read.
_DOTTED = r"[0-9]{1,4}(\.[0-9]{1,4}){0,4}"
_MINOR = r"[0-9]{1,4}(\.[0-9]{1,4}){1,4}"
_PYTHON = r"[23]\.[0-9]{1,2}"
Name = Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9_-]{0,40}\Z")]
Dotted = Annotated[str, msgspec.Meta(pattern=rf"^{_DOTTED}\Z")]
Version = Annotated[str, msgspec.Meta(pattern=rf"^{_MINOR}\Z")]
Cudnn = Annotated[str, msgspec.Meta(pattern=rf"^{_DOTTED}\+?\Z")]
Span = Annotated[str, msgspec.Meta(pattern=rf"^{_DOTTED}(-({_DOTTED})?)?\Z")]
Pythons = Annotated[str, msgspec.Meta(pattern=rf"^{_PYTHON}(-({_PYTHON})?)?\Z")]
Kernels = Annotated[str, msgspec.Meta(pattern=rf"^({_MINOR}(\+PTX)?( |\Z))+\Z")]
Branch = Annotated[int, msgspec.Meta(ge=100, le=9999)]
BranchSpan = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{3,4}(-([0-9]{3,4})?)?\Z")]
PciIds = Annotated[str, msgspec.Meta(pattern=r"^\s*[0-9a-f]{4}(\s+[0-9a-f]{4})*\s*\Z")]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**6)]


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
    family: Literal["ubuntu", "debian", "fedora", "rhel", "arch", "suse"]
    own: tuple[Branch, ...] = ()
    nvidia: Annotated[str, msgspec.Meta(pattern=r"^(ubuntu|debian|rhel)[0-9]{1,4}\Z")] = ""
    nvidia_branches: BranchSpan = ""

    def own_has(self, branch: int, highest: int | None) -> bool:
        """Whether its own packages give this branch or, for a card with no ceiling, a newer one."""
        return branch in self.own or (highest is None and branch <= max(self.own, default=0))

    def nvidia_has(self, branch: int) -> bool:
        return bool(self.nvidia) and within(str(branch), self.nvidia_branches)


@dataclass(frozen=True, kw_only=True)
class Build:
    """One installable build. In the catalog it inherits the fields of its release."""

    version: Version
    variant: Name
    on: tuple[Name, ...]  # conda platform names
    python: Pythons  # a span, such as "3.10-3.14"
    source: Name = "pypi"
    device: Device = "cpu"  # implied by `cuda`
    glibc: Dotted = "2.17"
    macos: Dotted = "10.13"
    cuda: Version | None = None
    driver_only: bool = False  # uses the driver's API, and none of the toolkit's libraries
    cudnn: Cudnn | None = None  # "9.3+" takes the newest that resolves
    kernels: Kernels | None = None  # compiled for these cards: "7.5 8.0 12.0+PTX"
    cc: Span | None = None  # a span of cards; with neither, those that its CUDA knows
    companions: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()
    manifests: tuple[Dotted, ...] = ()
    julia: Version | None = None
    on_request: bool = False  # chosen only when asked for, or when nothing else fits

    def __post_init__(self) -> None:
        if self.device == "cuda" and not self.cuda:
            raise ValueError("a build for CUDA needs `cuda`")

    @property
    def is_old(self) -> bool:
        """Whether it stands for one of the old set-ups in legacy/."""
        return self.source == LEGACY

    def is_whole(self, framework: str) -> bool:
        """Whether it has the optional fields that this framework's recipe reads."""
        if framework == "toolkit":
            return bool(self.cudnn) and (self.source == "conda-forge" or len(self.manifests) == 2)
        return framework != "julia" or self.julia is not None


class Catalog:
    def __init__(self, newer: Path | None = None) -> None:
        self._builds: dict[str, tuple[Build, ...]] = {}
        self._newer: dict[str, Any] = {}
        self._is_limited = False
        if newer:
            self._adopt(newer)

    @cached_property
    def generations(self) -> tuple[Generation, ...]:
        return self._table("hardware", "generations", tuple[Generation, ...])

    @cached_property
    def branches(self) -> Branches:
        return self._table("hardware", "branches", Branches)

    @cached_property
    def cuda(self) -> tuple[CudaRelease, ...]:
        return self._table("hardware", "cuda", tuple[CudaRelease, ...])

    @cached_property
    def cudnn(self) -> tuple[CudnnRelease, ...]:
        return self._table("hardware", "cudnn", tuple[CudnnRelease, ...])

    @cached_property
    def download_mb(self) -> dict[str, dict[str, int]]:
        return self._table("hardware", "download_mb", dict[str, dict[str, Count]])

    @cached_property
    def distributions(self) -> tuple[Distribution, ...]:
        return self._table("distributions", "distributions", tuple[Distribution, ...])

    @cached_property
    def pci(self) -> dict[str, str]:
        """Compute capability by NVIDIA device id."""
        table = self._table("pci", "pci", dict[Version, PciIds])
        return {device: cc for cc, devices in table.items() for device in devices.split()}

    def builds(self, framework: str) -> tuple[Build, ...]:
        if framework not in self._builds and not self._is_limited:
            rows = [
                release | build
                for release in self._table(framework, framework, list[dict[str, Any]])
                for build in msgspec.convert(release.get("builds"), list[dict[str, Any]])
            ]
            rows = [{"device": "cuda"} | row if "cuda" in row else row for row in rows]
            self._builds[framework] = msgspec.convert(rows, tuple[Build, ...])
        return self._builds[framework]

    def limited_to(self, builds: dict[str, tuple[Build, ...]]) -> "Catalog":
        """The same facts, with only these builds to choose from."""
        limited = copy.copy(self)
        limited._builds = defaultdict(tuple, builds)
        limited._is_limited = True
        return limited

    def cc_of(self, pci_id: str | None) -> str | None:
        vendor, _colon, device = (pci_id or "").partition(":")
        return self.pci.get(device) if vendor == NVIDIA else None

    def distribution(self, machine: Machine) -> Distribution | None:
        name = machine.os_version.lower() if machine.platform == "linux-64" else ""
        return next((each for each in self.distributions if re.match(each.names, name)), None)

    def generation(self, cc: str) -> Generation | None:
        return next((each for each in self.generations if within(cc, each.cc)), None)

    def cuda_release(self, version: str) -> CudaRelease:
        """The release itself or, for one that the table lacks, the last before it."""
        known = [each for each in self.cuda if at_least(version, each.version)]
        return known[-1] if known else self.cuda[0]

    def cudnn_releases(self, version: str) -> list[CudnnRelease]:
        """The rows that a build may end up with, oldest first."""
        reached = sum(at_least(version, each.version) for each in self.cudnn)
        return list(self.cudnn[max(reached - 1, 0) : None if version.endswith("+") else reached])

    def _table(self, file: str, name: str, kind: type[Table]) -> Table:
        return msgspec.convert(
            self._newer[name] if name in self._newer else _read(file)[name], kind
        )

    def _adopt(self, path: Path) -> None:
        try:
            self._newer = tomllib.loads(read_user_file(path), parse_float=str)
            if self._newer.pop("format", None) != FORMAT:
                raise ValueError(_("its first line should be “format = {}”").format(FORMAT))
            for name in self._newer:
                self._check(name)
        except (ValueError, RecursionError) as error:
            message = _("{path} is not a catalog that this version can read: {error}")
            raise BadInput(message.format(path=path, error=error)) from None

    def _check(self, name: str) -> None:
        named_files = (path.stem for path in resource("catalog").iterdir())  # one per framework
        if name not in (*_SHARED_TABLES, *named_files):
            raise ValueError(_("there is no table called “{}”").format(name))
        try:
            rows = getattr(self, name) if name in _SHARED_TABLES else self.builds(name)
            for distribution in self.distributions if name == "distributions" else ():
                re.compile(distribution.names)
        except (msgspec.ValidationError, re.error) as error:
            raise ValueError(f"{name}: {error}") from None
        if not rows:
            raise ValueError(_("“{}” is empty").format(name))
        if name not in _SHARED_TABLES and not all(build.is_whole(name) for build in rows):
            raise ValueError(_("a build of “{}” lacks a field that it needs").format(name))


@cache
def _read(file: str) -> dict[str, Any]:
    return tomllib.loads(resource("catalog", f"{file}.toml").read_text(encoding="utf-8"))
