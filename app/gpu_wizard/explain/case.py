"""What the rules reason from: the log, the machine and perhaps a Python. And what they return."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from gpu_wizard.base import bundled_toml
from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.explain import causes
from gpu_wizard.explain.log import Log
from gpu_wizard.explain.tracebacks import Frame, frames_before
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.python import Python
from gpu_wizard.model.results import Confidence

_LOADERS = ("/_ops", "/load_library")


@dataclass(frozen=True)
class Match:
    cause: causes.Cause
    confidence: Confidence
    where: re.Match[str]
    detail: str = ""  # a sentence on this very case
    needs: str = ""  # a requirement from our own tables, never from the log
    doubts: tuple[str, ...] = ()  # causes that look likely, but may only follow from this one
    is_last_resort: bool = False  # it counts only if nothing else does


@dataclass(frozen=True)
class Case:
    log: Log
    machine: Machine
    catalog: Catalog
    python: Python | None
    variables: Collection[str] | None = None  # those that the program had, if we ran it ourselves

    @property
    def system(self) -> str:
        """A Linux log may well come from WSL."""
        said = self.log.system
        return self.machine.os if not said or (said, self.machine.os) == ("linux", "wsl") else said

    @property
    def family(self) -> str:
        return "linux" if self.system == "wsl" else self.system

    def is_framework(self, name: str) -> bool:
        """A module or a package, with its companions."""
        return self.catalog.is_framework(name) or is_a("other_frameworks", name)

    def is_extension(self, module: str) -> bool:
        names = known_packages.packages_for(module) or [module.replace("_", "-")]
        return bool(known_packages.extension(names[0])) or is_a("other_extensions", module)

    def frames(self, where: re.Match[str]) -> list[Frame]:
        return frames_before(self.log, where.start())

    def running_package(self, where: re.Match[str]) -> str:
        """The installed package that was running, past a framework's loader of libraries."""
        frames = [one for one in self.frames(where) if not one.path.endswith(_LOADERS)]
        return frames[-1].package if frames else ""


def found(
    cause_id: str, confidence: Confidence, where: re.Match[str], detail: str = "", needs: str = ""
) -> Match:
    cause = causes.cause(cause_id)
    assert cause, cause_id
    return Match(cause, confidence, where, detail, needs)


def one_of(where: re.Match[str], *cause_ids: str) -> Iterator[Match]:
    """Possibilities, the commonest first."""
    return (found(cause_id, "possible", where) for cause_id in cause_ids)


def as_last_resort(where: re.Match[str], *cause_ids: str) -> Iterator[Match]:
    return (replace(match, is_last_resort=True) for match in one_of(where, *cause_ids))


def facts(name: str) -> dict[str, str]:
    """A table from resources/explain/facts.toml."""
    return dict(bundled_toml("explain", "facts.toml")[name])


def is_a(kind: str, name: str) -> bool:
    """Whether the name fits the pattern that resources/explain/facts.toml has for that kind."""
    return bool(re.fullmatch(bundled_toml("explain", "facts.toml")[kind], name))
