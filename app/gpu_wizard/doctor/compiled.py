"""Picks the installed packages whose compiled code must match a framework or NumPy."""

import re
from collections.abc import Collection, Iterable

from packaging.version import Version

from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.environments.repairing.needs import Need
from gpu_wizard.model.python import Python, listed_files
from gpu_wizard.model.results import Module

_LIBRARY = re.compile(r"([A-Za-z]\w*)(/.*|\.[^/]*)?\.(so|pyd)")
_BUILT_HERE = re.compile(r"^Tag: .*-linux_", re.MULTILINE)  # an index takes only manylinux


def modules_to_load(
    python: Python, catalog: Catalog, unmet: Iterable[Need], exempt: Collection[str]
) -> dict[str, Module]:
    """What the doctor imports, besides testing the frameworks. It skips the `exempt` packages.

    A package with an `unmet` need is loaded even if it is plain Python.
    """
    modules, doubtful = dict[str, Module](), {need.owner for need in unmet}
    for name in python.frameworks:
        for module in catalog.frameworks[name].loaded_late:
            modules[module] = Module(name, (name,))
    for name, version in sorted(python.versions.items()):
        if catalog.is_framework(name):  # the framework's own test loads it
            continue
        asked = {known_packages.true_name(one.name) for one in python.requirements(name)}
        after = tuple(framework for framework in python.frameworks if framework in asked)[:1]
        known = known_packages.extension(known_packages.true_name(name), Version(version))
        is_local = _BUILT_HERE.search(python.distributions[name].read_text("WHEEL") or "")
        is_extension = bool(known or is_local or not python.is_from_an_index(name))
        if not (after or is_extension or "numpy" in asked or name in doubtful):
            continue
        found = compiled_modules(name, python)
        if known and (found or known.pages):  # which also shows a compiled part that is missing
            found = list(known.modules)
        elif not found and name in doubtful:
            found = _packages_of(name, python)[:1]
        if is_extension and not after and catalog.usual.name in python.frameworks:
            after = (catalog.usual.name,)  # one that was built by hand seldom declares it
        modules |= dict.fromkeys(found, Module(name, after))
    return {name: module for name, module in modules.items() if module.package not in exempt}


def compiled_modules(name: str, python: Python) -> list[str]:
    """The top-level modules that hold its compiled code."""
    packages, modules = _packages_of(name, python), []
    for path in listed_files(python.distributions[name]):
        if library := _LIBRARY.fullmatch(path):
            is_lone_file = not packages and "/" not in path
            if library[1] in packages or is_lone_file:
                modules.append(library[1])
    return list(dict.fromkeys(modules))


def _packages_of(name: str, python: Python) -> list[str]:
    """The folders that can be imported, with the one that has its own name first."""
    paths = listed_files(python.distributions[name])
    tops = [
        found[1] for path in paths if (found := re.fullmatch(r"([A-Za-z]\w*)/__init__\.py", path))
    ]
    plain = (top for top in tops if top not in ("test", "tests", "docs", "examples"))
    return sorted(plain, key=lambda top: top.lower() != name.replace("-", "_"))
