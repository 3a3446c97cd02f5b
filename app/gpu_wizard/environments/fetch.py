"""The steps that use the network: working out the files, and downloading them."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from gpu_wizard.base import _, files, minor
from gpu_wizard.base.actions import Action, Call
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Catalog
from gpu_wizard.download.routes import MirrorSelector
from gpu_wizard.download.transfer import Downloader, Transfer
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments import conda, head_start
from gpu_wizard.environments.changing.carry import Before, plan_file
from gpu_wizard.environments.downloading import announce, download, fetch
from gpu_wizard.environments.due import due
from gpu_wizard.environments.resolving import Resolution
from gpu_wizard.environments.room import check_room_for
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.environment import Environment, Member, step_id
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.machine import this_system
from gpu_wizard.model.network import Network, public
from gpu_wizard.model.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Resolve(Step):
    kind: str = "resolve"
    environment: Environment
    catalog: Catalog
    upgrade: bool = False
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool | None:
        environment, receipt = self.environment, self.environment.receipt()
        if environment.lock() is None:
            return False
        if self.upgrade:  # only the index knows whether there is anything newer
            return None
        if receipt is None or receipt.recipe in (environment.recipe, Recipe()):
            return True
        before = Before(environment)  # the student's packages have a say in a change
        return not before.theirs or before.planned() is not None

    def run(self, context: Context) -> None:
        context.retry_without_cache(context.home.lists, partial(self._resolve, context))
        artifacts = due(self.environment)  # so that the total is known before any download
        transfers = Downloader(context.cache, artifacts, context.network).transfers
        if transfers:
            announce(step_id("download", self.environment.name), transfers, context)

    def _resolve(self, context: Context) -> None:
        environment, before = self.environment, Before(self.environment)
        resolution = resolving(environment.recipe, environment.members, self.catalog, context)
        resolution.before = before if environment.has_been_ready else None
        if self.upgrade:
            resolution.newest = set(map(package_name, environment.recipe.wheels))
        lock = resolution.lock()
        files.remove(plan_file(environment))
        files.save(environment.lock_file, lock)
        if before.theirs:
            carry = before.carry(lock, resolution.staying, resolution.fetched)
            files.save(plan_file(environment), carry)

    def script(self, network: Network) -> Iterator[Action]:
        message = _("Files selected when this script was created: {count}")
        yield Call("say", [message.format(count=len(self.environment.required_lock().artifacts))])


@dataclass(frozen=True, kw_only=True)
class Download(Step):
    kind: str = "download"
    environment: Environment
    finding: Resolve | None = None
    others: tuple[Environment, ...] = ()  # those that will need room after this one
    may_build: bool = False  # a new environment, without waiting for the last file
    meanwhile: tuple[Step, ...] = ()  # later steps that need no files, and can get ahead
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool:
        return is_fetched(self.environment)

    def run(self, context: Context) -> None:
        environment = self.environment
        # The second time is for conda packages, which a change otherwise keeps as they are.
        for attempt in (context, replace(context, forced=True)):
            if self.finding and _needs_a_dropped_address(environment, context):
                self.finding.run(attempt)
        locked = (made for made in (environment, *self.others) if made.lock())
        check_room_for({file for made in locked for file in due(made)}, context.home)
        downloader = Downloader(context.cache, artifacts := due(environment), context.network)
        quiet = replace(context, emit=lambda _event: None, forced=False)
        try:
            with ExitStack() as alongside:
                alongside.enter_context(self._head_start(downloader.transfers, quiet))
                for step in self.meanwhile:
                    alongside.enter_context(head_start.getting_ahead(step, quiet))
                download(downloader, context)
        finally:
            if list(downloader.artifacts) != artifacts:
                self._keep_hashes({file.file_name: file for file in downloader.artifacts})

    def _head_start(
        self, transfers: Sequence[Transfer], context: Context
    ) -> AbstractContextManager[None]:
        environment = self.environment
        if not any(transfer.artifact.kind == "wheel" for transfer in transfers):
            return nullcontext()
        if self.may_build and not os.path.lexists(environment.prefix):
            return head_start.building(environment, transfers, context)
        return head_start.unpacking(environment, transfers, interpreter_for_uv(context), context)

    def _keep_hashes(self, fetched: dict[str, Artifact]) -> None:
        """Of the files whose source gave none."""
        environment = self.environment
        for path, plan in (
            (environment.lock_file, environment.lock()),
            (plan_file(environment), Before(environment).planned()),
        ):
            if plan:
                hashed = tuple(fetched.get(file.file_name, file) for file in plan.artifacts)
                files.save(path, replace(plan, artifacts=hashed))

    def script(self, network: Network) -> Iterator[Action]:
        for artifact in self.environment.required_lock().artifacts:
            yield fetch_in_script(f"{self.environment.name}.{artifact.kind}", artifact, network)


def resolving(
    recipe: Recipe, members: Sequence[Member], catalog: Catalog, context: Context
) -> Resolution:
    return Resolution(recipe, members, catalog, context, partial(interpreter_for_uv, context))


def fetch_in_script(listing: str, artifact: Artifact, network: Network) -> Call:
    assert artifact.sha256
    urls = dict.fromkeys(public(route.url) for route in MirrorSelector(network).routes(artifact))
    return Call("fetch", [listing, artifact.file_name, artifact.sha256, *urls])


def _needs_a_dropped_address(environment: Environment, context: Context) -> bool:
    """Whether a file that is still to come was listed by a source that no longer applies."""
    missing = (file for file in due(environment) if not context.cache.has(file))
    return any(
        file.listed_at not in (None, *context.network.addresses(file.source))
        for file in missing
        if file.source
    )


def is_fetched(environment: Environment) -> bool:
    cache = Cache(environment.home.files)
    return environment.lock() is not None and all(map(cache.has, due(environment)))


def interpreter_for_uv(context: Context) -> Path:
    """uv resolves for any platform, but only with some Python at hand. A packaged app has none."""
    if not getattr(sys, "frozen", False):
        return Path(sys.executable)
    prefix = context.home.lists / "python"
    python = prefix / ("python.exe" if sys.platform == "win32" else "bin/python")
    ready = prefix / "ready"
    if not (ready.exists() and python.exists()):
        files.remove(prefix)
        host = this_system()
        version = minor(host.system_version)
        recipe = Recipe(platform=host.platform, system_version=version, python="3.12")
        packages = fetch(conda.resolve(recipe, context), context.cache, context)
        conda.link(packages, prefix, recipe.platform, context)
        context.perform([conda.escaping_quotes(prefix)])
        ready.touch()
    return python
