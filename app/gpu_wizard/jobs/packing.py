"""The steps that fill a pack, and that take its files into a home."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse

from gpu_wizard.base import BadInput, Cancelled, WizardError, _, at_least, files, numbers
from gpu_wizard.choose import choose
from gpu_wizard.download.transfer import Transfer
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments import downloading, fetch, room
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.choice import Selection, sentences
from gpu_wizard.model.environment import Environment, Member
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.pack import Entry
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Spec

_USUAL_GLIBC = "2.28"


@dataclass(frozen=True, kw_only=True)
class AddToPack(Step):
    kind: str = "pack"
    pack: Pack
    selection: Selection
    spec: Spec
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        name, build, cache = self.selection.framework, self.selection.build, self.pack.cache
        assert build
        members = [Member(name, build)]
        lock = fetch.resolving(
            _portable(self.selection), members, self.pack.catalog, context
        ).lock()
        room.require_room({self.pack.folder: cache.bytes_missing(lock.artifacts)})
        # With no address left, a mirror's password cannot travel on the stick.
        held = (
            replace(file, url="", listed_at=None)
            for file in downloading.fetch(lock.artifacts, cache, context)
        )
        self.pack.add(Entry(name, build, replace(lock, artifacts=tuple(held))), self.spec)


def packing(pack: Pack, spec: Spec, machines: Iterable[Machine]) -> tuple[list[Step], list[str]]:
    """The steps, and sentences on what will still need the network."""
    steps: dict[Recipe, Step] = {}
    left_out, spec = [], pack.with_earlier_extras(spec)
    if len(spec.names) < len(spec.requests):
        raise BadInput(_("A pack cannot hold frameworks that share an environment."))
    for machine in machines:
        choice = choose(machine, spec, pack.catalog)
        if choice.driver.action != "keep":
            message = _("The driver for {system} is not in the pack, and needs the network.")
            left_out.append(message.format(system=machine.system_name))
        for selection in choice.selections:
            if not selection.build or selection.in_wsl:
                raise BadInput(f"{machine.system_name}: {' '.join(sentences(selection.reasons))}")
            framework = pack.catalog.installer_of(selection.framework, selection.build)
            if not framework.packable:
                raise BadInput(_("{name} cannot go into a pack.").format(name=selection.title))
            if framework.not_in_pack:
                left_out.append(_(framework.not_in_pack))
            name = f"{selection.title} ({selection.build.variant}, {machine.platform})"
            title, step_id = _("Download {name}").format(name=name), f"pack:{len(steps)}"
            step = AddToPack(id=step_id, title=title, pack=pack, selection=selection, spec=spec)
            steps.setdefault(_portable(selection), step)
    return list(steps.values()), left_out


def outdated(pack: Pack) -> list[str]:
    """A sentence for each build that was packed before the newest extras were."""
    again = _("{build} lacks the newest extras. Make the pack again with its machine file.")
    return [again.format(build=build) for build in pack.outdated()]


def _portable(selection: Selection) -> Recipe:
    """Files for an older glibc run on every newer one, so one entry serves more machines."""
    build, recipe = selection.build, selection.recipe
    assert build and recipe
    floor = max(build.glibc, _USUAL_GLIBC, key=numbers)
    on_linux = recipe.platform.startswith("linux") and at_least(recipe.system_version, floor)
    return replace(recipe, system_version=floor) if on_linux else recipe


@dataclass(frozen=True, kw_only=True)
class TakeFromPack(Step):
    """Copies and checks every file before any environment is touched."""

    kind: str = "download"
    pack: Pack
    environments: tuple[Environment, ...]
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool:
        return all(map(fetch.is_fetched, self.environments))

    def run(self, context: Context) -> None:
        due = filterfalse(fetch.is_fetched, self.environments)
        locks = {made.lock_file: self.pack.lock_for(made) for made in due}
        artifacts = {file.file_name: file for lock in locks.values() for file in lock.artifacts}
        room.check_room_for(artifacts.values(), context.home)
        transfers = list(map(Transfer, artifacts.values()))
        for transfer in transfers:
            if not context.cache.has(transfer.artifact):
                self._copy(transfer, context.cache, context)
            transfer.held_bytes, transfer.done = transfer.artifact.size_bytes or 0, True
            downloading.announce(self.id, transfers, context)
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
            message = message.format(file=artifact.file_name)
            raise WizardError("pack-damaged", message, _("Copy the pack again."))
        cache.admit(artifact, partial)
