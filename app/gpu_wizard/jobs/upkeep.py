"""Keeps a home's environments working: after a kill, after a move, and as others come and go."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base import WizardError, _, actions, edits, files, minor
from gpu_wizard.base.actions import Action, FileAction
from gpu_wizard.catalog import Catalog
from gpu_wizard.engine.run import problem_of
from gpu_wizard.environments import audit, conda_listing, private_files, shell_variables
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.configure import Configure
from gpu_wizard.environments.contents import Contents
from gpu_wizard.environments.install import finishing, without_secrets
from gpu_wizard.environments.relocate import Move, relocate
from gpu_wizard.environments.repairing import record
from gpu_wizard.model.build import Build
from gpu_wizard.model.environment import Environment, Member, Receipt, environments
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import Network


def described(home: Home, catalog: Catalog) -> list[Environment]:
    """The home's environments, each with the members that this catalog knows."""
    return [with_members(made, catalog) for made in environments(home)]


def with_members(environment: Environment, catalog: Catalog) -> Environment:
    members, receipt = environment.members, environment.receipt()
    if not members and receipt and receipt.version and environment.framework in catalog.frameworks:
        members = (Member(environment.framework, _build_of(receipt, environment, catalog)),)
    known = (member for member in members if catalog.accepts(member.framework, member.build))
    return replace(environment, members=tuple(known))


def tidy(home: Home, catalog: Catalog | None = None) -> list[str]:
    """For the start of any command. Given a catalog, it also repairs what has been moved."""
    if not home.is_ours:
        return []
    moved = catalog and any(made.has_moved() for made in environments(home))
    if not (
        moved or any(map(change.is_abandoned, change.unsettled(home))) or record.abandoned(home)
    ):
        return []
    try:
        with home.locked():
            notices = [text for done in change.recover(home).values() for text in done.notices]
            notices += record.recover(home)
            return notices + (renew(home, catalog) if catalog else [])
    except (WizardError, OSError):  # busy, full or read-only. The states still tell the truth.
        return []


def renew(home: Home, catalog: Catalog) -> list[str]:
    """Brings every environment in step with its place and its neighbours. The home is locked."""
    notices: list[str] = []
    for made in described(home, catalog):
        try:
            notices += _renew(made, catalog)
        except (WizardError, OSError) as error:  # which is no reason to give up on the others
            notices.append(f"{made.name}: {problem_of(error)}")
    return notices


def _renew(made: Environment, catalog: Catalog) -> Iterator[str]:
    receipt = made.receipt()
    if not (receipt and made.has_been_ready and made.python.exists()) or change.pending(made):
        return
    if made.has_moved():
        yield _follow_move(made, receipt)
    elif made.members and not receipt.members:
        _adopt(made)
    if made.members:
        _apply(Configure(title="", environment=made, catalog=catalog).actions_on(Network()))
        if not receipt.members:
            made.note(framework=made.framework, members=made.members)


def _follow_move(made: Environment, receipt: Receipt) -> str:
    old = made.place()
    made.home.check_usable([made.name])
    move = Move(old, str(made.prefix))
    made.note(place=old, framework=made.framework)  # pip's settings may be all that has told them
    relocate(made)
    if not receipt.members:
        _adopt(made)
    if Path(old).exists():  # a copy: what lies outside still belongs to the original
        made.note(outside=(), in_conda=False)
    else:
        for path in filter(Path.is_file, map(Path, receipt.outside)):
            edits.change(path, move.in_json(path.read_bytes()))
        shell_variables.follow(made.home, made.name, move.in_text)
        if receipt.in_conda:
            conda_listing.remove(Path(old))
            conda_listing.add(made)
    _apply(finishing(made))  # which notes the new place
    message = _("“{name}” was moved from {old} and now works in {new}.")
    return message.format(name=made.name, old=old, new=made.prefix)


def _adopt(made: Environment) -> None:
    """The first release shared every file with the cache, and kept no lock in the environment."""
    contents = Contents(made.prefix)
    for package in contents.packages:
        if any(audit.is_edited(contents, path, made.home) for path in contents.files_of(package)):
            made.home.discard(made.home.unpacked(package.kind))  # the edit is in there too
    private_files.separate(contents, contents.packages, threading.Event())
    if lock := made.lock():
        files.save(made.own_lock_file, without_secrets(lock))
    if not made.has_moved():
        _apply(finishing(made))


def _apply(work: Iterator[Action]) -> None:
    due = (one for one in work if isinstance(one, FileAction) and not actions.is_applied(one))
    actions.perform(due, start=lambda _argv, _command: None, log=lambda _line: None)


def _build_of(receipt: Receipt, environment: Environment, catalog: Catalog) -> Build:
    """The first release's receipt names only the version, the device and the CUDA release."""
    recipe = receipt.recipe
    alike = [
        replace(build, version=receipt.version)
        for build in catalog.builds(environment.framework)
        if (build.device, build.cuda) == (receipt.device, receipt.cuda)
        and minor(build.version) == minor(receipt.version)
        and recipe.platform in build.on
        and (build.source == "conda-forge") == any(receipt.version in line for line in recipe.conda)
    ]
    if alike:
        return alike[0]
    return Build(
        version=receipt.version,
        variant="",
        on=(recipe.platform,),
        python=recipe.python,
        device=receipt.device,
        cuda=receipt.cuda,
    )
