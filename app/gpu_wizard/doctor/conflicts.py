"""Finds the packages that do not go together, and which of them should change."""

from collections import defaultdict
from collections.abc import Iterator

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gpu_wizard.base import _, numbers
from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.doctor.compiled import compiled_modules
from gpu_wizard.environments.repairing.baseline import Baseline
from gpu_wizard.environments.repairing.needs import Need, needs_of, version_of
from gpu_wizard.model.python import Python
from gpu_wizard.model.results import Remedy, Symptom, Urgency


def unmet_needs(python: Python, catalog: Catalog, baseline: Baseline) -> list[Need]:
    owners = (name for name in ("python", *sorted(python.versions)) if name not in baseline.parts)
    every = (need for name in owners for need in needs_of(name, python))
    unmet = [need for need in every if _is_a_fault(need, python, catalog, baseline)]
    # A package that has to change anyway will have other needs then, so its present ones go.
    culprits = {_culprit(need, catalog, baseline) for need in unmet}
    certain = {_culprit(need, catalog, baseline) for need in unmet if need.owner not in culprits}
    return [need for need in unmet if need.owner not in certain]


def symptoms(
    needs: list[Need], python: Python, catalog: Catalog, baseline: Baseline
) -> Iterator[Symptom]:
    """One for each package that has to change."""
    by_culprit = defaultdict(list)
    for need in needs:
        by_culprit[_culprit(need, catalog, baseline)].append(need)
    for culprit, group in by_culprit.items():
        evidence = "; ".join(dict.fromkeys(_in_words(need, python) for need in group[:4]))
        owners = tuple(dict.fromkeys(need.owner for need in group))
        if group[0].owner == culprit:
            cause, line = _move_owner(group[0], python, catalog, baseline)
        else:
            cause, line = _move_dependency(culprit, group, python, baseline)
        advice = ""
        if not (line and python.is_from_an_index(culprit)):
            line = ""
            advice = _(
                "No repair exists that keeps the rest of this environment as it is. "
                "Remove {name} if you do not use it, or create a second environment with {needed}."
            ).format(name=owners[0], needed=_as_line(group[0]))
        remedy = Remedy(packages=(line,), mends=owners) if line else Remedy()
        yield Symptom(cause, evidence, remedy, Urgency.MAY_STOP, "likely", advice, owners)


def _is_a_fault(need: Need, python: Python, catalog: Catalog, baseline: Baseline) -> bool:
    if need.is_met(python):
        return False
    name = need.requirement.name
    if any(
        need.owner in one.companions and name == one.name for one in catalog.frameworks.values()
    ):
        return False  # the framework checks its companions itself
    is_unreadable = name in python.distributions  # if it has no version that we can compare
    if not version_of(name, python) and (is_unreadable or known_packages.is_needless(name)):
        return False
    pair = ((one, version_of(one, python)) for one in (need.owner, name))
    if all(version and baseline.chose(one, version) for one, version in pair):
        return False  # we put these two together, and tested them
    # conda installs by its own records, which often differ from what the package declares.
    is_condas = python.is_from_conda(need.owner) and need.known_for is None
    return not (is_condas and (name not in python.versions or python.is_from_conda(name)))


def _culprit(need: Need, catalog: Catalog, baseline: Baseline) -> str:
    """The package that has to change. Python, the frameworks and the pins always stay."""
    name = need.requirement.name
    stays = name == "python" or catalog.is_framework(name)
    return need.owner if stays or baseline.rules_out(name, need.requirement.specifier) else name


def _move_dependency(
    name: str, needs: list[Need], python: Python, baseline: Baseline
) -> tuple[str, str]:
    """The cause, and the releases of that package which meet all these needs."""
    span, present = baseline.pin(name), version_of(name, python)
    for need in needs:
        span &= need.requirement.specifier
    span = _simplified(span)
    if not present:
        return "package-missing", f"{name}{span}"
    floors = [numbers(one.version) for one in span if one.operator in (">", ">=")]
    can_go_back = name in baseline.locked and span.contains(baseline.locked[name])
    # If nothing caps it, stay in the needed major version.
    if floors and len(floors) == len(span) and not can_go_back:
        span &= f"<{max(floors)[0] + 1}"
    is_numpy_2 = name == "numpy" and numbers(present) >= (2,) and not span.contains("2.0.0")
    is_abi = is_numpy_2 and _is_too_new(present, span)
    return "numpy2-abi" if is_abi else "dependency-mismatch", f"{name}{span}"


def _simplified(span: SpecifierSet) -> SpecifierSet:
    """The same releases, without the limits that the others imply."""
    for limit in span:
        is_exact = limit.operator == "==" and "*" not in limit.version
        if is_exact and span.contains(limit.version, prereleases=True):
            return SpecifierSet(str(limit))
    floors = [limit for limit in span if limit.operator in (">", ">=")]
    caps = [limit for limit in span if limit.operator in ("<", "<=")]
    floors.sort(key=lambda limit: (Version(limit.version), limit.operator == ">"))
    caps.sort(key=lambda limit: (Version(limit.version), limit.operator == "<="))
    others = (limit for limit in span if limit not in (*floors, *caps))
    return SpecifierSet(",".join(map(str, (*floors[-1:], *caps[:1], *others))))


def _move_owner(
    need: Need, python: Python, catalog: Catalog, baseline: Baseline
) -> tuple[str, str]:
    """The cause, and the owner's releases that may fit. There may be none."""
    name, own = need.requirement.name, Version(python.versions[need.owner]).public
    present = version_of(name, python)
    if not (present or catalog.is_framework(name)):
        present = baseline.locked.get(name, "")  # which is the version that would come back
    if not present:
        return "package-missing", ""
    is_too_new = _is_too_new(present, need.requirement.specifier)
    cause = "framework-too-new-for-code" if is_too_new else "framework-too-old-for-code"
    if name == "python":
        cause = "python-version-mismatch"
    elif not catalog.is_framework(name):
        cause = "dependency-mismatch"
    elif compiled_modules(need.owner, python):
        cause = "extension-mismatch"
    if need.known_for is None:
        return cause, f"{need.owner}{'>' if is_too_new else '<'}{own}"
    # The releases just outside those that are known to have this need.
    beyond = {"<": ">=", "<=": ">"} if is_too_new else {">=": "<", ">": "<="}
    ends = (one for one in need.known_for if one.operator in beyond)
    return cause, next((f"{need.owner}{beyond[one.operator]}{one.version}" for one in ends), "")


def _is_too_new(version: str, span: SpecifierSet) -> bool:
    broken = (one for one in span if not one.contains(version, prereleases=True))
    return any(numbers(version) >= numbers(one.version) for one in broken)


def _as_line(need: Need) -> str:
    return f"{need.requirement.name}{need.requirement.specifier}"


def _in_words(need: Need, python: Python) -> str:
    present = version_of(need.requirement.name, python)
    message = _("{owner} needs {needed}, but {present} is installed")
    if not present:
        message = _("{owner} needs {needed}, which is not installed")
    owner = f"{need.owner} {version_of(need.owner, python)}"
    return message.format(owner=owner, needed=_as_line(need), present=present)
