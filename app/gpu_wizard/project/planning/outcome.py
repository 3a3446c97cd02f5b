"""Reads a finished filling: what to install, and what to tell the student."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from packaging.version import Version

from gpu_wizard.base import _
from gpu_wizard.catalog import known_packages
from gpu_wizard.model.project import Part, ProjectSetup
from gpu_wizard.project.facts import LeftOut, Line
from gpu_wizard.project.planning import reasons
from gpu_wizard.project.planning.demands import Demand, Kind
from gpu_wizard.project.planning.filling import Filling
from gpu_wizard.project.planning.framework import Fit
from gpu_wizard.project.planning.plan import Change
from gpu_wizard.project.planning.target import system_of

_COMPILER = "gxx<14"  # later ones reject much old C
_CPP_LIBRARY = "libstdcxx"  # the system's may be too old for what conda's compilers make


@dataclass(frozen=True)
class Outcome:
    filling: Filling
    fit: Fit
    framework: str
    label: str

    @cached_property
    def versions(self) -> dict[str, Version]:
        chosen = self.filling.solver.chosen
        return {name: chosen[name].release.version for name in sorted(chosen)}

    @cached_property
    def parts(self) -> list[Part]:
        """What a package requires is built before it, and the project's own folders last."""
        solved = (offer.part for offer in reversed(self.filling.solver.chosen.values()))
        linked = (source.part for source in self.filling.sources)
        unique = {part.name: part for part in (*solved, *linked) if part}
        return sorted(unique.values(), key=lambda part: (part.kind == "folder", part.editable))

    @property
    def packages(self) -> dict[str, str]:
        linked = {it.name: it.version for it in self.parts if it.kind != "folder" and it.version}
        return linked | {name: str(version) for name, version in self.versions.items()}

    @property
    def download_bytes(self) -> int:
        chosen = self.filling.solver.chosen
        own = (
            chosen[name].release
            for name in chosen
            if name != self.framework and not self._comes_with_build(name)
        )
        return sum(file.size or 0 for one in own if (file := one.wheel_for(self.fit.python)))

    def setup(self, path: str) -> ProjectSetup:
        filling, solver = self.filling, self.filling.solver
        plain = {name: it for name, it in self.versions.items() if not solver.chosen[name].part}
        compiles = {part.compiles for part in self.parts}
        toolkit = filling.supply.extensions.toolkit if "gpu" in compiles else None
        from_conda: tuple[str, ...] = ()
        if system_of(filling.supply.target.machine) == "linux" and compiles - {"nothing"}:
            from_conda = (_CPP_LIBRARY,) if toolkit else (_CPP_LIBRARY, _COMPILER)
        limits = (one for name in plain for one in solver.demands[name] if self._becomes_a_pin(one))
        needed, others = self._imports()
        return ProjectSetup(
            path=path,
            folder=str(filling.project.folder),
            python=self.fit.python,
            wheels=tuple(self._wheel(name) for name in plain if not self._comes_with_build(name)),
            versions=tuple(f"{name}=={version}" for name, version in plain.items()),
            pins=tuple(dict.fromkeys(map(str, limits))),
            conda=from_conda,
            parts=tuple(self.parts),
            imports=tuple(needed),
            side_imports=tuple(others),
            skipped=tuple(sorted(filling.skip)),
            toolkit=toolkit.name if toolkit else "",
        )

    def _comes_with_build(self, name: str) -> bool:
        """The framework's recipe brings it."""
        catalog = self.filling.supply.extensions.catalog
        return catalog.is_part(name, of=catalog.frameworks[self.framework])

    def _wheel(self, name: str) -> str:
        solver = self.filling.solver
        release = solver.chosen[name].release
        is_pinned = any(demand.pin and demand.kind == Kind.LINE for demand in solver.demands[name])
        is_unusual = release.version.is_prerelease or release.is_yanked  # uv takes it only by name
        return f"{name}=={release.version}" if is_pinned or is_unusual else name

    def _becomes_a_pin(self, demand: Demand) -> bool:
        """A limit that no metadata states, and that packages added later must respect too."""
        is_ours = demand.kind in (Kind.KNOWN, Kind.CODE, Kind.LINE) and not demand.pin
        return is_ours and bool(demand.specifier) and demand.allows(self.versions[demand.name])

    def _imports(self) -> tuple[list[tuple[str, str]], list[str]]:
        needed, others = [], []
        for imported in self.filling.project.imports:
            package = self.filling.provider(imported.module)
            if imported.use == "always" and package and package not in self.filling.skip:
                needed += [(name, package) for name in (imported.module, *imported.submodules)]
            elif imported.use == "always":
                others.append(imported.module)
        return needed, others

    def changes(self) -> Iterator[Change]:
        filling, project, python = self.filling, self.filling.project, self.fit.python
        if project.named_python not in (None, python) or not project.allows_python(python):
            asked = f"=={project.named_python}" if project.named_python else str(project.python)
            message = _("{name} can be installed here with Python {span}.")
            reason = message.format(name=self.label, span=self.fit.build.python)
            yield Change("python", asked, python, reason)
        for source in filling.sources:
            name = source.stand_in_name
            if not source.part and name and (version := self._version_of(name)):
                yield Change(name, source.line.text, version.public, source.why)
        said = set()
        for line in filling.lines:
            version = self._version_of(line.name)
            if line.kind != Kind.LINE or not version or line.name in said:
                continue
            if not line.allows(version):
                said.add(line.name)
                yield Change(line.name, str(line.specifier), version.public, self._why(line))
            elif (listed := filling.wishes.renamed.get(line.name)) and listed not in self.versions:
                said.add(line.name)
                reason = _("This is the package to install for “{name}”.").format(name=listed)
                yield Change(line.name, listed, version.public, reason)

    def _version_of(self, name: str) -> Version | None:
        own = self.filling.supply.extensions.name_here(self.framework)
        is_framework = name in (self.framework, own)
        return Version(self.fit.build.version) if is_framework else self.versions.get(name)

    def _why(self, line: Demand) -> str:
        if line.name in (self.framework, self.filling.supply.extensions.name_here(self.framework)):
            return self.fit.reason
        return reasons.why_moved(line, self.filling.solver, self.label)

    def added(self) -> Iterator[Change]:
        for name, imported in self.filling.added.items():
            if version := self.packages.get(name):
                reason = _("{file} needs {module}.")
                reason = reason.format(file=imported.file, module=imported.module)
                yield Change(name, "", version, reason)

    def left_out(self) -> Iterator[LeftOut]:
        filling, solver = self.filling, self.filling.solver
        yield from filling.project.left_out
        yield from filling.wishes.left_out
        failed = {source.line: source for source in filling.sources if not source.part}
        for source in failed.values():
            name = source.stand_in_name
            if not (name and self._version_of(name)):
                why = reasons.why_missing(name, solver) if name in solver.missing else source.why
                yield LeftOut(source.line, why)
        for line in filling.lines:
            if not (line.line and line.installs) or line.line in failed:
                continue
            if line.name in solver.missing:
                yield LeftOut(line.line, reasons.why_missing(line.name, solver))
            elif not (self._version_of(line.name) or line.name in solver.provided):
                reason = _("It belongs to another build. {name} brings all that it needs.")
                yield LeftOut(line.line, reason.format(name=self.label))
        for imported in filling.project.imports:
            is_unknown = not (
                known_packages.packages_for(imported.module) or filling.provider(imported.module)
            )
            if is_unknown and imported.use == "always":
                reason = _(
                    "The wizard does not know which package provides it, and will not guess. "
                    "One of the listed packages may."
                )
                yield LeftOut(Line(imported.file, f"import {imported.module}"), reason)

    def warnings(self) -> Iterator[str]:
        solver = self.filling.solver
        for name, demands in solver.ignored.items():
            yield from (reasons.known_break(demand, self.versions[name]) for demand in demands)
        for name, offer in solver.chosen.items():
            for demand in offer.overridden:
                message = _(
                    "{name} asks for {requirement}, which does not fit here. "
                    "It is installed anyway, and may fail."
                )
                yield message.format(name=name, requirement=demand)
        for limit in self.filling.lines:
            version = self.versions.get(limit.name) if limit.name != self.framework else None
            if limit.kind == Kind.CODE and version and not limit.allows(version):
                message = _("{reason} That does not fit here, so this code may fail.")
                yield message.format(reason=reasons.uses(limit))
        if self.filling.supply.extensions.is_on_another_gpu:
            for part in self.parts:
                if part.compiles != "nothing" and known_packages.extension(part.name):
                    message = _(
                        "The GPU code in {name} is written for NVIDIA cards. "
                        "Here it may fail to build, or work only on the CPU."
                    )
                    yield message.format(name=part.name)
        on_pypi = [one.release for one in solver.chosen.values() if one.release.origin == "pypi"]
        if on_pypi and not any(release.date for release in on_pypi):
            yield _(
                "This package source gives no release dates, "
                "so packages may be newer than the project expects."
            )
        machine = self.filling.supply.target.machine
        compiles = any(part.compiles != "nothing" for part in self.parts)
        if compiles and machine.os == "windows" and machine.cpp_tools is None:
            yield _("Compiling needs Microsoft’s free C++ Build Tools.")
