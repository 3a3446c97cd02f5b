"""What the student asks for."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import msgspec

from gpu_wizard.model.project import ProjectSetup

NAME_PATTERN = r"^\w[\w.+-]{0,63}\Z"  # a folder's name too, so it can never be a path
EnvironmentName = Annotated[str, msgspec.Meta(pattern=NAME_PATTERN)]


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
class Asked:
    """The part of a spec that belongs to one environment, which remembers it."""

    requests: tuple[Request, ...] = ()
    python: str | None = None
    packages: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()
    jupyter: bool = False
    project: ProjectSetup | None = None
    gpu: str | None = None
    companions: tuple[str, ...] = ()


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
    pins: tuple[str, ...] = ()  # limits on packages that may or may not get installed
    upgrade: bool = False  # let go of the versions that were asked for earlier
    conda: bool = False  # list the environments in the user's conda
    companions: tuple[str, ...] = ()  # those that were named, so that a build must bring them
    gpu: str | None = None  # the card to choose for, if that may be in another computer
    project: ProjectSetup | None = None  # for the first request's environment
    # For environments that exist: the above, together with what each was asked for before.
    existing: dict[str, Asked] = field(default_factory=dict, hash=False)

    @property
    def names(self) -> list[str]:
        """Of its environments."""
        return list(dict.fromkeys(request.name for request in self.requests))

    def asked_of(self, name: str) -> Asked:
        if name in self.existing:
            return self.existing[name]
        requests = tuple(request for request in self.requests if request.name == name)
        project = self.project if self.project and name == self.requests[0].name else None
        return Asked(
            requests=requests,
            python=project.python if project else self.python,
            packages=self.packages,
            pins=self.pins,
            jupyter=self.jupyter,
            project=project,
            gpu=self.gpu,
            companions=self.companions,
        )

    def asking(self, request: Request) -> "Spec":
        """The same, with another version in one environment."""
        place = request.name, request.framework
        swapped = (request if (old.name, old.framework) == place else old for old in self.requests)
        return replace(self, requests=tuple(swapped))

    def named(self, name: str, instead_of: str | None = None) -> "Spec":
        """With all its frameworks in that environment, or only those of another one."""
        requests = (
            replace(request, environment=name) if instead_of in (None, request.name) else request
            for request in self.requests
        )
        return replace(self, requests=tuple(requests))
