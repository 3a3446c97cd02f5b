"""The steps that fill a pack, and that take its files into a home."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace

from gpu_wizard.base import files
from gpu_wizard.base.errors import Cancelled, WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import at_least, numbers
from gpu_wizard.choose import Selection, Wish
from gpu_wizard.download.transfer import Downloader, Transfer
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Stage
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import fetch
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.pack import Entry, Pack
from gpu_wizard.model.recipe import Recipe

_USUAL_GLIBC = "2.28"


@dataclass(frozen=True, kw_only=True)
class AddToPack(Step):
    pack: Pack
    selection: Selection
    wish: Wish
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        build = self.selection.build
        assert build
        lock = fetch.resolve(portable(self.selection), context)
        cache = self.pack.cache
        missing = sum((x.size_bytes or 0) - cache.bytes_held(x) for x in lock.artifacts)
        fetch.require_room({self.pack.folder: missing})
        downloader = Downloader(cache, lock.artifacts, context.network)
        fetch.download(downloader, context)
        # With no address left, a mirror's password cannot travel on the stick.
        artifacts = tuple(replace(x.artifact, url="") for x in downloader.transfers)
        self.pack.add(
            [Entry(self.selection.framework, build, replace(lock, artifacts=artifacts))], self.wish
        )


def portable(selection: Selection) -> Recipe:
    """Files for an older glibc run on every newer one, so one entry serves more machines."""
    build, recipe = selection.build, selection.recipe
    assert build and recipe
    floor = max(build.glibc, _USUAL_GLIBC, key=numbers)
    on_linux = recipe.platform.startswith("linux") and at_least(recipe.system_version, floor)
    return replace(recipe, system_version=floor) if on_linux else recipe


@dataclass(frozen=True, kw_only=True)
class TakeFromPack(Step):
    """Copies and checks every file before any environment is touched."""

    pack: Pack
    environments: tuple[Environment, ...]
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool:
        return all(map(fetch.is_fetched, self.environments))

    def run(self, context: Context) -> None:
        due = [each for each in self.environments if not fetch.is_fetched(each)]
        locks = {each.lock_file: self.pack.lock_for(each.name, each.recipe) for each in due}
        artifacts = {x.file_name: x for lock in locks.values() for x in lock.artifacts}
        fetch.check_room_for(list(artifacts.values()), context.home)
        transfers = [Transfer(each) for each in artifacts.values()]
        for transfer in transfers:
            if not context.cache.has(transfer.artifact):
                self._copy(transfer, context.cache, context)
            transfer.held_bytes, transfer.done = transfer.artifact.size_bytes or 0, True
            fetch.announce(self.id, transfers, context)
        for path, lock in locks.items():
            files.save(path, lock)

    def _copy(self, transfer: Transfer, cache: Cache, context: Context) -> None:
        artifact, digest = transfer.artifact, hashlib.sha256()
        source, partial = self.pack.cache.path(artifact), cache.partial(artifact)
        partial.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError), source.open("rb") as original, partial.open("wb") as copy:
            while chunk := original.read(2**22):
                if context.cancel.is_set():
                    raise Cancelled
                digest.update(chunk)
                copy.write(chunk)
        if digest.hexdigest() != artifact.sha256:
            files.remove(partial)
            message = _("{file} is missing or damaged in the pack, so nothing was installed.")
            raise WizardError(
                "pack-damaged", message.format(file=artifact.file_name), _("Copy the pack again.")
            )
        cache.admit(artifact, partial)
