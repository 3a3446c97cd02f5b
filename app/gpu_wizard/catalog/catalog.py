"""The frameworks and vendors, with their facts from resources/catalog/ or from a newer file."""

import copy
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from gpu_wizard.base import BadInput, _, at_least, bundled_toml, minor, numbers, starts_with
from gpu_wizard.base.text import parse_toml, read_user_file
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.catalog.vendor import Grade, Vendor
from gpu_wizard.model.build import CPU, Build, Count
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.learned import Learned, merged
from gpu_wizard.model.spec import Request

FORMAT = 1

Facts = TypeVar("Facts")


@dataclass(frozen=True)
class Table(Generic[Facts]):
    file: str
    name: str
    read: Callable[[Any], Facts]  # from TOML's values; raises ValueError for a wrong form

    @classmethod
    def of(cls, file: str, name: str, kind: type[Facts]) -> "Table[Facts]":
        return cls(file, name, lambda values: msgspec.convert(values, kind))


class _Processor(Vendor):
    name = CPU

    def grade(self, build: Build, request: Request) -> Grade:
        return Grade.CPU


def _covers(build: Build, version: str) -> bool:
    """A series' last patch stands for the earlier ones."""
    is_earlier = minor(build.version) == minor(version) and at_least(build.version, version)
    return is_earlier or starts_with(build.version, version)


class Catalog:
    """A table in `file` replaces the built-in one of its name."""

    def __init__(
        self, frameworks: Iterable[Framework], vendors: Iterable[Vendor], file: Path | None = None
    ) -> None:
        self.vendors, self.file = tuple(vendors), file and file.absolute()
        every = (*frameworks, *(own for vendor in self.vendors for own in vendor.frameworks))
        self.frameworks = {framework.name: framework for framework in every}
        self._by_device = {device: vendor for vendor in self.vendors for device in vendor.devices}
        self._by_device[CPU] = _Processor()
        self._newer: dict[str, Any] = {}
        self._tables: dict[str, Any] = {}
        self._only: Mapping[str, tuple[Build, ...]] | None = None
        self._learned: Learned = {}
        self._with_learned: dict[str, tuple[Build, ...]] = {}
        if file:
            self._adopt(file)

    @property
    def usual(self) -> Framework:
        """What a student gets who has not said."""
        return next(iter(self.frameworks.values()))

    def vendor(self, device: str) -> Vendor:
        return self._by_device[device]

    def installer_of(self, framework: str, build: Build) -> Framework:
        return self.vendor(build.device).adapt(self.frameworks[framework], build)

    def is_companion(self, package: str) -> bool:
        return any(package in one.companions for one in self.frameworks.values())

    def is_framework(self, name: str) -> bool:
        """Whether a module or a package is one of the frameworks, or a companion of one."""
        from gpu_wizard.catalog.known_packages import true_name

        return true_name(name) in self.frameworks or self.is_companion(name)

    def is_part(self, package: str, of: Framework | None = None) -> bool:
        """Whether it belongs to a framework's build, and so is ours to choose."""
        frameworks = (
            [of] if of else [it for it in self.frameworks.values() if not it.is_also_a_package]
        )
        owners: list[Framework | Vendor] = [*frameworks, *self.vendors]
        return any(re.fullmatch(owner.parts, package) for owner in owners)

    def table(self, table: Table[Facts]) -> Facts:
        if table.name not in self._tables:
            source = (
                self._newer
                if table.name in self._newer
                else bundled_toml("catalog", f"{table.file}.toml")
            )
            self._tables[table.name] = table.read(source[table.name])
        facts: Facts = self._tables[table.name]
        return facts

    def builds(self, framework: str) -> tuple[Build, ...]:
        if self._only is not None:
            return self._only.get(framework, ())
        if framework not in self._learned:
            return self.listed(framework)
        if framework not in self._with_learned:
            new = [build for build in self._learned[framework] if self._is_news(framework, build)]
            both = (*self.listed(framework), *new)
            newest_first = sorted(both, key=lambda build: numbers(build.version), reverse=True)
            self._with_learned[framework] = tuple(newest_first)
        return self._with_learned[framework]

    def listed(self, framework: str) -> tuple[Build, ...]:
        """Without those that were learned."""
        return self.table(Table(framework, framework, self._read_builds))

    def has_listed(self, framework: str, version: str) -> bool:
        return any(_covers(build, version) for build in self.listed(framework))

    def lacks(self, request: Request) -> bool:
        """Whether it names a release to look up. Old ones need pins that no wheel tells of."""
        name, version = request.framework, request.version
        if not (version and self.frameworks[name].reader):
            return False
        is_recent = any(at_least(version, build.version) for build in self.listed(name))
        return is_recent and not any(_covers(build, version) for build in self.builds(name))

    def knowing(self, learned: Learned) -> "Catalog":
        """With these builds too, wherever it does not list their releases itself."""
        more = copy.copy(self)
        more._learned, more._with_learned = merged(self._learned, learned), {}
        return more

    def learned_for(self, choice: Choice) -> Learned:
        """All the builds of each learned release that was chosen."""
        chosen = {
            (one.framework, minor(one.build.version))
            for one in choice.selections
            if one.build and one.build.learned
        }
        return {
            name: builds
            for name, known in self._learned.items()
            if (builds := tuple(one for one in known if (name, minor(one.version)) in chosen))
        }

    def download_mb(self, framework: str, device: str, variant: str = "") -> int | None:
        sizes = self._newer.get("download_mb")
        sizes = sizes or bundled_toml("catalog", f"{framework}.toml").get("download_mb", {})
        own: dict[str, int] = sizes.get(framework, {})
        return own.get(variant) or own.get(device, own.get("other"))

    def limited_to(self, builds: Mapping[str, tuple[Build, ...]]) -> "Catalog":
        """The same facts, with only these builds to choose from."""
        limited = copy.copy(self)
        limited._only = builds
        return limited

    def accepts(self, framework: str, build: Build) -> bool:
        """Whether the rules can work with a build from a catalog, a pack or a journal."""
        from packaging.requirements import InvalidRequirement, Requirement

        try:
            for requirement in (*build.companions, *build.extras, *build.pins):
                Requirement(requirement)
        except InvalidRequirement:
            return False
        return (
            framework in self.frameworks
            and build.device in self._by_device
            and self.vendor(build.device).is_complete(build)
            and self.installer_of(framework, build).is_complete(build)
        )

    def _is_news(self, framework: str, build: Build) -> bool:
        return (
            not self.has_listed(framework, build.version)
            and self.accepts(framework, build)
            and self.vendor(build.device).knows(build, self)
        )

    def _read_builds(self, table: Any) -> tuple[Build, ...]:
        rows = []
        for release in msgspec.convert(table, list[dict[str, Any]]):
            for build in msgspec.convert(release.get("builds"), list[dict[str, Any]]):
                row = release | build
                implied = next((device for device in self._by_device if device in row), CPU)
                rows.append({"device": implied} | row)
        return msgspec.convert(rows, tuple[Build, ...])

    def _adopt(self, path: Path) -> None:
        try:
            self._newer = parse_toml(read_user_file(path))
            if self._newer.pop("format", None) != FORMAT:
                raise ValueError(_("its first line should be “format = {}”").format(FORMAT))
            for name in self._newer:
                self._check(name)
        except (ValueError, RecursionError) as error:
            message = _("This version of GPU Wizard cannot read the catalog {path}: {error}")
            raise BadInput(message.format(path=path, error=error)) from None

    def _check(self, name: str) -> None:
        tables = {table.name: table for vendor in self.vendors for table in vendor.tables}
        if name not in (*self.frameworks, *tables, "download_mb"):
            raise ValueError(_("there is no table called “{}”").format(name))
        if not self._newer[name]:
            raise ValueError(_("“{}” is empty").format(name))
        try:
            if name in tables:
                self.table(tables[name])
            elif name == "download_mb":
                msgspec.convert(self._newer[name], dict[str, dict[str, Count]])
            elif not all(self.accepts(name, build) for build in self.builds(name)):
                raise ValueError(_("a build of “{}” is missing a required field").format(name))
            elif not self.builds(name):
                raise ValueError(_("“{}” is empty").format(name))
        except msgspec.ValidationError as error:
            raise ValueError(f"{name}: {error}") from None
