"""The steps that fill an environment from the cache. None of them uses the network."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from gpu_wizard.base import Cancelled, WizardError, _, files
from gpu_wizard.base.actions import Action, Call, Edit, Exists, Unless, Write
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import (
    archives,
    audit,
    bytecode,
    conda,
    damage,
    part_records,
    private_files,
    receipt_edits,
    wheels,
)
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.changing.carry import follow_python, site_of, transplant
from gpu_wizard.environments.changing.snapshots import Snapshot
from gpu_wizard.environments.contents import VENDOR_LIST, Contents, Package, identity
from gpu_wizard.environments.due import due, holds
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.environment import RECEIPT, Environment, Receipt
from gpu_wizard.model.lock import Artifact, Kind, Lock
from gpu_wizard.model.network import Network, public
from gpu_wizard.model.recipe import build_variables

_SOME_WHEELS = "some"  # a stamp that matches no lock, but says that the wheels present are whole


@dataclass(frozen=True, kw_only=True)
class _Fill(Step):
    """Installs the lock's files of one kind, and stamps the receipt once they are all in."""

    environment: Environment
    takes: ClassVar[Kind]
    replaces_files = True

    @property
    def script_list(self) -> str:
        """The list to which a script's downloads have added these files."""
        return f"{self.environment.name}.{self.takes}"

    def is_done(self) -> bool:
        lock = self.environment.lock()
        return lock is not None and holds(self.environment, lock, self.takes)


@dataclass(frozen=True, kw_only=True)
class CreateEnvironment(_Fill):
    kind: str = "create"
    takes = "conda"

    def is_done(self) -> bool:
        wanted, receipt = self.environment, self.environment.receipt()
        if not receipt or receipt.recipe != wanted.recipe:
            return False
        first = (wanted.framework, receipt.version, receipt.device, receipt.cuda)
        present = [member.identity for member in receipt.members] or [first]
        return present == [member.identity for member in wanted.members] and super().is_done()

    def run(self, context: Context) -> None:
        environment, lock = self.environment, self.environment.required_lock()
        artifacts = _arriving(environment, "conda", context)
        part_records.remove_unwanted(environment)
        environment.note(**self._description())
        files.save(environment.own_lock_file, without_secrets(lock))
        if artifacts:
            _fill(environment, "conda", artifacts, partial(self._link, artifacts, context), context)
        if not environment.recipe.wheels:  # so there is no step for the student's own
            _install_wheels(environment, context)

    def _link(self, artifacts: list[Artifact], context: Context) -> None:
        environment, contents = self.environment, Contents(self.environment.prefix)
        staying = change.carry_of(environment).staying
        # They may belong to another Python, or stand in for a conda package that is coming back.
        environment.set_stamp("wheel", "")
        contents.remove(contents.wheels)
        ours = (file.package for file in environment.required_lock().of_kind("conda"))
        environment.note(conda=tuple(sorted(ours)), wheels=())
        # Without their records, rattler links every package afresh, which mends missing files.
        contents = Contents(environment.prefix)
        contents.remove(package for package in contents.conda if package not in staying)
        for draft in environment.prefix.glob("conda-meta/prefix_record_*"):  # of a killed rattler
            files.remove(draft)
        theirs = [package.name for package in staying if package.kind == "conda"]
        conda.link(artifacts, environment.prefix, environment.recipe.platform, context, theirs)
        context.perform(finishing(environment))
        contents = Contents(environment.prefix)
        linked = (package for package in contents.conda if package.name not in theirs)
        private_files.separate(contents, linked, context.cancel)

    def script(self, network: Network) -> Iterator[Action]:
        environment = self.environment
        writing = Write(environment.receipt_file, files.document_text(self.receipt()))
        yield Unless([Exists(writing.path)], [writing])
        yield Call("create", [environment.prefix, self.script_list])
        yield from finishing(environment)

    def script_ending(self) -> Iterator[Action]:
        """The records by which the wizard knows that a script has done all of its work."""
        environment, lock = self.environment, self.environment.required_lock()
        yield Write(environment.own_lock_file, files.document_text(without_secrets(lock)))
        yield Edit(receipt_edits.forget_build_folders, [environment.prefix])
        for kind in sorted({file.kind for file in lock.artifacts}):
            yield Edit(receipt_edits.stamp, [environment.receipt_file, kind, lock.digest(kind)])

    def receipt(self) -> Receipt:
        """As it will be once everything in the lock is installed."""
        lock = self.environment.required_lock()
        from_conda = tuple(sorted(file.package for file in lock.of_kind("conda")))
        from_wheels = tuple(file.package for file in lock.of_kind("wheel"))
        return Receipt(**self._description(), conda=from_conda, wheels=from_wheels)

    def _description(self) -> dict[str, Any]:
        environment, build = self.environment, self.environment.members[0].build
        return {
            "recipe": environment.recipe,
            "framework": environment.framework,
            "version": build.version,
            "device": build.device,
            "cuda": build.cuda,
            "members": environment.members,
            "asked": environment.asked,
        }


@dataclass(frozen=True, kw_only=True)
class InstallWheels(_Fill):
    kind: str = "install"
    takes = "wheel"

    def commands(self) -> list[list[str]]:
        return [wheels.install_command(self.environment.python, _listing(self.environment))]

    def run(self, context: Context) -> None:
        _install_wheels(self.environment, context)

    def script(self, network: Network) -> Iterator[Action]:
        if self.environment.required_lock().of_kind(self.takes):
            variables = build_variables(self.environment.recipe.wheel_pages)
            settings = (f"{name}={value}" for name, value in variables.items())
            yield Call("install_wheels", [self.environment.prefix, self.script_list, *settings])


@dataclass(frozen=True, kw_only=True)
class UnpackArchives(_Fill):
    kind: str = "unpack"
    takes = "archive"

    def run(self, context: Context) -> None:
        artifacts = self.environment.required_lock().of_kind("archive")
        work = partial(self._unpack, artifacts, context)
        _fill(self.environment, "archive", artifacts, work, context)

    def _unpack(self, artifacts: list[Artifact], context: Context) -> None:
        environment, contents = self.environment, Contents(self.environment.prefix)
        contents.delete(contents.vendor_files)
        unpacked: set[str] = set()
        for artifact in artifacts:
            if context.cancel.is_set():
                raise Cancelled
            context.log(f"+ {artifact.package} {artifact.version}")
            archive, scratch = context.cache.path(artifact), context.home.temp / "archive"
            unpacked.update(archives.unpack(archive, environment.vendor, scratch))
            listing = "".join(f"vendor/{path}\n" for path in sorted(unpacked))
            write_atomically(environment.prefix / VENDOR_LIST, listing)

    def script(self, network: Network) -> Iterator[Action]:
        yield Call("unpack", [self.environment.prefix, self.script_list, self.environment.vendor])


def finishing(environment: Environment) -> Iterator[Action]:
    """What conda's packages need once they are linked."""
    yield conda.escaping_quotes(environment.prefix)
    yield Edit(receipt_edits.forget_build_folders, [environment.prefix])
    yield Edit(receipt_edits.record_entries, [environment.receipt_file])


def _install_wheels(environment: Environment, context: Context) -> None:
    lock, carry = environment.required_lock(), change.carry_of(environment)
    artifacts = _arriving(environment, "wheel", context)
    files.save(environment.own_lock_file, without_secrets(lock))

    def work() -> None:
        # An earlier build's wheels go first: cuDNN's for CUDA 12 and 13 share their file names.
        settled = {*map(identity, carry.wanted(lock)), *map(identity, carry.staying)}
        settled -= set(map(identity, artifacts))
        contents, built = Contents(environment.prefix), part_records.packages(environment)
        settled.update(identity(wheel) for wheel in contents.wheels if wheel.name in built)
        contents.remove(wheel for wheel in contents.wheels if identity(wheel) not in settled)
        theirs = tuple(package.name for package in carry.theirs if package.kind == "wheel")
        environment.note(
            wheels=tuple(file.package for file in lock.of_kind("wheel")), theirs=theirs
        )
        _link_wheels(artifacts, environment, context)
        _bring_back(carry.staying, environment)

    try:
        _fill(environment, "wheel", artifacts, work, context)
    except WizardError as error:  # uv starts the environment's Python, which may be at fault
        if error.problem.cause in UNEXPLAINED and (
            cause := damage.diagnose(error.problem, environment, ("conda",), context)
        ):
            raise WizardError.of(cause) from None
        raise
    bytecode.compile_frameworks(environment, artifacts, context)


def install_early(arrived: list[Artifact], environment: Environment, context: Context) -> None:
    """Some of a new environment's wheels. The step that installs them all will skip these."""
    environment.set_stamp("wheel", "")
    _link_wheels(arrived, environment, context)
    environment.set_stamp("wheel", _SOME_WHEELS)
    bytecode.compile_frameworks(environment, arrived, context)


def _link_wheels(artifacts: list[Artifact], environment: Environment, context: Context) -> None:
    variables = build_variables(environment.recipe.wheel_pages)
    wheels.install(artifacts, environment.python, _listing(environment), variables, context)
    contents, arrived = Contents(environment.prefix), set(map(identity, artifacts))
    new = (wheel for wheel in contents.distributions if identity(wheel) in arrived)
    private_files.separate(contents, new, context.cancel)


def _bring_back(staying: tuple[Package, ...], environment: Environment) -> None:
    then, now = Snapshot(environment, "pending").contents(), Contents(environment.prefix)
    present = set(map(identity, now.packages))
    for package in set(staying) & set(then.wheels):
        if identity(package) not in present:
            transplant(package, then, now, site_of(environment))
    follow_python(environment)


def _listing(environment: Environment) -> Path:
    return environment.lock_file.with_suffix(".txt")


def arriving(environment: Environment, forced: bool) -> list[Artifact]:
    """A step that the user has asked for again does all of its work, if the files are at hand."""
    if forced:
        wanted = change.carry_of(environment).wanted(environment.required_lock())
        if all(map(Cache(environment.home.files).has, wanted)):
            return wanted
    return due(environment)


def _arriving(environment: Environment, kind: Kind, context: Context) -> list[Artifact]:
    return [file for file in arriving(environment, context.forced) if file.kind == kind]


def _fill(
    environment: Environment,
    kind: Kind,
    artifacts: list[Artifact],
    work: Callable[[], None],
    context: Context,
) -> None:
    def attempt() -> None:
        try:
            work()
        except WizardError:
            _require_whole(artifacts, context.cache)
            raise

    environment.set_stamp(kind, "")
    _require_whole([file for file in artifacts if not context.cache.has(file)], context.cache)
    context.retry_without_cache(context.home.unpacked(kind), attempt)
    environment.set_stamp(kind, environment.required_lock().digest(kind))


def without_secrets(lock: Lock) -> Lock:
    """Students copy and share an environment's folder."""
    artifacts = (replace(file, url=file.url and public(file.url)) for file in lock.artifacts)
    return replace(lock, artifacts=tuple(artifacts))


def claim(environment: Environment) -> None:
    """Refuses a folder that is somebody else's."""
    prefix = environment.prefix
    names = os.listdir(prefix) if prefix.exists() else []  # noqa: PTH208
    if RECEIPT in names or all(name.startswith(RECEIPT) for name in names):
        return
    was_left = environment.name in environment.home.left and not Contents(prefix).packages
    if not (was_left or audit.came_from_our_cache(environment)):
        message = _("{path} already exists and was not created by GPU Wizard.").format(path=prefix)
        raise WizardError(
            "folder-taken", message, _("Move it somewhere else, or choose another folder.")
        )
    environment.note(entries=(RECEIPT,))  # it has been in use, and may hold the user's files


def _require_whole(artifacts: list[Artifact], cache: Cache) -> None:
    if damaged := [file.file_name for file in artifacts if not cache.recheck(file)]:
        message = _("The downloaded copy of {file} is missing or damaged.").format(file=damaged[0])
        remedy = _("Retry to download it again.")
        raise WizardError("cache-damaged", message, remedy) from None
