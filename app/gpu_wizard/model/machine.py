"""What is known about one computer. Detection makes it; a JSON file can stand in for it."""

import json
import os
import platform
import re
import sys
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from gpu_wizard.base import BadInput, _, numbers
from gpu_wizard.base.text import read_user_file
from gpu_wizard.model import makers

System = Literal["linux", "wsl", "windows", "macos"]

_ASSUMED_GLIBC, _ASSUMED_MACOS = "2.28", "14.0"
_ARCHITECTURES = {"amd64": "x86_64", "x64": "x86_64", "x86-64": "x86_64", "aarch64": "arm64"}
_SYSTEMS = {"darwin": "macos", "mac": "macos", "win32": "windows", "wsl2": "wsl"}


@dataclass(frozen=True)
class Gpu:
    name: str = ""
    pci_id: str | None = None
    cc: str | None = None
    memory_bytes: int | None = None
    target: str | None = None  # its instruction set, where the kernel says: "gfx1100"
    driver: str | None = None  # on Windows, for a maker other than the machine's `driver` is of

    def __post_init__(self) -> None:
        _expect(self.pci_id, r"[0-9a-f]{4}:[0-9a-f]{4}", "pci_id", "10de:1c03")
        _expect(self.cc, r"[0-9]{1,3}\.[0-9]", "cc", "8.6")

    @property
    def maker(self) -> str | None:
        """Its PCI vendor id."""
        return self.pci_id[:4] if self.pci_id else makers.guess(self.name, has_cc=bool(self.cc))


@dataclass(frozen=True)
class Software:
    """Something that was here before us. We report it and leave it alone."""

    kind: str  # "python", "conda", or one of a vendor's
    path: str
    version: str | None = None


@dataclass(frozen=True)
class Disk:
    path: str
    free_bytes: int


@dataclass(frozen=True, kw_only=True)
class Machine:
    os: System
    os_version: str = ""
    os_base: str | None = None  # the Linux release that this one is built on: "ubuntu 24.04"
    os_build: str | None = None
    arch: str = "x86_64"
    glibc: str | None = None
    admin: bool = True  # can elevate; unknown counts as true
    driver: str | None = None
    driver_cuda: str | None = None  # the newest CUDA that the driver supports
    driver_fault: str | None = None  # why an installed driver does not answer
    gpus: tuple[Gpu, ...] | None  # None: could not tell
    gpu_switched_off: bool = False  # the first card is detached or disabled, and only remembered
    gpu_elsewhere: bool = False  # `gpus` is the card that the user named, in another computer
    gpu_devices: tuple[str, ...] = ()  # on Linux, the files that a framework has to open
    gpu_access: bool | None = None  # whether this user may
    undriven: tuple[str, ...] = ()  # the makers whose usable card has no driver in the kernel
    level_zero: bool | None = None  # Intel's compute driver for Linux
    scheduler: str | None = None  # a cluster's, such as "Slurm"
    container: bool = False
    laptop: bool | None = None
    kernel: str | None = None
    secure_boot: bool | None = None
    runfile_driver: bool = False  # installed by NVIDIA's .run file, outside the package manager
    vc_runtime: bool | None = None
    cpp_tools: bool | None = None  # Microsoft's C++ Build Tools, or Apple's command line tools
    long_paths: bool | None = None
    smart_app_control: bool | None = None
    memory_bytes: int | None = None
    disks: tuple[Disk, ...] = ()
    software: tuple[Software, ...] = ()

    def __post_init__(self) -> None:
        _expect(self.driver, r"[0-9]{1,4}(\.[0-9]{1,4})*", "driver", "580.95.05")
        _expect(self.kernel, r"[0-9][A-Za-z0-9._+-]{0,63}", "kernel", "6.8.0-45-generic")
        for path in self.gpu_devices:
            _expect(path, r"/dev/(kfd|dri/renderD[0-9]{1,4})", "gpu_devices", "/dev/kfd")
        _expect(self.glibc, r"[0-9](\.[0-9]{1,3})+", "glibc", "2.35")

    @property
    def platform(self) -> str:
        """The conda name for system and processor, such as "linux-64"."""
        system = {"linux": "linux", "wsl": "linux", "windows": "win", "macos": "osx"}[self.os]
        # Few packages exist for Windows on Arm, but it runs those for Intel.
        arm = {"linux": "aarch64", "win": "64", "osx": "arm64"}[system]
        return f"{system}-" + {"x86_64": "64", "arm64": arm}.get(self.arch, self.arch)

    @property
    def system_version(self) -> str:
        """glibc's or macOS's, which decides the packages that can run. Windows has none."""
        if self.os == "macos":
            return ".".join(map(str, numbers(self.os_version))) or _ASSUMED_MACOS
        return "" if self.os == "windows" else self.glibc or _ASSUMED_GLIBC

    @property
    def system_name(self) -> str:
        name = {"windows": "Windows ", "macos": "macOS ", "wsl": "WSL ", "linux": ""}[self.os]
        return f"{name}{self.os_version}".strip() or "Linux"

    def inside_wsl(self) -> "Machine":
        """This Windows computer, as seen from the Ubuntu that the wizard sets up in it."""
        return replace(self, os="wsl", os_version="Ubuntu 24.04", glibc="2.39")


def this_system() -> Machine:
    """Only what decides the programs that run here. hardware/ reads the rest."""
    if sys.platform == "win32":
        arch = architecture(os.environ.get("PROCESSOR_ARCHITECTURE", "amd64"))
        return Machine(os="windows", arch=arch, gpus=None)
    arch = architecture(os.uname().machine)
    if sys.platform == "darwin":
        return Machine(os="macos", os_version=platform.mac_ver()[0], arch=arch, gpus=None)
    library, version = platform.libc_ver()
    return Machine(os="linux", arch=arch, glibc=version if library == "glibc" else None, gpus=None)


def machine_on(conda_platform: str) -> Machine:
    """A computer with no GPU, of which only a platform such as "linux-64" is known."""
    systems: dict[str, System] = {"win": "windows", "osx": "macos"}
    system, _dash, processor = conda_platform.partition("-")
    arch = "x86_64" if processor == "64" else "arm64"
    return Machine(os=systems.get(system, "linux"), arch=arch, gpus=())


def architecture(name: str) -> str:
    return _ARCHITECTURES.get(name.lower(), name.lower())


def load_machine(path: Path) -> Machine:
    try:
        # Numbers stay text, because glibc 2.30 is not 2.3.
        fields = json.loads(read_user_file(path), parse_float=str, parse_int=str)
        return msgspec.convert(_tidy(fields), Machine, strict=False)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        message = _("{path} is not a valid computer description: {error}")
        remedy = _("To create one, run “gpu-wizard detect --json” on that computer.")
        raise BadInput(message.format(path=path, error=f"{error}."), remedy) from None


def _tidy(value: Any, key: str = "") -> Any:
    """Evens out the letter case, spaces and spellings of a file typed by hand."""
    if isinstance(value, dict):
        fields = {name.strip().lower(): item for name, item in value.items()}
        # Null is "not given", except that no list of cards is a statement of its own.
        given = (name for name in fields if fields[name] is not None or name == "gpus")
        return {name: _tidy(fields[name], name) for name in given}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if not isinstance(value, str):
        return value
    text = "".join(filter(str.isprintable, " ".join(value.split()))).strip()
    if key not in ("name", "path"):
        text = unicodedata.normalize("NFKC", text)  # a Chinese keyboard's full-width letters
    match key:
        case "os":
            return _SYSTEMS.get(text.lower(), text.lower())
        case "arch":
            return architecture(text)
        case "pci_id" | "driver" | "glibc" | "target":
            return text.lower() or None
        case "cc":
            return re.sub(r"^(\d)$", r"\1.0", text) or None
    return text


def _expect(value: str | None, pattern: str, field: str, example: str) -> None:
    if value is not None and not re.fullmatch(pattern, value):
        message = _("“{field}” is “{value}”, but should look like “{example}”")
        raise ValueError(message.format(field=field, value=value, example=example))
