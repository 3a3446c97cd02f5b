"""What a change or an undo has done to an environment, as data and in words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from gpu_wizard.base import _
from gpu_wizard.environments.changing import needs
from gpu_wizard.environments.contents import Contents, Package
from gpu_wizard.model.network import public


@dataclass(frozen=True)
class Difference:
    environment: str
    package: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        return f"{self.package} " + " → ".join(filter(None, (self.before, self.after)))


@dataclass
class Outcome:
    differences: list[Difference] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def versions(contents: Contents) -> dict[str, str]:
    return {package.name: package.version for package in contents.packages}


def compared(name: str, then: Mapping[str, str], now: Mapping[str, str]) -> Outcome:
    every = (
        Difference(name, package, then.get(package), now.get(package))
        for package in sorted({*then, *now})
    )
    found = [difference for difference in every if difference.before != difference.after]
    groups = {
        _("Changed in “{name}”: {packages}."): [one for one in found if one.before and one.after],
        _("Added to “{name}”: {packages}."): [one for one in found if not one.before],
        _("Removed from “{name}”: {packages}."): [one for one in found if not one.after],
    }
    notices = [
        message.format(name=name, packages=", ".join(map(str, group)))
        for message, group in groups.items()
        if group
    ]
    return Outcome(found, notices)


def left_behind(package: Package, contents: Contents) -> str:
    message = _(
        "Your package {package} could not be kept, because no compatible version was found."
    )
    if origin := needs.origin(contents, package):
        message = _("Your package {package} could not be kept. Please reinstall it from {origin}.")
    return message.format(package=f"{package.name} {package.version}", origin=public(origin or ""))


def unmet(contents: Contents, names: Iterable[str], python: str) -> Iterator[str]:
    """A sentence for each requirement of these packages that the environment does not meet."""
    present, wanted = needs.versions_in(contents), set(names)
    message = _(
        "Your package {package} is still installed, but may not work because it needs {needed}."
    )
    for package in contents.wheels:
        if package.name in wanted:
            for needed in needs.requirements(contents, package, python):
                if not needs.is_met(needed, present):
                    title = f"{package.name} {package.version}"
                    yield message.format(package=title, needed=f"{needed.name}{needed.specifier}")
