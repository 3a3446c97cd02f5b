"""The steps of a repair, and the guard that takes it back unless its proofs pass."""

import os
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.version import Version

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.catalog import Vendor
from gpu_wizard.engine.context import Context, is_unsolvable
from gpu_wizard.engine.guard import Guard, Notify
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments import proofs, wheels
from gpu_wizard.environments.changing import arrivals, change, in_use, outcome, owner
from gpu_wizard.environments.downloading import fetch
from gpu_wizard.environments.importing import ImportPackages
from gpu_wizard.environments.repairing import record
from gpu_wizard.environments.repairing.baseline import Baseline
from gpu_wizard.environments.repairing.record import History, not_repairable
from gpu_wizard.environments.repairing.solving import changes_for
from gpu_wizard.environments.room import require_room
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.journal import Record
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.python import Python
from gpu_wizard.model.recipe import Recipe, build_variables
from gpu_wizard.model.results import Remedy

_ROOM_PER_BYTE = 3  # downloaded: for the download itself, and for the unpacked files


@dataclass(kw_only=True, eq=False)
class PackageChange:
    """One repair of one Python. Its steps fill in the rest as they go."""

    home: Home
    python: Python
    made: Environment | None  # if that Python is one of ours
    target: Recipe  # the platform and the Python's version
    held: Collection[str]  # packages that change only if a remedy names them
    vendors: tuple[Vendor, ...]
    remedies: list[Remedy]  # those that turn out to have no solution are dropped
    arriving: list[Artifact] = field(default_factory=list)

    @property
    def history(self) -> History:
        return History.of(self.home, self.python.prefix)

    @property
    def unset(self) -> tuple[str, ...]:
        return tuple(name for remedy in self.remedies for name in remedy.unset)

    @property
    def preload(self) -> tuple[str, ...]:
        return tuple(path for remedy in self.remedies for path in remedy.preload)

    def leaving(self) -> list[str]:
        arriving, present = {file.package for file in self.arriving}, self.python.versions
        rivals = (name for vendor in self.vendors for name in vendor.rivals(arriving, present))
        removed = (name for remedy in self.remedies for name in remedy.remove)
        return sorted({*removed, *rivals, *arriving} & set(present))

    def written(self) -> Iterator[str]:
        site, cache = self.python.site_packages + os.sep, Cache(self.home.files)
        for file in self.arriving:
            with suppress(zipfile.BadZipFile):  # a source package has no list of its files
                names = arrivals.paths_in_site(cache.path(file))
                paths = (os.path.normpath(site + name) for name in names)
                yield from (path for path in paths if path.startswith(site))

    def steps(self) -> list[Step]:
        steps = list[Step]()

        def add(make: "type[RepairStep]", kind: str, title: str, step_id: str = "") -> None:
            needs = tuple(step.id for step in steps[-1:])
            steps.append(make(kind=kind, id=step_id, title=title, needs=needs, change=self))

        if any(remedy.packages for remedy in self.remedies):
            add(ResolveChanges, "resolve", _("Find the files for the repair"), "resolve:repair")
            title = _("Download the files for the repair")
            add(DownloadChanges, "download", title, "download:repair")
            add(ChangePackages, "repair", _("Apply the package changes"))
        if self.unset or self.preload:
            add(WriteHook, "guard", _("Protect this Python from outside settings"))
        return steps


@dataclass(frozen=True, kw_only=True)
class RepairStep(Step):
    change: PackageChange


class ResolveChanges(RepairStep):
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        wanted = [remedy for remedy in self.change.remedies if remedy.packages]
        if complaint := self._try(wanted, context):
            self._drop_unsolvable(wanted, complaint, context)
        for file in self.change.arriving:
            earlier = self.change.python.versions.get(file.package, "-")
            context.log(f"{file.package}: {earlier} → {file.version}")

    def _drop_unsolvable(self, wanted: list[Remedy], complaint: str, context: Context) -> None:
        """Keeps as many of the remedies as will go together."""
        taken = list[Remedy]()
        if len(wanted) > 1:  # a single one has just failed
            for remedy in wanted:
                if not self._try([*taken, remedy], context):
                    taken.append(remedy)
        dropped = [remedy for remedy in wanted if remedy not in taken]
        names = ", ".join(dict.fromkeys(line for remedy in dropped for line in remedy.packages))
        message = _("No repair was found for {names}: no version fits the other packages here.")
        if not taken:
            raise not_repairable(message.format(names=names), complaint)
        context.notify(message.format(names=names))
        self.change.remedies = [remedy for remedy in self.change.remedies if remedy not in dropped]

    def _try(self, remedies: list[Remedy], context: Context) -> str:
        """Sets the arriving files, or else returns the solver's complaint."""
        python, held, target = self.change.python, self.change.held, self.change.target
        baseline = Baseline.of(self.change.made)
        try:
            self.change.arriving = changes_for(remedies, python, held, baseline, target, context)
        except WizardError as error:
            if not is_unsolvable(error.problem):
                raise
            return error.problem.details
        return ""


class DownloadChanges(RepairStep):
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        size = sum(file.size_bytes or 0 for file in self.change.arriving) * _ROOM_PER_BYTE
        require_room({context.home.cache: size, Path(self.change.python.prefix): size})
        self.change.arriving = list(fetch(self.change.arriving, context.cache, context))


class ChangePackages(RepairStep):
    def run(self, context: Context) -> None:
        python, listing = self.change.python.path, context.home.temp / "repair.txt"
        wheels.uninstall(self.change.leaving(), python, context)
        for path in filter(os.path.isfile, self.change.written()):
            files.remove(Path(path))  # or the installer would write through to its saved link
        variables = build_variables(page for one in self.change.remedies for page in one.pages)
        # Copies, so that nothing done to that environment can reach our cache.
        wheels.install(
            self.change.arriving, python, listing, variables, context, "--link-mode=copy"
        )


class WriteHook(RepairStep):
    def run(self, context: Context) -> None:
        self.change.history.write_hook()


@dataclass(frozen=True, kw_only=True)
class CheckImports(ImportPackages):
    """In one of our environments, it also notes whether everything loaded."""

    made: Environment | None

    def run(self, context: Context) -> None:
        try:
            super().run(context)
        except WizardError as error:
            if error.problem.cause == "package-imports":
                self._note(passed=False)
            raise
        self._note(passed=not context.tally.verification.import_errors)

    def _note(self, passed: bool) -> None:
        if made := self.made:
            proofs.record(made, proofs.PACKAGES, proofs.Proof(passed, proofs.every_package(made)))


@dataclass(frozen=True, kw_only=True)
class ProveImports(CheckImports):
    """What loaded before must still load, and so must what the repair was for."""

    change: PackageChange
    failed_before: Collection[str]

    def must_load(self, module: str) -> bool:
        mended = {name for remedy in self.change.remedies for name in remedy.mends}
        return module not in self.failed_before or self.modules[module].package in mended


@dataclass(frozen=True, kw_only=True)
class Restore(Step):
    python: Python

    def run(self, context: Context) -> None:
        in_use.require_changeable(Path(self.python.prefix))
        History.of(context.home, self.python.prefix).restore(self.python)


class Rollback(Guard):
    """One of our own environments also gets the usual snapshot, so that "undo" works on it."""

    def __init__(self, repair: PackageChange, changing: list[str], deciding: list[str]) -> None:
        self._repair, self._changing, self._deciding = repair, changing, deciding
        self._has_begun = False

    def open(self, notify: Notify) -> list[str]:
        change.recover(self._repair.home)
        for text in record.recover(self._repair.home):
            notify(text)
        return []

    def before(self, step: Step, forced: bool, notify: Notify) -> None:
        repair, python = self._repair, self._repair.python
        if self._has_begun or not isinstance(step, ChangePackages | WriteHook):
            return
        in_use.require_changeable(Path(python.prefix))
        if (other := repair.history.pending()) and not owner.is_us(other.owner):
            raise change.busy(Path(python.prefix))
        arriving = {file.package: str(Version(file.version)) for file in repair.arriving}
        leaving, written = repair.leaving(), repair.written()
        repair.history.begin(
            python, leaving, arriving, written, repair.unset, repair.preload, repair.made
        )
        self._has_begun = True
        if repair.made:
            change.begin(repair.made, repair.arriving, is_undoable=True)

    def close(
        self, records: Mapping[str, Record], reached: Stage | None, notify: Notify
    ) -> list[str]:
        if not self._has_begun:
            return []
        states = {records[step_id].state for step_id in (*self._changing, *self._deciding)}
        if reached is None or "failed" in states:
            self._take_back(notify)
        elif (reached == Stage.VERIFY and "pending" not in states) or self._awaits_restart(records):
            self._keep(notify)
        return []

    def _awaits_restart(self, records: Mapping[str, Record]) -> bool:
        """Then the proofs cannot be had, and the window goes no further."""
        is_done = all(records[step_id].state == "done" for step_id in self._changing)
        return is_done and any(one.state == "blocked" and one.problem for one in records.values())

    def _keep(self, notify: Notify) -> None:
        python, made = self._repair.python, self._repair.made
        self._repair.history.keep()
        self._has_begun = False
        if made:
            change.keep(made)
        now = replace(python).versions  # a copy has read nothing yet
        for text in outcome.compared(Path(python.prefix).name, python.versions, now).notices:
            notify(text)

    def _take_back(self, notify: Notify) -> None:
        made = self._repair.made
        if made and change.pending(made):
            change.take_back(made)
        self._repair.history.take_back()
        self._has_begun = False
        notify(_("The repair did not work, so everything was put back as it was."))
