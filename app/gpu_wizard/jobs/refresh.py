"""Learns the releases that the catalog lacks from their wheels. It runs only when asked to."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from gpu_wizard.base import WizardError, _, at_least, minor, numbers, starts_with
from gpu_wizard.catalog import Catalog, Framework
from gpu_wizard.catalog.releases import Release, by_platform
from gpu_wizard.download.remote_wheel import Budget, Unreadable
from gpu_wizard.jobs.registry import MOST_BYTES, MOST_S, Registry
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model import learned
from gpu_wizard.model.build import Build
from gpu_wizard.model.learned import Learned
from gpu_wizard.model.spec import Request

MOST_SERIES = 4  # of one framework, the newest first
Tell = Callable[[str], object]

_GLIBCS = ("2.27", "2.28", "2.31", "2.34", "2.35", "2.39")  # those that wheels are made for
_MACOSES = ("11.0", "12.0", "13.0", "14.0", "15.0")


@dataclass(frozen=True)
class Finding:
    """What came of reading one release."""

    framework: str
    version: str
    title: str
    builds: tuple[Build, ...] = ()
    left_out: tuple[str, ...] = ()  # why it, or one of its builds, is not kept
    read_bytes: int = 0

    def lines(self) -> Iterator[str]:
        if self.builds:
            variants = dict.fromkeys(build.variant for build in self.builds)
            yield f"{self.title}: {', '.join(variants)}"
        for reason in self.left_out:
            yield _("Left out of {name}: {reason}").format(name=self.title, reason=reason)


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()

    @property
    def learned(self) -> Learned:
        found: dict[str, tuple[Build, ...]] = {}
        for finding in self.findings:
            if finding.builds:
                found[finding.framework] = found.get(finding.framework, ()) + finding.builds
        return found

    @property
    def headline(self) -> str:
        if self.learned:
            return _("The wizard found newer versions")
        return _("The wizard already knows the newest versions")

    @property
    def caveat(self) -> str:
        if not self.learned:
            return ""
        return _(
            "These were read from PyPI and have not been tested, so the wizard calls them a best "
            "guess. Builds from other sites still need a newer GPU Wizard or a newer catalog."
        )

    def lines(self) -> list[str]:
        return [line for finding in self.findings for line in finding.lines()]

    def as_json(self) -> dict[str, Any]:
        return {
            "releases": [
                {
                    "framework": finding.framework,
                    "version": finding.version,
                    "builds": msgspec.to_builtins(finding.builds),
                    "left_out": finding.left_out,
                    "read_bytes": finding.read_bytes,
                }
                for finding in self.findings
            ],
            "read_bytes": sum(finding.read_bytes for finding in self.findings),
        }


def refresh(
    workspace: Workspace,
    frameworks: Sequence[str] = (),
    tell: Tell = lambda _line: None,
    cancel: threading.Event | None = None,
) -> Report:
    """The home is written to only at the end, so a refresh that fails changes nothing."""
    workspace.home.check()
    every = (name for name, framework in workspace.catalog.frameworks.items() if framework.reader)
    report = look_up(list(map(Request, frameworks or every)), workspace, tell, cancel)
    if report.learned:
        with workspace.home.locked():
            learned.keep(workspace.home, report.learned)
    elif report.findings:
        message = _("PyPI has newer versions, but the wizard could not use any of them.")
        raise WizardError("refresh-failed", " ".join([message, *report.lines()]))
    return report


def looking_up(requests: Iterable[Request]) -> str:
    return _("Looking up {names} on PyPI…").format(names=_(", ").join(map(str, requests)))


def look_up(
    requests: Sequence[Request],
    workspace: Workspace,
    tell: Tell = lambda _line: None,
    cancel: threading.Event | None = None,
) -> Report:
    """Reads the release that each request names, or else the newer ones. It saves nothing."""
    cancel, catalog = cancel or threading.Event(), workspace.catalog
    # After a failure, closing the registry is what stops the other threads.
    with ThreadPoolExecutor() as pool, closing(Registry(workspace.network, cancel)) as registry:

        def learn(request: Request) -> list[Finding]:
            framework, findings = catalog.frameworks[request.framework], []
            for version in _worth_reading(framework, request.version, catalog, registry):
                title = f"{framework.title} {version}"
                tell(_("Reading {name}…").format(name=title))
                findings.append(read_release(framework, version, catalog, registry))
            return findings

        found = [finding for own in pool.map(learn, requests) for finding in own]
        readers = filter(None, (catalog.frameworks[one.framework].reader for one in requests))
        if not any(registry.published(name) for reader in readers for name in reader.projects):
            message = _("The package index did not list any of these frameworks.")
            remedy = _(
                "If your network needs you to log in, do that first. "
                "If you gave a download source, check its address."
            )
            raise WizardError("refresh-failed", message, remedy)
    return Report(tuple(found))


def _worth_reading(
    framework: Framework, wanted: str | None, catalog: Catalog, registry: Registry
) -> list[str]:
    """Each series' last patch, and an earlier one that has wheels which the later ones lack."""
    assert framework.reader
    listed = catalog.listed(framework.name)
    newest_listed = max(numbers(build.version) for build in listed)
    places: dict[str, set[tuple[str, str]]] = {}
    for project in framework.reader.projects:
        for version, files in registry.published(project).items():
            text = str(version)
            is_due = starts_with(text, wanted) if wanted else numbers(text) > newest_listed
            if (
                is_due
                and not version.is_postrelease
                and not catalog.has_listed(framework.name, text)
            ):
                places.setdefault(text, set()).update((project, it) for it in by_platform(files))
    seen: dict[str, set[tuple[str, str]]] = {}
    chosen = []
    for text in sorted(places, key=numbers, reverse=True):
        if minor(text) not in seen and len(seen) == (1 if wanted else MOST_SERIES):
            break
        if places[text] - seen.setdefault(minor(text), set()):
            seen[minor(text)] |= places[text]
            chosen.append(text)
    return chosen


def read_release(
    framework: Framework, version: str, catalog: Catalog, registry: Registry
) -> Finding:
    """A failure of the network is raised. All else is a reason to leave something out."""
    assert framework.reader
    budget, kept = Budget(MOST_BYTES, MOST_S), list[Build]()
    release = Release(version, catalog.listed(framework.name), registry, budget)
    try:
        for build in list(framework.reader.read(release)):
            if not (why := _why_unsound(framework.name, build, catalog)):
                is_second = any((one.variant, one.on) == (build.variant, build.on) for one in kept)
                trials = [build] if is_second else _on_newer_systems(build)
                for trial in trials:
                    if not (why := registry.why_unresolved(framework.name, trial, catalog, budget)):
                        kept.append(trial)
                        break
            if why:
                release.left_out.append(f"{build.variant} ({build.on[0]}). {why}")
    except Unreadable as error:
        kept = []
        release.left_out.append(str(error))
    title = f"{framework.title} {version}"
    left_out = tuple(release.left_out)
    return Finding(framework.name, version, title, tuple(kept), left_out, budget.spent_bytes)


def _on_newer_systems(build: Build) -> Iterator[Build]:
    """Itself first. What it requires may need a newer system than its own wheel does."""
    yield build
    if build.on[0].startswith("linux"):
        yield from (replace(build, glibc=it) for it in _GLIBCS if not at_least(build.glibc, it))
    elif build.on[0].startswith("osx"):
        yield from (replace(build, macos=it) for it in _MACOSES if not at_least(build.macos, it))


def _why_unsound(framework: str, build: Build, catalog: Catalog) -> str | None:
    odd = _("Its files do not describe it in a way that the wizard understands.")
    try:  # the same check as for a catalog's rows
        msgspec.convert(msgspec.to_builtins(build), Build)
    except msgspec.ValidationError:
        return odd
    if not catalog.accepts(framework, build):
        return odd
    if not catalog.vendor(build.device).knows(build, catalog):
        return _("The wizard does not know yet which drivers it needs.")
    return None
