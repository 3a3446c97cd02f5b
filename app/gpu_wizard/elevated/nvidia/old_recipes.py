"""Reads legacy.toml. The elevated process takes its hashes from here, never from its caller."""

from dataclasses import dataclass, field
from functools import cache, partial

from gpu_wizard.base import bundled_toml

SOURCE = "legacy"  # of the builds that stand for these recipes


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

    @property
    def platform(self) -> str:
        return "osx-64" if self.system == "macos" else "linux-64"


@dataclass(frozen=True)
class File:
    url: str = ""
    sha256: str = ""
    page: str = ""


_table = partial(bundled_toml, "catalog", "legacy.toml")


def recipes() -> list[OldRecipe]:
    return [OldRecipe(**row) for row in _table()["recipes"]]


def web_driver(os_build: str | None) -> str | None:
    version: str | None = _table()["web_drivers"].get(os_build, [None])[0]
    return version


@cache
def files() -> dict[str, File]:
    url = "https://images.nvidia.com/mac/pkg/{0:.3}/WebDriver-{0}.pkg"
    known = _table()["web_drivers"].values()
    drivers = {
        f"web-driver-{version}": File(url.format(version), sha256) for version, sha256 in known
    }
    return drivers | {name: File(**row) for name, row in _table()["files"].items()}
