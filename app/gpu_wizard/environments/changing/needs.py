"""What an installed package asks of Python and of the other packages.

Unlike model/python.py, it needs no Python that starts, so it also works in a snapshot.
"""

import email
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from email.message import Message

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpu_wizard.base import numbers
from gpu_wizard.base.requirements import parsed
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.environments.contents import Contents, Package
from gpu_wizard.model.lock import Artifact


def requirements(contents: Contents, wheel: Package, python: str) -> Iterator[Requirement]:
    """Those that hold on this system with that Python."""
    facts = {"python_version": python, "python_full_version": f"{python}.99", "extra": ""}
    for line in _fields(contents, wheel, "METADATA").get_all("Requires-Dist", ()):
        with suppress(ValueError):
            requirement = parsed(line)
            if not requirement.marker or requirement.marker.evaluate(facts):
                yield requirement


def is_met(requirement: Requirement, versions: Mapping[str, str]) -> bool:
    with suppress(ValueError, KeyError):
        return requirement.specifier.contains(versions[requirement.name], prereleases=True)
    return False


def versions_in(contents: Contents) -> dict[str, str]:
    return {package.name: package.version for package in contents.distributions}


def names_needed(contents: Contents, package: Package, python: str) -> list[str]:
    if package.kind == "wheel":
        return [requirement.name for requirement in requirements(contents, package, python)]
    return conda_names(contents.conda_records.get(package, {}).get("depends", ()))


def conda_names(specs: Iterable[str]) -> list[str]:
    return [re.split(r"[\s=<>!\[]", spec)[0] for spec in specs]


def python_packages(from_conda: Iterable[Artifact]) -> dict[str, str]:
    """The versions of those conda packages that pip sees too, where it can read them."""
    return {
        file.package: file.version
        for file in from_conda
        if "python" in conda_names(file.record.get("depends", ()))
        and re.fullmatch(r"\d+(\.\d+)*", file.version)
    }


def is_portable(contents: Contents, package: Package, old: str, new: str) -> bool:
    """Whether its files, as they are, work with the new Python."""
    if old == new:
        return True
    if package.kind == "conda":
        return "python" not in names_needed(contents, package, new)
    tags = _fields(contents, package, "WHEEL").get_all("Tag", ())
    return supports(contents, package, new) and any(_tag_fits(tag, new) for tag in tags)


def supports(contents: Contents, wheel: Package, python: str) -> bool:
    """Whether this release allows that Python, although it may need another build for it."""
    with suppress(ValueError):
        supported = _fields(contents, wheel, "METADATA").get("Requires-Python", "")
        return SpecifierSet(supported).contains(f"{python}.99")
    return True


def origin(contents: Contents, package: Package) -> str | None:
    """The folder or address of one that did not come from an index."""
    text = read_or_empty(contents.root / package.record / "direct_url.json")
    found = re.search(r'"url": ?"([^"]*)"', text)
    return found[1] if found and "/cache/files/" not in found[1] else None  # a script's wheels


def _tag_fits(tag: str, python: str) -> bool:
    if stable := re.match(r"cp3(\d+)-abi3-", tag):
        return int(stable[1]) <= numbers(python)[1]
    return bool(re.match(r"[\w.]*py3[\w.]*-none-", tag))


def _fields(contents: Contents, wheel: Package, name: str) -> Message:
    head = read_or_empty(contents.root / wheel.record / name).partition("\n\n")[0]
    return email.message_from_string(head)
