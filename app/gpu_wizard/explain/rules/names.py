"""A package that is there, but lacks a part: whether that was removed, is new, or is hidden."""

import re
import sys
from collections.abc import Iterator

from packaging.requirements import Requirement

from gpu_wizard.base import _
from gpu_wizard.catalog import known_packages
from gpu_wizard.explain.case import Case, Match, as_last_resort, facts, found, is_a, one_of
from gpu_wizard.explain.tracebacks import package_of
from gpu_wizard.model.results import Confidence

NAME = r"[\w.]{1,120}"
_PART = r"'(?P<name>\w{1,80})'"
_PARTLY = "(?P<partly>partially initialized)?"
_WAYS_TO_SAY_IT = (
    rf"cannot import name {_PART} from {_PARTLY} (?:module)? '(?P<module>{NAME})'"
    r"(?:\(most likely[^)]{0,40}\))? (?:\((?P<path>[^)]{1,260})\))?",
    rf"{_PARTLY} module '(?P<module>{NAME})' (?:from '(?P<path>[^']{{1,260}})')?"
    rf"has no attribute {_PART}",
    # Python 3.6 names the module only in the line of code.
    rf"from (?P<module>{NAME}?) import (?:(?!from)[^:]){{1,200}}? ImportError:"
    rf"cannot import name {_PART} (?!from)(?P<partly>)(?P<path>)",
)


def missing_names(case: Case) -> Iterator[Match]:
    for where in (one for way in _WAYS_TO_SAY_IT for one in case.log.read(way)):
        module, path = where["module"], where["path"] or ""
        name, top = f"{module}.{where['name']}", module.partition(".")[0]
        is_known = bool(known_packages.packages_for(top)) or top in sys.stdlib_module_names
        is_loose = path.endswith(f"/{top}.py") and not re.search("(?i)-packages/|/lib/", path)
        is_hidden = is_loose or is_shadowed(top, where, case)
        if is_known and is_hidden:
            yield found("name-shadowed", "likely", where)
        elif is_hidden or (where["partly"] and not case.frames(where)):
            yield from one_of(where, "name-shadowed", "broken-framework")
        elif is_known and where["partly"] and not releases_with(name):
            yield from one_of(where, "dependency-mismatch", "broken-framework", "name-shadowed")
        elif path == "unknownlocation" and module == top:  # a folder with no package in it
            yield from one_of(where, "broken-framework", "wrong-package-name", "name-shadowed")
        elif top:
            yield from lacking(name, where, case, is_installed=bool(package_of(path)))
    for where in case.log.read(rf"cannot import name {_PART} (?!from)"):
        yield from as_last_resort(where, "dependency-mismatch", "framework-too-new-for-code")


def lacking(
    name: str, where: re.Match[str], case: Case, is_module: bool = False, is_installed: bool = False
) -> Iterator[Match]:
    """The causes for a dotted name that is missing, although its top package was found."""
    top, frames = name.partition(".")[0], case.frames(where)
    is_installed = is_installed or any(frame.package == top for frame in frames)
    in_the_project = any(f"/{top}/" in frame.path for frame in frames if not frame.package)
    is_own = not is_installed and (in_the_project or is_a("own_modules", top))
    # A package that cannot import a part of itself is not whole.
    is_incomplete = case.running_package(where) == top and "attribute" not in where[0].lower()
    if needs := releases_with(name):
        yield _removed(name, needs, where, case)
    elif top in sys.stdlib_module_names or is_a("versioned_modules", top):
        is_unix = top in ("os", "signal")
        yield from one_of(where, "linux-only-package" if is_unix else "python-version-mismatch")
        yield from one_of(where, "name-shadowed")
    elif is_a("compiled_modules", name) and not case.is_framework(top):
        yield from one_of(where, "extension-mismatch", "name-shadowed")
    elif name.count(".") == 1 and top in facts("namesakes") and not is_module:
        yield found("wrong-package-name", "possible", where, needs=facts("namesakes")[top])
        yield from one_of(where, "name-shadowed")
    elif is_incomplete or (name.endswith(".__version__") and not is_own):
        yield from one_of(where, "broken-framework", "dependency-mismatch")
    elif case.is_framework(top):
        yield from one_of(where, *_too_old_or_too_new(name), "dependency-mismatch")
    elif is_own and name.endswith("version"):  # installing the project writes that file
        yield from one_of(where, "package-missing")
    elif is_module and is_a("contested_modules", top) and not case.running_package(where):
        yield from one_of(where, "name-shadowed", "dependency-mismatch")
    elif not is_own or known_packages.packages_for(top):
        yield from one_of(where, "dependency-mismatch", "broken-framework")
    elif is_module and (name.count(".") > 1 or not is_a("own_modules", top)):  # a part to be added
        yield from one_of(where, "package-missing", "name-shadowed")


def releases_with(name: str) -> Requirement | None:
    """The releases that still have this name, if it is known to have been removed."""
    for limit in known_packages.table("limits")["code"]:
        if any(f"{name}.".startswith(f"{use}.") for use in limit["uses"]):
            return Requirement(limit["needs"])
    return None


def is_shadowed(top: str, where: re.Match[str], case: Case) -> bool:
    """A file of the student's is named after the module, and was running."""
    own = (frame.path for frame in case.frames(where)[-2:] if not frame.package)
    is_named = any(path.rpartition("/")[2] == top for path in own)
    return is_named and not is_a("own_modules", top)


def _removed(name: str, needs: Requirement, where: re.Match[str], case: Case) -> Match:
    detail = _("{name} exists only in {needed}.").format(name=name, needed=needs)
    if name.startswith("distutils") and "attribute" in where[0]:  # setuptools has its own copy
        return found("dependency-mismatch", "possible", where)
    if needs.name == "python":
        return found("python-version-mismatch", "likely", where, detail)
    if case.is_framework(needs.name):
        return found("framework-too-new-for-code", "likely", where, detail)
    # Without a dot, the whole package may be absent instead.
    confidence: Confidence = "likely" if "." in name else "possible"
    return found("dependency-mismatch", confidence, where, detail, str(needs))


def _too_old_or_too_new(name: str) -> list[str]:
    """Code that reaches for a framework's private names was written for an earlier one."""
    prefixes = [name.rsplit(".", cut)[0] for cut in range(name.count("."))]
    was_dropped = "._" in name or any(is_a("dropped_since", one) for one in prefixes)
    is_new = is_a("mostly_adds", name.partition(".")[0]) and not was_dropped
    order = ["framework-too-old-for-code", "framework-too-new-for-code"]
    return order if is_new or any(is_a("added_later", one) for one in prefixes) else order[::-1]
