"""The steps that use the network: working out the files, and downloading them."""

import re
import sys
import tempfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_wizard.base import files, units
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import minor
from gpu_wizard.download.transfer import Downloader, Transfer
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Downloading, FileProgress, Stage
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import archives, conda, wheels
from gpu_wizard.environments import preunpack as ahead
from gpu_wizard.environments.install import is_installed
from gpu_wizard.hardware.detect import describe
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact, Lock
from gpu_wizard.model.recipe import Recipe

# Unpacked size over download size, measured on CUDA PyTorch (wheels) and CPU PyTorch (conda).
_UNPACKED_RATIO = {"wheel": 2.0, "archive": 2.5, "conda": 5.0}


@dataclass(frozen=True, kw_only=True)
class Resolve(Step):
    environment: Environment
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool:
        return self.environment.lock() is not None

    def run(self, context: Context) -> None:
        recipe = self.environment.recipe
        lock = context.distrusting(context.home.lists, lambda: resolve(recipe, context))
        files.save(self.environment.lock_file, lock)
        if not is_installed(self.environment):  # so that the total is known before any download
            transfers = Downloader(context.cache, lock.artifacts, context.network).transfers
            announce(f"download:{self.environment.name}", transfers, context)


@dataclass(frozen=True, kw_only=True)
class Download(Step):
    environment: Environment
    others: tuple[Environment, ...] = ()  # those that will need room after this one
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool:
        return is_fetched(self.environment)

    def run(self, context: Context) -> None:
        lock = self.environment.lock()
        assert lock
        due = (each.lock() for each in (self.environment, *self.others) if not is_installed(each))
        check_room_for({x for each in due if each for x in each.artifacts}, context.home)
        downloader = Downloader(context.cache, lock.artifacts, context.network)
        head_start: AbstractContextManager[None] = nullcontext()
        if lock.of_kind("wheel"):
            python = interpreter_for_uv(context)
            head_start = ahead.unpacking(downloader.transfers, lock.recipe, python, context)
        try:
            with head_start:
                download(downloader, context)
        finally:  # keeps the hashes of files whose source gave none
            artifacts = tuple(transfer.artifact for transfer in downloader.transfers)
            if artifacts != lock.artifacts:
                files.save(self.environment.lock_file, replace(lock, artifacts=artifacts))


def resolve(recipe: Recipe, context: Context) -> Lock:
    artifacts = conda.resolve(recipe, context)
    if recipe.wheels:
        artifacts += _wheels_beside(artifacts, recipe, context)
    for wanted in recipe.archives:
        artifacts += archives.resolve(wanted, recipe.platform, context)
    return Lock(recipe, tuple(artifacts))


def _wheels_beside(from_conda: list[Artifact], recipe: Recipe, context: Context) -> list[Artifact]:
    """A framework that conda supplies must not come again from PyPI, for an extra's sake."""
    has_torch = any(each.package == "pytorch" for each in from_conda)
    provided = ("torch", "torchvision", "torchaudio") if has_torch else ()
    for_python = (
        x
        for x in from_conda
        if has_torch and any(y.startswith("python ") for y in x.record.get("depends", ()))
    )
    held = {
        each.package: each.version for each in for_python if re.fullmatch(r"[\d.]+", each.version)
    }
    found = wheels.resolve(recipe, interpreter_for_uv(context), context, held, provided)
    return [each for each in found if held.get(each.package) != each.version]


def download(downloader: Downloader, context: Context) -> None:
    before = context.tally.downloaded_bytes

    def on_progress() -> None:
        fetched = sum(transfer.fetched_bytes for transfer in downloader.transfers)
        context.tally.downloaded_bytes = before + fetched
        announce(context.step_id, downloader.transfers, context)

    downloader.run(context.cancel, on_progress)


def is_fetched(environment: Environment) -> bool:
    lock, cache = environment.lock(), Cache(environment.home.files)
    return is_installed(environment) or bool(lock and all(map(cache.has, lock.artifacts)))


def check_room_for(artifacts: Collection[Artifact], home: Home) -> None:
    """Where hard links fail (across disks, and on FAT or exFAT), the environment is a copy."""
    cache = Cache(home.files)
    missing = sum((each.size_bytes or 0) - cache.bytes_held(each) for each in artifacts)
    unpacked = _unpacked_bytes(artifacts)
    needs = {home.cache: missing + unpacked}
    disks = {files.nearest_existing(path).stat().st_dev for path in (home.cache, home.envs)}
    if len(disks) > 1:
        needs[home.envs] = unpacked
    elif not _makes_hard_links(home.temp):
        needs[home.cache] += unpacked
    require_room(needs)


def _makes_hard_links(scratch: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        Path(folder, "file").touch()
        try:
            Path(folder, "link").hardlink_to(Path(folder, "file"))
        except OSError:
            return False
    return True


def require_room(needs: Mapping[Path, float]) -> None:
    for folder, needed in needs.items():
        if (free := files.free_bytes(folder)) < needed:
            message = _("About {needed} is needed in {path}, and only {free} is free.")
            raise WizardError(
                "no-disk-space",
                message.format(needed=units.size(needed), path=folder, free=units.size(free)),
                _("Free some space, or choose a folder on another disk."),
            )


def _unpacked_bytes(artifacts: Iterable[Artifact]) -> float:
    return sum((each.size_bytes or 0) * _UNPACKED_RATIO[each.kind] for each in artifacts)


def announce(step_id: str, transfers: Iterable[Transfer], context: Context) -> None:
    progress = (
        FileProgress(
            each.artifact.file_name,
            f"{each.artifact.package} {each.artifact.version}",
            each.artifact.size_bytes,
            each.held_bytes,
            each.done,
            each.error is not None,
        )
        for each in transfers
    )
    context.emit(Downloading(step_id, tuple(progress), context.tally.downloaded_bytes))


def interpreter_for_uv(context: Context) -> Path:
    """uv resolves for any platform, but only with some Python at hand. A packaged app has none."""
    if not getattr(sys, "frozen", False):
        return Path(sys.executable)
    prefix = context.home.lists / "python"
    python = prefix / ("python.exe" if sys.platform == "win32" else "bin/python")
    ready = prefix / "ready"
    if not (ready.exists() and python.exists()):
        files.remove(prefix)
        host = describe()
        system_version = minor(host.glibc or host.os_version)
        recipe = Recipe(platform=host.platform, system_version=system_version, python="3.12")
        downloader = Downloader(context.cache, conda.resolve(recipe, context), context.network)
        download(downloader, context)
        conda.link(
            [each.artifact for each in downloader.transfers], prefix, recipe.platform, context
        )
        ready.touch()
    return python
