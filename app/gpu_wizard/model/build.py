"""One installable build of a framework, and the forms that the catalog's values must have."""

from dataclasses import dataclass
from typing import Annotated

import msgspec

CPU = "cpu"
REGISTRIES = ("pypi", "conda-forge")

# The rules rely on these forms. They are checked whenever a table, pack or journal is read.
_DOTTED = r"[0-9]{1,4}(\.[0-9]{1,4}){0,4}"
_MINOR = r"[0-9]{1,4}(\.[0-9]{1,4}){1,4}"
_PYTHON = r"[23]\.[0-9]{1,2}"
Name = Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9_-]{0,40}\Z")]
Variant = Annotated[str, msgspec.Meta(pattern=r"^([a-z0-9_-][a-z0-9_.-]{0,39})?\Z")]
Targets = Annotated[str, msgspec.Meta(pattern=r"^([a-z0-9-]{1,20}( |\Z))+\Z")]
Dotted = Annotated[str, msgspec.Meta(pattern=rf"^{_DOTTED}\Z")]
Version = Annotated[str, msgspec.Meta(pattern=rf"^{_MINOR}\Z")]
Cudnn = Annotated[str, msgspec.Meta(pattern=rf"^{_DOTTED}\+?\Z")]
Span = Annotated[str, msgspec.Meta(pattern=rf"^{_DOTTED}(-({_DOTTED})?)?\Z")]
Pythons = Annotated[str, msgspec.Meta(pattern=rf"^{_PYTHON}(-({_PYTHON})?)?\Z")]
Kernels = Annotated[str, msgspec.Meta(pattern=rf"^({_MINOR}(\+PTX)?( |\Z))+\Z")]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**6)]


@dataclass(frozen=True, kw_only=True)
class Build:
    """In the catalog it inherits the fields of its release."""

    version: Version
    variant: Variant
    on: tuple[Name, ...]  # conda platform names
    python: Pythons  # a span, such as "3.10-3.14"
    source: Name = "pypi"
    device: Name = CPU  # a field that is named after a device, such as `cuda`, implies it
    glibc: Dotted = "2.17"
    macos: Dotted = "10.13"
    companions: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()  # wheels that parts of it need, but that it does not ask for
    conda_extras: tuple[str, ...] = ()  # what those need in turn
    conda: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()
    skipped: tuple[Version, ...] = ()  # earlier patches of its series that have no such build
    on_request: bool = False  # chosen only when asked for, or when nothing else fits
    learned: bool = False  # read from its wheels by `refresh`, and so a guess

    # Only the build's own vendor or framework reads these.
    cuda: Version | None = None
    driver_only: bool = False  # uses the driver's API, and none of the toolkit's libraries
    cudnn: Cudnn | None = None  # "9.3+" takes the newest that resolves
    kernels: Kernels | None = None  # compiled for these cards: "7.5 8.0 12.0+PTX"
    cc: Span | None = None  # a span of cards; with neither, those that its CUDA knows
    rocm: Version | None = None
    targets: Targets | None = None  # the chips that it has code for; once chosen, only the card's
    manifests: tuple[Dotted, ...] = ()
    julia: Version | None = None
