"""Reads legacy.toml. The elevated process takes its hashes from here, never from its caller."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from gpu_wizard.base.bundled import resource

SOURCE = "legacy"


@dataclass(frozen=True, kw_only=True)
class OldRecipe:
    framework: str
    system: str
    request: str
    cuda: str
    cudnn: str
    python: str
    unasked: bool = False
    xcode: str = ""
    conda: list[str] = field(default_factory=list)
    wheels: list[str] = field(default_factory=list)
    wheel: str = ""  # the name of a file, for a PyTorch that PyPI lacks
    companions: list[str] = field(default_factory=list)  # from PyPI, installed with that file
    pins: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class File:
    url: str = ""
    sha256: str = ""
    page: str = ""


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(resource("catalog", "legacy.toml").read_text("utf-8"))


def recipes() -> list[OldRecipe]:
    return [OldRecipe(**row) for row in _table()["recipes"]]


def web_driver(os_build: str | None) -> str | None:
    version: str | None = _table()["web_drivers"].get(os_build, [None])[0]
    return version


@cache
def files() -> dict[str, File]:
    drivers = {
        f"web-driver-{version}": File(
            f"https://images.nvidia.com/mac/pkg/{version[:3]}/WebDriver-{version}.pkg", sha256
        )
        for version, sha256 in _table()["web_drivers"].values()
    }
    return drivers | {name: File(**row) for name, row in _table()["files"].items()}


def toolkit_folder(system: str, cuda: str) -> str:
    return f"/Developer/NVIDIA/CUDA-{cuda}" if system == "macos" else f"/usr/local/cuda-{cuda}"


def library_folder(system: str, cuda: str) -> str:
    return toolkit_folder(system, cuda) + ("/lib" if system == "macos" else "/lib64")
