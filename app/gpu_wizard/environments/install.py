"""The steps that fill an environment from the cache. None of them uses the network."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from packaging.utils import canonicalize_name

from gpu_wizard.base import Cancelled, WizardError, _, edits, files
from gpu_wizard.base.actions import Action, Call, Edit, Exists, Unless, Write
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.requirements import package_name, pinned_version
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import archives, audit, conda, receipt_edits, wheels
from gpu_wizard.model.build import Build
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.environment import RECEIPT, Environment, Receipt
from gpu_wizard.model.lock import Artifact, Kind, Lock
from gpu_wizard.model.network import Network


@dataclass(frozen=True, kw_only=True)
class _Fill(Step):
    """Installs the lock's files of one kind, and stamps the receipt once they are all in."""

    environment: Environment
    takes: ClassVar[Kind]

    @property
    def script_list(self) -> str:
        """The list to which a script's downloads have added these files."""
        return f"{self.environment.name}.{self.takes}"

    def is_done(self) -> bool:
        lock = self.environment.lock()
        return lock is not None and _holds(self.environment, lock, self.takes)

    def run(self, context: Context) -> None:
        environment, lock = self.environment, self.environment.required_lock()
        _claim(environment)
        environment.set_stamp(self.takes, "")
        artifacts, cache = lock.of_kind(self.takes), context.cache
        _require_whole([file for file in artifacts if not cache.has(file)], cache)

        def attempt() -> None:
            try:
                self.fill(artifacts, context)
            except WizardError:
                _require_whole(artifacts, cache)
                raise

        context.retry_without_cache(context.home.unpacked(self.takes), attempt)
        environment.set_stamp(self.takes, lock.digest(self.takes))

    @abstractmethod
    def fill(self, artifacts: list[Artifact], context: Context) -> None: ...


@dataclass(frozen=True, kw_only=True)
class CreateEnvironment(_Fill):
    kind: str = "create"
    build: Build
    takes = "conda"

    def fill(self, artifacts: list[Artifact], context: Context) -> None:
        environment = self.environment
        receipt = environment.receipt()
        if receipt and receipt.recipe != environment.recipe:
            _remove_wheels(environment, context)  # while the Python that they belong to is there
        ours = {*(receipt.conda if receipt else ()), *(file.package for file in artifacts)}
        environment.note(**self._description(), conda=tuple(sorted(ours)))
        environment.set_stamp("wheel", "")  # a wheel may have to replace a conda package again
        upgraded = audit.replacing_conda(environment)  # or two versions would be mixed
        wheels.uninstall(upgraded, environment.python, context, may_fail=True)
        # Without their records, rattler links every package afresh, which mends missing files.
        for artifact in artifacts:
            name = f"{artifact.package}-{artifact.version}-{artifact.record['build']}.json"
            files.remove(environment.prefix / "conda-meta" / name)
        for draft in environment.prefix.glob("conda-meta/prefix_record_*"):  # of a killed rattler
            files.remove(draft)
        theirs = _conda_packages(environment) - ours
        conda.link(artifacts, environment.prefix, environment.recipe.platform, context, theirs)
        context.perform(self._finishing())

    def script(self, network: Network) -> Iterator[Action]:
        environment = self.environment
        writing = Write(environment.receipt_file, files.document_text(self.receipt()))
        yield Unless([Exists(writing.path)], [writing])
        yield Call("create", [environment.prefix, self.script_list])
        yield from self._finishing()

    def receipt(self) -> Receipt:
        """As it will be once everything in the lock is installed."""
        lock = self.environment.required_lock()
        from_conda = tuple(sorted(file.package for file in lock.of_kind("conda")))
        from_wheels = tuple(file.package for file in lock.of_kind("wheel"))
        return Receipt(**self._description(), conda=from_conda, wheels=from_wheels)

    def _description(self) -> dict[str, Any]:
        environment, build = self.environment, self.build
        return {
            "recipe": environment.recipe,
            "framework": environment.framework,
            "version": build.version,
            "device": build.device,
            "cuda": build.cuda,
        }

    def _finishing(self) -> Iterator[Action]:
        # The quote in O'Brien's home would end Python's own strings.
        strings = "lib/python*/_sysconfigdata*.py"
        yield Edit(edits.escape_prefix, [self.environment.prefix, strings, "'\""])
        yield Edit(receipt_edits.record_entries, [self.environment.receipt_file])


@dataclass(frozen=True, kw_only=True)
class InstallWheels(_Fill):
    kind: str = "install"
    takes = "wheel"

    @property
    def listing(self) -> Path:
        return self.environment.lock_file.with_suffix(".txt")

    def commands(self) -> list[list[str]]:
        return [wheels.install_command(self.environment.python, self.listing)]

    def fill(self, artifacts: list[Artifact], context: Context) -> None:
        if not artifacts:  # conda has supplied them all
            return
        names = tuple(wheel.package for wheel in artifacts)
        _remove_wheels(self.environment, context, keep=names)
        self.environment.note(wheels=names)
        write_atomically(self.listing, wheels.requirements(artifacts, context.cache))
        wheels.run_uv(self.commands()[0], _("The Python packages could not be installed."), context)

    def script(self, network: Network) -> Iterator[Action]:
        if self.environment.required_lock().of_kind(self.takes):
            yield Call("install_wheels", [self.environment.prefix, self.script_list])


@dataclass(frozen=True, kw_only=True)
class UnpackArchives(_Fill):
    kind: str = "unpack"
    takes = "archive"

    def fill(self, artifacts: list[Artifact], context: Context) -> None:
        vendor = self.environment.vendor
        files.remove(vendor)
        for artifact in artifacts:
            if context.cancel.is_set():
                raise Cancelled
            context.log(f"+ {artifact.package} {artifact.version}")
            archives.unpack(context.cache.path(artifact), vendor, context.home.temp / "archive")

    def script(self, network: Network) -> Iterator[Action]:
        yield Call("unpack", [self.environment.prefix, self.script_list, self.environment.vendor])


def is_installed(environment: Environment) -> bool:
    lock = environment.lock()
    kinds = {file.kind for file in lock.artifacts} if lock else set()
    return lock is not None and all(_holds(environment, lock, kind) for kind in kinds)


def _holds(environment: Environment, lock: Lock, kind: Kind) -> bool:
    if environment.stamp(kind) != lock.digest(kind) or not environment.python.exists():
        return False
    if kind == "archive":
        return environment.vendor.is_dir()
    wanted = {file.package: file.version for file in lock.of_kind(kind)}
    if kind == "conda":
        receipt, whole = environment.receipt(), wanted.keys() <= _conda_packages(environment)
        return whole and receipt is not None and receipt.recipe == environment.recipe
    # The student may upgrade a library such as numpy, but the framework must be our build.
    found = (path.stem.partition("-") for path in environment.site_packages.glob("*.dist-info"))
    present: dict[str, str] = {canonicalize_name(name): version for name, _dash, version in found}
    pinned = wanted.keys() & map(package_name, filter(pinned_version, lock.recipe.wheels))
    return wanted.keys() <= present.keys() and all(present[name] == wanted[name] for name in pinned)


def _conda_packages(environment: Environment) -> set[str]:
    return {path.stem.rsplit("-", 2)[0] for path in environment.prefix.glob("conda-meta/*.json")}


def _claim(environment: Environment) -> None:
    prefix = environment.prefix
    names = os.listdir(prefix) if prefix.exists() else []  # noqa: PTH208
    if RECEIPT in names or all(name.startswith(RECEIPT) for name in names):
        return
    if not audit.came_from_our_cache(environment):
        message = _("{path} already exists, and GPU Wizard did not make it.").format(path=prefix)
        raise WizardError("folder-taken", message, _("Move it away, or choose another folder."))
    environment.note(entries=(RECEIPT,))  # it has been in use, and may hold the user's files


def _require_whole(artifacts: list[Artifact], cache: Cache) -> None:
    if damaged := [file.file_name for file in artifacts if not cache.recheck(file)]:
        message = _("{file} was missing or damaged in the cache.").format(file=damaged[0])
        remedy = _("Retry, and it will be downloaded again.")
        raise WizardError("cache-damaged", message, remedy) from None


def _remove_wheels(environment: Environment, context: Context, keep: tuple[str, ...] = ()) -> None:
    """An earlier build's wheels must go: cuDNN's for CUDA 12 and 13 share their file names."""
    receipt = environment.receipt()
    stale = [name for name in (receipt.wheels if receipt else ()) if name not in keep]
    for record in list(audit.torn_records(environment, {*stale, *keep})):
        files.remove(record.parent)
    if stale and environment.python.exists():
        environment.set_stamp("wheel", "")
        wheels.uninstall(stale, environment.python, context)
    environment.note(wheels=())
