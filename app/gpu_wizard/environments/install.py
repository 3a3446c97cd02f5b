"""The steps that fill an environment from the cache. None of them uses the network."""

import os
import re
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from packaging.utils import canonicalize_name

from gpu_wizard.base import files
from gpu_wizard.base.errors import Cancelled, WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import archives, audit, conda, wheels
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.environment import RECEIPT, Environment
from gpu_wizard.model.lock import Artifact, Kind, Lock


@dataclass(frozen=True, kw_only=True)
class _Fill(Step):
    """Installs the lock's files of one kind, and stamps the receipt once they are all in."""

    environment: Environment
    kind: ClassVar[Kind]

    def is_done(self) -> bool:
        lock = self.environment.lock()
        return lock is not None and _holds(self.environment, lock, self.kind)

    def run(self, context: Context) -> None:
        environment, lock = self.environment, self.environment.lock()
        assert lock
        _claim(environment)
        environment.set_stamp(self.kind, "")
        artifacts, cache = lock.of_kind(self.kind), context.cache
        _require_whole([each for each in artifacts if not cache.has(each)], cache)

        def attempt() -> None:
            try:
                self.fill(artifacts, context)
            except WizardError:
                _require_whole(artifacts, cache)
                raise

        context.distrusting(context.home.unpacked(self.kind), attempt)
        environment.set_stamp(self.kind, lock.digest(self.kind))

    @abstractmethod
    def fill(self, artifacts: list[Artifact], context: Context) -> None: ...


@dataclass(frozen=True, kw_only=True)
class CreateEnvironment(_Fill):
    build: Build
    kind = "conda"

    def fill(self, artifacts: list[Artifact], context: Context) -> None:
        environment = self.environment
        receipt = environment.receipt()
        if receipt and receipt.recipe != environment.recipe:
            _remove_wheels(environment, context)  # while the Python that they belong to is there
        build = self.build
        environment.note(
            recipe=environment.recipe, version=build.version, device=build.device, cuda=build.cuda
        )
        ours = {*(receipt.conda if receipt else ()), *(each.package for each in artifacts)}
        environment.note(conda=tuple(sorted(ours)))
        environment.set_stamp("wheel", "")  # a wheel may have to replace a conda package again
        if upgraded := audit.replacing_conda(environment):  # or two versions would be mixed
            _uninstall(upgraded, None, environment, context)
        # Without their records, rattler links every package afresh, which mends missing files.
        for artifact in artifacts:
            name = f"{artifact.package}-{artifact.version}-{artifact.record['build']}.json"
            files.remove(environment.prefix / "conda-meta" / name)
        for draft in environment.prefix.glob("conda-meta/prefix_record_*"):  # of a killed rattler
            files.remove(draft)
        theirs = _conda_packages(environment) - ours
        conda.link(artifacts, environment.prefix, environment.recipe.platform, context, theirs)
        _escape_quotes(environment.prefix)
        entries = {*(receipt.entries if receipt else ()), *audit.top_names(environment)}
        environment.note(entries=tuple(sorted(entries)))


@dataclass(frozen=True, kw_only=True)
class InstallWheels(_Fill):
    kind = "wheel"

    @property
    def listing(self) -> Path:
        return self.environment.lock_file.with_suffix(".txt")

    def commands(self) -> list[list[str]]:
        return [wheels.install_command(self.environment.python, self.listing)]

    def fill(self, artifacts: list[Artifact], context: Context) -> None:
        if not artifacts:  # conda has supplied them all
            return
        names = tuple(each.package for each in artifacts)
        _remove_wheels(self.environment, context, keep=names)
        self.environment.note(wheels=names)
        files.write_atomically(self.listing, wheels.requirements(artifacts, context.cache))
        failure = _("The Python packages could not be installed.")
        context.run(self.commands()[0], failure, variables=wheels.uv_variables(context))


@dataclass(frozen=True, kw_only=True)
class UnpackArchives(_Fill):
    kind = "archive"

    def fill(self, artifacts: list[Artifact], context: Context) -> None:
        vendor = self.environment.vendor
        files.remove(vendor)
        for artifact in artifacts:
            if context.cancel.is_set():
                raise Cancelled
            context.log(f"+ {artifact.package} {artifact.version}")
            archives.unpack(context.cache.path(artifact), vendor, context.home.temp / "archive")
        if (vendor / "lib").is_dir() and not self.environment.windows:
            (vendor / "lib64").symlink_to("lib")  # where nvcc looks


def is_installed(environment: Environment) -> bool:
    lock = environment.lock()
    kinds = {each.kind for each in lock.artifacts} if lock else set()
    return lock is not None and all(_holds(environment, lock, kind) for kind in kinds)


def _holds(environment: Environment, lock: Lock, kind: Kind) -> bool:
    if environment.stamp(kind) != lock.digest(kind) or not environment.python.exists():
        return False
    if kind == "archive":
        return environment.vendor.is_dir()
    receipt = environment.receipt()
    if kind == "conda":
        whole = {each.package for each in lock.of_kind(kind)} <= _conda_packages(environment)
        return whole and receipt is not None and receipt.recipe == environment.recipe
    # The student may upgrade a library such as numpy, but the framework must be our build.
    found = (path.stem.partition("-") for path in environment.site_packages.glob("*.dist-info"))
    present = {canonicalize_name(name): version for name, _dash, version in found}
    pinned = {
        canonicalize_name(re.split(r"[\[=]", each)[0])
        for each in lock.recipe.wheels
        if "==" in each
    }
    return all(
        present.get(name) == each.version if name in pinned else name in present
        for each in lock.of_kind(kind)
        for name in [canonicalize_name(each.package)]
    )


def _escape_quotes(prefix: Path) -> None:
    """conda writes the prefix into Python's own strings as it is, and O'Brien's would end them."""
    escaped = re.sub("['\"]", r"\\\g<0>", str(prefix))
    for path in prefix.glob("lib/python*/_sysconfigdata*.py") if escaped != str(prefix) else ():
        files.write_atomically(path, path.read_text("utf-8").replace(str(prefix), escaped))


def _conda_packages(environment: Environment) -> set[str]:
    return {path.stem.rsplit("-", 2)[0] for path in environment.prefix.glob("conda-meta/*.json")}


def _claim(environment: Environment) -> None:
    prefix = environment.prefix
    names = os.listdir(prefix) if prefix.exists() else []  # noqa: PTH208
    if RECEIPT in names or all(name.startswith(RECEIPT) for name in names):
        return
    if not audit.came_from_our_cache(environment):
        raise WizardError(
            "folder-taken",
            _("{path} already exists, and GPU Wizard did not make it.").format(path=prefix),
            _("Move it away, or choose another folder."),
        )
    environment.note(entries=(RECEIPT,))  # it has been in use, and may hold the user's files


def _require_whole(artifacts: list[Artifact], cache: Cache) -> None:
    if damaged := [each.file_name for each in artifacts if not cache.recheck(each)]:
        raise WizardError(
            "cache-damaged",
            _("{file} was missing or damaged in the cache.").format(file=damaged[0]),
            _("Retry, and it will be downloaded again."),
        ) from None


def _remove_wheels(environment: Environment, context: Context, keep: tuple[str, ...] = ()) -> None:
    """An earlier build's wheels must go: cuDNN's for CUDA 12 and 13 share their file names."""
    receipt = environment.receipt()
    stale = [name for name in (receipt.wheels if receipt else ()) if name not in keep]
    if stale and environment.python.exists():
        environment.set_stamp("wheel", "")
        _uninstall(stale, _("The earlier packages could not be removed."), environment, context)
    environment.note(wheels=())


def _uninstall(
    names: Iterable[str], failure: str | None, environment: Environment, context: Context
) -> None:
    argv = wheels.uv("uninstall", "--python", environment.python, *names)
    context.run(argv, failure, variables=wheels.uv_variables(context))
