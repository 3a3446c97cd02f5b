"""Describes an environment as a course profile, which names no build and so suits any card."""

import json
from collections.abc import Iterator

from packaging.requirements import Requirement

from gpu_wizard.base import BadInput, _
from gpu_wizard.base.requirements import any_version, package_name
from gpu_wizard.environments import part_records
from gpu_wizard.environments.changing import needs
from gpu_wizard.environments.changing.carry import Before
from gpu_wizard.environments.contents import Contents, Package
from gpu_wizard.jobs import remembered, upkeep
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import Environment
from gpu_wizard.project.course import FORMAT
from gpu_wizard.project.requirements import extras_among


def profile(made: Environment, workspace: Workspace) -> tuple[str, list[str]]:
    """Its text, and the student's packages that no index is known to have."""
    made = upkeep.with_members(made, workspace.catalog)
    if not made.members:
        raise BadInput(_("This environment is not fully installed."))
    asked, before = remembered.earlier(made, workspace), Before(made)
    contents, present = before.contents, needs.versions_in(before.contents)
    local = [one for one in before.theirs if one.kind == "conda" or needs.origin(contents, one)]
    listed = list(asked.packages)
    if project := asked.project:  # a profile can hold what PyPI has, and builds it if it is plain
        plain = [it for it in project.parts if (it.origin, it.compiles) == ("pypi", "nothing")]
        listed += [*project.wheels, *(part.name for part in plain)]
        built = part_records.packages(made) - {part.name for part in plain}
        local += [package for package in contents.wheels if package.name in built]
    lines = {package_name(line): _at_version(line, present) for line in listed}
    from_pypi = [package for package in before.theirs if package not in local]
    for package in _portable(from_pypi, contents, made):
        lines.setdefault(package.name, _at_version(package.name, present))
    values: dict[str, object] = {"format": FORMAT, "name": made.name}
    if [made.name] != [member.framework for member in made.members]:
        values["environment"] = made.name
    values["frameworks"] = [f"{one.framework}=={one.build.version}" for one in made.members]
    values["python"] = made.recipe.python
    values["jupyter"] = asked.jupyter
    values["packages"] = extras_among(map(Requirement, lines.values()), workspace.catalog)
    left_out = [f"{package.name} {package.version}" for package in local]
    text = [f"# {_('To use this file, run: gpu-wizard install --profile THIS-FILE')}"]
    text += [f"{key} = {_toml(value)}" for key, value in values.items() if value]
    text += [
        f"# {_('This package is not from PyPI, so you will need to install it yourself:')} {name!a}"
        for name in left_out
    ]
    return "\n".join(text) + "\n", left_out


def _at_version(line: str, present: dict[str, str]) -> str:
    requirement = Requirement(any_version(line))
    if version := present.get(package_name(line)):
        requirement.specifier &= f"=={version.partition('+')[0]}"
        return str(requirement)
    return line


def _portable(wheels: list[Package], contents: Contents, made: Environment) -> Iterator[Package]:
    """Without those that are only needed on this system, such as pywin32."""
    by_name, python = {wheel.name: wheel for wheel in wheels}, made.recipe.python
    wants = {wheel: list(needs.requirements(contents, wheel, python)) for wheel in contents.wheels}
    conditional = {need.name for every in wants.values() for need in every if need.marker}
    certain = {need.name for every in wants.values() for need in every if not need.marker}
    return (by_name[name] for name in sorted(by_name) if name in certain or name not in conditional)


def _toml(value: object) -> str:
    """JSON's texts, numbers and lists are TOML too."""
    is_long = isinstance(value, tuple)
    return json.dumps(value, ensure_ascii=False, indent=4 if is_long else None)
