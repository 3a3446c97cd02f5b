"""Works out why a framework's test or a package's import failed, where no check has said so."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_wizard.base import _
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import CheckSubject
from gpu_wizard.catalog.known_packages import true_name
from gpu_wizard.environments.repairing.needs import closure
from gpu_wizard.explain import first_fault
from gpu_wizard.explain.causes import cause
from gpu_wizard.model.python import listed_files
from gpu_wizard.model.results import Module, Remedy, Symptom

# The causes that a known conflict between packages already accounts for.
_CONFLICT_CAUSES = {
    "broken-framework",
    "dependency-mismatch",
    "extension-mismatch",
    "framework-too-new-for-code",
    "framework-too-old-for-code",
    "numpy2-abi",
    "package-missing",
    "python-version-mismatch",
}


@dataclass(frozen=True)
class Failure:
    name: str  # a framework or a package
    packages: frozenset[str]  # its own, and all that they need
    output: str
    is_framework: bool = False


def failures(
    subject: CheckSubject, modules: Mapping[str, Module], errors: Mapping[str, str]
) -> list[Failure]:
    """Leaves out the imports that fail only because their framework does."""
    python, found = subject.python, dict[str, Failure]()
    for result in subject.results.values():
        if result.problem:
            name = result.framework
            companions = subject.catalog.frameworks[name].companions
            packages = frozenset(closure([*subject.packages_of(name), *companions], python))
            found[name] = Failure(name, packages, result.problem.details, is_framework=True)
    for name, module in modules.items():
        if name in errors and found.keys().isdisjoint((module.package, *module.after)):
            packages = frozenset(closure([module.package], python))
            found[module.package] = Failure(module.package, packages, errors[name])
    return list(found.values())


def symptoms(found: list[Failure], known: list[Symptom], subject: CheckSubject) -> list[Symptom]:
    """The `known` conflicts, confirmed where a package really failed, and the other causes."""
    known = [*known, *_lost_files(found, subject)]
    for failure in found:
        related = [one for one in known if failure.packages.intersection(one.about)]
        new = _from_output(failure, related, subject)
        # One change may mend several packages, and is then one finding.
        same = [one for one in known if new and _is_the_same(one, new)]
        known = [_confirmed(one, failure) if one in related + same else one for one in known]
        if new and not same:
            known.insert(0, new)
    return known


def _is_the_same(one: Symptom, other: Symptom) -> bool:
    moved = set(map(package_name, one.remedy.packages))
    moved_by_other = set(map(package_name, other.remedy.packages))
    return one.cause == other.cause and bool(moved) and moved == moved_by_other


def _confirmed(symptom: Symptom, failure: Failure) -> Symptom:
    if symptom.remedy != Remedy():
        mends = (*symptom.remedy.mends, failure.name)
        symptom = replace(symptom, remedy=replace(symptom.remedy, mends=mends))
    is_its_own = failure.name in (*symptom.about, *map(true_name, symptom.about))
    return replace(symptom, confidence="sure") if is_its_own else symptom


def _lost_files(found: list[Failure], subject: CheckSubject) -> Iterator[Symptom]:
    python = subject.python
    for name in sorted({name for failure in found for name in failure.packages}):
        package = python.distributions.get(name)
        if not package or name not in python.versions or python.is_from_conda(name):
            continue
        # NVIDIA's packages share an empty file, which goes with whichever is uninstalled first.
        code = (path for path in listed_files(package, skip_empty=True) if ".pyc" not in path)
        inside = (path for path in code if not path.startswith(".."))
        base = Path(str(package.locate_file("")))
        if lost := next((path for path in inside if not (base / path).exists()), None):
            evidence = _("{path} is missing from {name}").format(path=lost, name=name)
            yield Symptom("broken-framework", evidence, _reinstalling(name, subject), about=(name,))


def _reinstalling(name: str, subject: CheckSubject) -> Remedy:
    if not subject.python.is_from_an_index(name):
        return Remedy()
    version = subject.python.versions[name]
    frameworks = subject.catalog.frameworks.values()
    pages = tuple(page for one in frameworks for page in one.pages_for(name, version))
    return Remedy(packages=(f"{name}=={version}",), pages=pages, reinstall=(name,))


def _from_output(failure: Failure, related: list[Symptom], subject: CheckSubject) -> Symptom | None:
    """None if the error's text adds nothing to the `related` conflicts."""
    first = first_fault(failure.output, subject.machine, subject.catalog, subject.python)
    if first and first.cause == "wrong-interpreter":  # we ran this very one
        first = None
    says_more = first and first.cause not in _CONFLICT_CAUSES and first.confidence != "possible"
    if related and not says_more:
        return None
    if first is None:
        last_line = failure.output.strip().rpartition("\n")[2]
        symptom = Symptom("broken-framework", f"{failure.name}: {last_line}", confidence="possible")
    else:
        symptom = Symptom(first.cause, first.evidence, confidence=first.confidence)
    # Putting a lost package or file back is a smaller change than any that its absence suggests.
    if not any(one.cause in ("package-missing", "broken-framework") for one in related):
        remedy = _remedy(symptom.cause, failure, subject, first.needs if first else "")
        if remedy != Remedy():
            symptom = replace(symptom, remedy=replace(remedy, mends=(failure.name,)))
    return replace(symptom, about=(failure.name,))


def _remedy(cause_id: str, failure: Failure, subject: CheckSubject, needs: str) -> Remedy:
    """An empty one if nothing can be done."""
    framework = subject.catalog.frameworks.get(failure.name) if failure.is_framework else None
    if framework and (own := framework.remedy(cause_id, subject)):
        return own
    if cause_id == "broken-framework":
        name = (subject.packages_of(failure.name) or [failure.name])[0]
        return _reinstalling(name, subject) if name in subject.python.versions else Remedy()
    if needs and cause_id in ("numpy2-abi", "dependency-mismatch", "package-missing"):
        return Remedy(packages=(needs,))
    if framework and (known := cause(cause_id)) and known.cure == "build":
        return Remedy(frameworks=(failure.name,))
    return Remedy()
