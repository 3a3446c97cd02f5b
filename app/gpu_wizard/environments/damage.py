"""Finds out whether a step failed because installed files went bad, and lets a retry mend them."""

from collections.abc import Container, Sequence
from dataclasses import replace

from gpu_wizard.base import Problem, _, files
from gpu_wizard.engine.context import Context
from gpu_wizard.environments import audit
from gpu_wizard.environments.changing.snapshots import Snapshot
from gpu_wizard.environments.contents import Contents, fold
from gpu_wizard.model.environment import RECEIPT, Environment, Receipt
from gpu_wizard.model.lock import Kind

# Python trusts a .pyc whose header is whole. This frame shows that it could not read the rest.
_UNREADABLE_BYTECODE = "in _compile_bytecode"


def diagnose(
    failure: Problem, environment: Environment, kinds: Container[Kind], context: Context
) -> Problem | None:
    """Only packages of these kinds are meant to be whole by now."""
    context.log(_("Checking the installed files…"))
    found = [one for one in audit.damaged(environment, context.cancel) if one.kind in kinds]
    # A change that fails is taken back, which would otherwise bring the damage back too.
    earlier = Snapshot(environment, "pending").contents()
    if found:
        for kind in {one.kind for one in found}:
            environment.set_stamp(kind, "")
            # It shares the compiled files, and may be where the others came from.
            context.home.discard(context.home.unpacked(kind))
        _mark_if_shared(found, environment, earlier)
        message = _("Installed files are missing or changed ({count}), such as {path}.")
        message = message.format(count=len(found), path=found[0].path)
        remedy = _(
            "Retry to restore the original files. Your own edits are backed up first. "
            "If it happens again, check your virus scanner."
        )
    elif _UNREADABLE_BYTECODE in failure.details:
        for contents in (Contents(environment.prefix), earlier):
            contents.delete([path for path in contents.walk() if _is_bytecode(path)])
        message = _("One of Python’s cache files (.pyc) was damaged, so the wizard cleared them.")
        remedy = _("Please retry. Python will make them again.")
    else:
        return None
    return Problem("environment-damaged", message, remedy, failure.details)


def _mark_if_shared(
    found: Sequence[audit.Damage], environment: Environment, earlier: Contents
) -> None:
    """Damage that came only with the change leaves the earlier state as it is."""
    live, receipt = Contents(environment.prefix), files.load(earlier.root / RECEIPT, Receipt)
    if receipt is None:
        return
    stamps = dict(receipt.stamps)
    for kind, file in found:
        path = file.relative_to(environment.prefix).as_posix()
        if fold(path) in earlier.listed and (
            live.has_same(path, earlier) or not earlier.status(path)
        ):
            stamps[kind] = ""
    files.save(earlier.root / RECEIPT, replace(receipt, stamps=stamps))


def _is_bytecode(path: str) -> bool:
    return path.lower().startswith("lib/") and "/__pycache__/" in path and path.endswith(".pyc")
