"""Puts an environment back as it was before its last change. It needs no network and no cache."""

from gpu_wizard.base import files
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.changing.outcome import Outcome, compared, package_of, versions
from gpu_wizard.environments.changing.snapshots import Snapshot
from gpu_wizard.environments.contents import Contents
from gpu_wizard.jobs import passwords, upkeep
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.journal import Journal


def preview(made: Environment) -> list[str]:
    """What the last change did, backwards."""
    change.require_undoable(made)
    snapshot = Snapshot(made, "undo")
    then, now = versions(snapshot.contents()), versions(Contents(made.prefix))
    intent = snapshot.intent()
    arrived = {file.package for file in intent.arriving} if intent else set()
    # What the student has added since stays, and so is not listed.
    now = {key: now[key] for key in now if key in then or package_of(key) in arrived}
    return compared(made.name, now, then, is_preview=True).notices


def undo(made: Environment, workspace: Workspace) -> Outcome:
    with workspace.home.locked():
        change.recover(workspace.home)
        outcome = change.undo(made)
        journal = files.load(workspace.home.journal, Journal)
        if journal and made.name in journal.spec.names:  # or "retry" would make the change again
            files.remove(workspace.home.journal)
            passwords.forget(workspace.home)
        outcome.notices += upkeep.renew(workspace.home, workspace.catalog)
    return outcome
