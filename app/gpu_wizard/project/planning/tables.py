"""The facts about packages, applied to a project and its target."""

from collections.abc import Iterator, Mapping
from functools import cache

from packaging.requirements import Requirement
from packaging.version import Version

from gpu_wizard.catalog.known_packages import packages_for, table
from gpu_wizard.project.facts import Import, Line, Project
from gpu_wizard.project.planning.target import Target

_requirement = cache(Requirement)


def is_plain_source(name: str, version: Version | None, target: Target) -> bool:
    """With no version, only those count that are always plain."""
    listed = filter(target.applies, map(_requirement, table("packages")["plain_sources"]))
    spans = (requirement.specifier for requirement in listed if requirement.name == name)
    return any(span.contains(version, True) if version else not span for span in spans)


def watched() -> set[str]:
    limited = {name for limit in table("limits")["code"] for name in limit["uses"]}
    return limited | set(table("imports")["indirect"])


def always_imported(project: Project) -> list[str]:
    """The packages that provide the modules which its main files cannot do without."""
    modules = (imported.module for imported in project.imports if imported.use == "always")
    return [name for module in modules for name in packages_for(module)[:1]]


def indirect_imports(project: Project) -> Iterator[Import]:
    """What other packages will import on the project's behalf."""
    loaded = [f"{name}." for imported in project.imports for name in imported.submodules]
    for name, module in table("imports")["indirect"].items():
        if name in project.uses:
            is_certain = any(submodule.startswith(f"{name}.") for submodule in loaded)
            yield Import(module, project.uses[name].file, "always" if is_certain else "sometimes")


def code_limits(uses: Mapping[str, Line]) -> Iterator[tuple[Requirement, Line]]:
    for limit in table("limits")["code"]:
        if line := next((uses[name] for name in limit["uses"] if name in uses), None):
            yield _requirement(limit["needs"]), line
