"""What the student asks for."""

from dataclasses import dataclass, replace
from typing import Annotated

import msgspec

EnvironmentName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.+-]{0,63}\Z")]  # a folder's, too


@dataclass(frozen=True)
class Request:
    framework: str
    version: str | None = None  # "2.1" stands for every 2.1.x
    variant: str | None = None
    environment: EnvironmentName | None = None

    @property
    def name(self) -> str:
        """The environment's, which is the framework's unless another was asked for."""
        return self.environment or self.framework

    def __str__(self) -> str:
        version = f"=={self.version}" if self.version else ""
        return self.framework + version + (f"+{self.variant}" if self.variant else "")


@dataclass(frozen=True)
class Spec:
    requests: tuple[Request, ...]
    python: str | None = None
    update_driver: bool = False  # take the offer of a newer driver
    jupyter: bool = False
    packages: tuple[str, ...] = ()  # extras from PyPI, for every Python framework
    registries_only: bool = False  # the network reaches only PyPI and conda-forge
    wsl: bool = False  # on Windows, use WSL for the frameworks that need it
    system_cuda: bool = False  # also install the toolkit for the whole system
    shell_variables: bool = False  # set its variables in every terminal

    def asking(self, request: Request) -> "Spec":
        """The same, with another version in one environment."""
        swapped = (request if old.name == request.name else old for old in self.requests)
        return replace(self, requests=tuple(swapped))
