"""What a change or an undo has done to an environment, as data and in words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from gpu_wizard.base import _, files
from gpu_wizard.base.requirements import package_name
from gpu_wizard.environments.changing import needs
from gpu_wizard.environments.contents import Contents, Package
from gpu_wizard.model.environment import RECEIPT, Receipt
from gpu_wizard.model.network import public

_NAMESAKE = " (wheel)"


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
    """Those that the user asked for come first."""
    # conda's tzdata, say, is not the Python package of that name, and both may be there.
    not_python = {
        package.name
        for package, record in contents.conda_records.items()
        if "python" not in needs.conda_names(record.get("depends", ()))
    }
    found = {package.name: package.version for package in contents.conda}
    for wheel in contents.wheels:
        found[wheel.name + _NAMESAKE if wheel.name in not_python else wheel.name] = wheel.version
    asked = _asked_for(contents)
    order = sorted(found, key=lambda key: (package_of(key) not in asked, key))
    return {key: found[key] for key in order}


def package_of(key: str) -> str:
    """For a key of `versions`."""
    return key.removesuffix(_NAMESAKE)


def _asked_for(contents: Contents) -> set[str]:
    receipt = files.load(contents.root / RECEIPT, Receipt)
    if not (receipt and receipt.asked):
        return set()
    frameworks = (request.framework for request in receipt.asked.requests)
    return {*frameworks, *map(package_name, receipt.asked.packages)}


def compared(
    name: str, then: Mapping[str, str], now: Mapping[str, str], *, is_preview: bool = False
) -> Outcome:
    """The notices keep the packages' order, since a long one is cut short."""
    changed, added, removed = (
        _("Changed in “{name}”: {packages}."),
        _("Added to “{name}”: {packages}."),
        _("Removed from “{name}”: {packages}."),
    )
    if is_preview:
        changed, added, removed = (
            _("Will change in “{name}”: {packages}."),
            _("Will be added to “{name}”: {packages}."),
            _("Will be removed from “{name}”: {packages}."),
        )
    found = [
        Difference(name, package_of(key), then.get(key), now.get(key))
        for key in {**now, **then}
        if then.get(key) != now.get(key)
    ]
    groups: dict[str, list[str]] = {}
    for one in found:
        if one.before and one.after:
            groups.setdefault(changed, []).append(str(one))
        else:
            groups.setdefault(added if one.after else removed, []).append(str(one))
    notices = [text.format(name=name, packages=_(", ").join(groups[text])) for text in groups]
    return Outcome(sorted(found, key=lambda one: one.package), notices)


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
