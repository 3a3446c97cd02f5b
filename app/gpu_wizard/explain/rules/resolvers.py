"""An installer that found nothing: what it was asked for, what it saw, and where it looked."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from packaging.utils import canonicalize_name

from gpu_wizard.base import _, numbers
from gpu_wizard.catalog import known_packages
from gpu_wizard.explain.case import Case, Match, found, is_a, one_of
from gpu_wizard.explain.log import Log

_REQUIREMENT = (
    r"(?P<name>[\w.-]{1,80}?) (?:\[[^\]]{1,80}\])?"
    r"(?P<span>[<>=~!][\w.+*<>=~!,]{1,80}?)? (?:;[^(]{0,160})?"
)
_NO_VERSION = (
    rf"satisfies the requirement {_REQUIREMENT} (?:\(from(?!versions).{{1,400}}?\))?"
    r"\(from versions:(?P<seen>[\w.+,]{0,6000})"
)
_NO_DISTRIBUTION = r"No matching distribution found for (?P<rest>[\w.+*<>=~!,\[\]-]{1,120})"
_UV_HAS_NONE = (
    r"(?:there (?:is no version|are no versions) of | Because(?=[\w.-]{1,80}was not found))"
    rf"{_REQUIREMENT} (?:and (?:you|[\w.-]{{1,60}}(?:==[\w.]{{1,20}})?depends)"
    r"| was not found in the package registry | ,we)"
)
_INDEX = r"/whl/(?:nightly/|lts/1\.8/)?((?:cu|rocm)[\d.]{2,6}|cpu|xpu|torch_stable)"
_CONDA_LIST = (
    r"(?:ResolvePackageNotFound:|not available from (?:current|the) channels:)(-.{2,2000})"
)
_WHEEL = r"-(\w{2,12})-\w{2,12}-([\w.]{3,120})\.whl is not a supported wheel"
_PLACEHOLDER = (0, 1, 2)  # the source package of torch, which every Python is offered
_PLATFORMS = {"linux": "linux", "win": "windows", "macosx": "macos"}


@dataclass(frozen=True)
class _Search:
    typed: str
    span: str  # such as "==2.0.1+cu118"
    offered: list[str]  # an index lists only the versions that fit the Python which asks
    indexes: list[str]  # of PyTorch's, such as "cu118"
    where: re.Match[str]

    @property
    def name(self) -> str:
        return canonicalize_name(self.typed)

    @property
    def build(self) -> str:
        return self.span.partition("+")[2]

    def is_for(self, platform: str) -> bool:
        return any(one.startswith(platform) for one in (self.build, *self.indexes))


def no_version(case: Case) -> Iterator[Match]:
    for search in _searches(case.log):
        if cause := _ruled_out_by_the_system(search, case):
            yield found(cause, "likely", search.where)
        elif search.build:
            yield from _of_a_build(search)
        elif search.offered:
            yield from _of_a_version(search, case)
        else:
            yield from _of_a_name(search, case)


def _searches(log: Log) -> Iterator[_Search]:
    indexes = [one[1].lower().rstrip(".") for one in log.read(_INDEX)]
    with_versions = log.read(_NO_VERSION)
    for where in with_versions:
        offered = [one for one in where["seen"].split(",") if numbers(one)]
        yield _Search(where["name"], where["span"] or "", offered, indexes, where)
    for where in log.read(_NO_DISTRIBUTION):
        asked = re.match(r"([\w.-]+)(?:\[.*\])?(.*)", log.to_line_end(where, "rest"))
        if asked and not with_versions:
            yield _Search(asked[1], asked[2], [], indexes, where)
    for where in log.read(_UV_HAS_NONE):
        yield _Search(where["name"], where["span"] or "", [], indexes, where)


def _ruled_out_by_the_system(search: _Search, case: Case) -> str | None:
    name = search.name
    if case.python and case.python.bits == 32:
        return "python-32bit"
    if case.system == "macos" and (search.is_for("cu") or is_a("cuda_packages", name)):
        return "mac-no-cuda"
    if case.family == "linux" or not known_packages.is_for_system(name, "linux"):
        return None
    own = (one for one in case.catalog.frameworks.values() if re.fullmatch(one.parts, name))
    needs_wsl = search.build.startswith("cu") and any(framework.needs_wsl for framework in own)
    is_absent = not known_packages.is_for_system(name, case.family)
    return "linux-only-package" if is_absent or needs_wsl or search.is_for("rocm") else None


def _of_a_build(search: _Search) -> Iterator[Match]:
    release = search.span.lstrip("=").partition("+")[0]
    build, offered = search.build, search.offered
    has_release = any(one.partition("+")[0] == release for one in offered)
    was_searched = build in search.indexes or any(one.endswith(f"+{build}") for one in offered)
    if has_release and not was_searched:
        detail = _(
            "That release exists for this Python, but its +{build} build comes from another source."
        )
        yield found("wrong-index", "likely", search.where, detail.format(build=build))
    elif search.indexes or any("+" in one for one in offered):
        yield from one_of(search.where, "no-wheel-for-python", "wrong-index")
    else:
        yield from one_of(search.where, "wrong-index", "no-wheel-for-python")


def _of_a_version(search: _Search, case: Case) -> Iterator[Match]:
    """Wheels come for a run of Pythons, so the releases on offer show which way this one is off."""
    asked, detail = numbers(search.span), ""
    releases = sorted(one for one in map(numbers, search.offered) if one[:3] != _PLACEHOLDER)
    if releases and asked < releases[0]:
        detail = _("Only newer releases are offered, so this Python is probably too new for it.")
    elif releases and asked > releases[-1]:
        detail = _("Only older releases are offered, so this Python is probably too old for it.")
        # The frameworks have all stopped building for Macs with Intel's processors.
        if case.system == "macos" and case.is_framework(search.name):
            yield from one_of(search.where, "no-wheel-for-platform", "wrong-architecture")
    yield found("no-wheel-for-python", "possible", search.where, detail)
    yield from one_of(search.where, "no-wheel-for-platform", "wrong-index")


def _of_a_name(search: _Search, case: Case) -> Iterator[Match]:
    """Nothing at all was offered."""
    name, where = search.name, search.where
    true_name, extension = known_packages.true_name(name), known_packages.extension(name)
    is_framework = case.is_framework(name)
    if search.typed in sys.stdlib_module_names:
        yield found("wrong-package-name", "likely", where)
    elif true_name != name and not is_framework:
        yield found("wrong-package-name", "likely", where, needs=true_name)
    elif extension and extension.repository:  # its makers do not publish it on PyPI
        yield from one_of(where, "wrong-index")
    elif search.indexes and not (is_framework and _is_real_index(search.indexes[-1], case)):
        yield from one_of(where, "wrong-index", "no-wheel-for-python")
    else:
        yield from one_of(where, "no-wheel-for-python")
        if case.system == "windows":
            yield from one_of(where, "python-32bit")
        yield from one_of(where, "no-wheel-for-platform")
        if not (is_framework or name in known_packages.well_known()):
            yield from one_of(where, "wrong-package-name")


def _is_real_index(index: str, case: Case) -> bool:
    builds = case.catalog.builds(case.catalog.usual.name)
    is_known = any(build.variant == index for build in builds) or is_a("early_indexes", index)
    return is_known or not index.startswith("cu")


def wrong_wheel(case: Case) -> Iterator[Match]:
    for where in case.log.read(_WHEEL):
        systems = (system for tag, system in _PLATFORMS.items() if tag in where[2])
        made_for = next(systems, case.family)
        if made_for != case.family:
            cause = "linux-only-package" if made_for == "linux" else "no-wheel-for-platform"
            yield found(cause, "likely", where)
        else:
            rival = "python-32bit" if made_for == "windows" else "no-wheel-for-platform"
            yield from one_of(where, "no-wheel-for-python", rival)
    for where in case.log.read("a source distribution or wheel for the current platform"):
        yield from one_of(where, "no-wheel-for-platform", "no-wheel-for-python", "wrong-index")


def conda_not_found(case: Case) -> Iterator[Match]:
    for where in case.log.read(_CONDA_LIST):
        listed = re.split("(?i)Currentchannels", where[1])[0].lower().strip("\0")
        words = [re.split(r"[=<>\[]", one)[0].rpartition("::")[2] for one in listed.split("-")[1:]]
        # The list's dashes and those inside names look alike, so take each pair of words too.
        names = {*words, *map("-".join, pairwise(words))}
        foreign = [f"conda_{kind}" for kind in ("linux", "windows") if kind != case.family]
        is_for_cuda = len(words) < 5 and any(is_a("cuda_packages", name) for name in names)
        frameworks = (name for name in names if case.is_framework(name.partition("_")[0]))
        if case.system == "macos" and is_for_cuda:
            yield found("mac-no-cuda", "likely", where)
        elif any(is_a(kind, name) for kind in foreign for name in names):
            yield found("conda-env-other-os", "likely", where)
        elif len(re.findall(r"=\d[\w.]{0,20}=\w", listed)) > 1:  # as "conda env export" writes
            yield from one_of(where, "conda-env-other-os", "wrong-index")
        elif not all(is_a("conda_frameworks", name) for name in frameworks):
            yield from one_of(where, "wrong-package-name", "wrong-index")
        else:
            yield from one_of(where, "wrong-index", "no-wheel-for-platform", "conda-env-other-os")
