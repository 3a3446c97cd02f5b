"""A release on PyPI, as a framework's reader sees it. Nothing is fetched until it is asked for."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.parser import HeaderParser
from typing import Any, Protocol

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from gpu_wizard.base import _, numbers
from gpu_wizard.base.wheel_tags import allows_python, fits_python, fits_system
from gpu_wizard.catalog import known_packages
from gpu_wizard.download.listings import File
from gpu_wizard.download.remote_wheel import Budget, RemoteWheel, Unreadable
from gpu_wizard.model.build import CPU, Build

PLATFORMS = ("linux-64", "linux-aarch64", "win-64", "osx-arm64", "osx-64")

_OLDEST_PYTHON = 8  # 3.8
_GLIBCS = tuple(f"2.{number}" for number in range(17, 60))
_MACOSES = ("10.13", "10.14", "10.15", *(f"{number}.0" for number in range(11, 40)))

Published = Mapping[Version, list[File]]  # a project's wheels, newest release first


class Source(Protocol):
    def published(self, project: str) -> Published: ...
    def open(self, file: File, budget: Budget) -> RemoteWheel: ...
    def metadata(self, file: File, budget: Budget) -> str: ...


def by_version(files: Iterable[File]) -> Published:
    """Only final releases, and only the wheels that have not been withdrawn."""
    found: dict[Version, list[File]] = {}
    for file in files:
        with suppress(ValueError):
            version = parse_wheel_filename(file.filename)[1]
            if not (file.yanked or version.is_prerelease or version.local):
                found.setdefault(version, []).append(file)
    return dict(sorted(found.items(), reverse=True))


def by_platform(files: Iterable[File]) -> dict[str, dict[str, File]]:
    """For each platform, the wheel for each Python."""
    found: dict[str, dict[str, File]] = {}
    newest_known = numbers(list(known_packages.pythons())[-1])[1]
    for file in files:
        interpreters, abis, systems = file.filename.rsplit("-", 3)[1:]
        named = numbers(interpreters.partition("3")[2])[:1]
        last = min(max((newest_known, *named)), 99)
        for python in (f"3.{number}" for number in range(_OLDEST_PYTHON, last + 1)):
            if fits_python(interpreters, abis, python):
                for platform in PLATFORMS:
                    is_for_it = fits_system(systems, platform, "99")
                    if is_for_it and allows_python(file.requires_python, python):
                        found.setdefault(platform, {}).setdefault(python, file)
    return {platform: found[platform] for platform in PLATFORMS if platform in found}


@dataclass(frozen=True)
class Release:
    version: str
    known: tuple[Build, ...]  # the framework's builds in the catalog, newest first
    source: Source
    budget: Budget
    left_out: list[str] = field(default_factory=list)  # a sentence on each build that is not read

    def wheels(self, project: str, version: str = "") -> dict[str, "Wheels"]:
        """By platform. The version is this release's, unless another is given."""
        version = version or self.version
        files = self.source.published(project).get(Version(version), ())
        return {
            platform: Wheels(self, project, version, platform, by_python)
            for platform, by_python in by_platform(files).items()
        }

    def versions(self, requirement: Requirement) -> list[str]:
        """Those that meet it, newest first."""
        published = self.source.published(canonicalize_name(requirement.name))
        return [str(version) for version in published if version in requirement.specifier]

    def lacking(self, project: str) -> Unreadable:
        return Unreadable(_("No release of {name} goes with it yet.").format(name=project))


@dataclass(frozen=True)
class Wheels:
    """Those of one release of a project, for one platform."""

    release: Release
    project: str
    version: str
    platform: str
    by_python: dict[str, File]

    @property
    def is_linux(self) -> bool:
        return self.platform.startswith("linux")

    @property
    def is_mac(self) -> bool:
        return self.platform.startswith("osx")

    @property
    def pythons(self) -> list[str]:
        return sorted(self.by_python, key=numbers)

    @property
    def oldest_system(self) -> str:
        """The glibc or the macOS that all of them run on."""
        tags = [file.filename.rpartition("-")[2] for file in self.by_python.values()]
        known = _MACOSES if self.is_mac else _GLIBCS
        fitting = (it for it in known if all(fits_system(tag, self.platform, it) for tag in tags))
        return next(fitting, known[-1])

    def open(self) -> RemoteWheel:
        return self.release.source.open(self._file, self.release.budget)

    def requirements(self) -> Iterator[Requirement]:
        """All that it may ask for, whatever the extra or the system."""
        metadata = self.release.source.metadata(self._file, self.release.budget)
        for line in HeaderParser().parsestr(metadata).get_all("Requires-Dist", ()):
            with suppress(InvalidRequirement):
                yield Requirement(line)

    def build(self, variant: str, *beside: "Wheels", needs: str = "0", **facts: Any) -> Build:
        """For the Pythons and the systems that these wheels share with those `beside` them.

        `needs` is a glibc or a macOS that its other libraries need.
        """
        every = (self, *beside)
        pythons = [it for it in self.pythons if all(it in one.by_python for one in every)]
        if not pythons:
            raise self.release.lacking(", ".join(wheels.project for wheels in beside))
        while numbers(pythons[-1])[1] - numbers(pythons[0])[1] >= len(pythons):  # it has a gap
            del pythons[0]
        if self.is_linux or self.is_mac:
            oldest = max(needs, *(wheels.oldest_system for wheels in every), key=numbers)
            facts["macos" if self.is_mac else "glibc"] = oldest
        facts.setdefault("device", CPU)
        return Build(
            version=self.release.version,
            variant=variant,
            on=(self.platform,),
            python=f"{pythons[0]}-{pythons[-1]}",
            learned=True,
            **facts,
        )

    @property
    def _file(self) -> File:
        return self.by_python[self.pythons[-1]]
