"""The life of a change: begun with a snapshot, and then kept, taken back, or later undone.

A snapshot's folder is named after its phase, so one rename is all that a decision takes:

    pending ─► passed ─► undo ─► undoing ─► clearing-finished ─► returning
       └───────────────────────────────────► clearing ──────────────┘
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

from gpu_wizard.base import BadInput, WizardError, _, files
from gpu_wizard.environments import audit, proofs
from gpu_wizard.environments.changing import in_use, outcome, owner, snapshots
from gpu_wizard.environments.changing.backups import Backups, occasion
from gpu_wizard.environments.changing.carry import Before, Carry, plan_file, site_of
from gpu_wizard.environments.changing.outcome import Outcome
from gpu_wizard.environments.changing.snapshots import Intent, Restoration, Snapshot
from gpu_wizard.environments.contents import SITE_PACKAGES, Contents, fold
from gpu_wizard.model.environment import OWN_LOCK, RECEIPT, Environment, Receipt
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact, Lock

_FAILED = ("clearing", "pending")
_UNSETTLED = ("returning", "clearing-finished", "undoing", "passed", *_FAILED)


def pending(environment: Environment) -> Intent | None:
    return Snapshot(environment, "pending").intent()


def carry_of(environment: Environment) -> Carry:
    """Fixed when the change begins, because a half-changed environment no longer shows it."""
    intent = pending(environment)
    if intent and intent.carry.recipe == environment.recipe:
        return intent.carry
    return Before(environment).carry_for(environment.required_lock())


def begin(environment: Environment, arriving: list[Artifact], is_undoable: bool = False) -> None:
    in_use.require_changeable(environment.prefix)
    earlier = environment.installed()
    intent = Intent(
        occasion=occasion(),
        earlier=(earlier and earlier.recipe.python and earlier.recipe) or environment.recipe,
        carry=carry_of(environment),
        arriving=tuple(replace(file, url="") for file in arriving),
        reversible=environment.has_been_ready,
        is_undoable=is_undoable,
        owner=owner.this_process(),
    )
    snapshots.take(environment, intent)


def keep(environment: Environment) -> Outcome:
    return _settle(Snapshot(environment, "pending").become("passed"))


def take_back(environment: Environment) -> Outcome:
    return _settle(Snapshot(environment, "pending"))


def was_failing(environment: Environment) -> bool:
    """Before the pending change. Then there is no working state to go back to."""
    earlier = Snapshot(environment, "pending").contents().root / environment.proof_file.name
    known = proofs.read(earlier)
    frameworks = known.keys() - {proofs.PROJECT, proofs.PACKAGES}
    return not all(known[name].passed for name in frameworks)


def had_unfinished_project(environment: Environment) -> bool:
    """Then a part that still fails is no reason to take the change back."""
    folder = Snapshot(environment, "pending").contents().root
    receipt = files.load(folder / RECEIPT, Receipt)
    proof = proofs.read(folder / environment.proof_file.name).get(proofs.PROJECT)
    return bool(receipt and receipt.recipe.project) and not (proof and proof.passed)


def forget_earlier(environment: Environment) -> None:
    """For a new environment, in the place of one that the user has deleted."""
    Snapshot(environment, "undo").discard()


def can_undo(environment: Environment) -> bool:
    return Snapshot(environment, "undo").intent() is not None


def require_undoable(environment: Environment) -> None:
    if not can_undo(environment):
        raise BadInput(_("“{name}” has no changes to undo.").format(name=environment.name))


def undo(environment: Environment) -> Outcome:
    require_undoable(environment)
    if pending(environment):
        raise busy(environment.prefix)
    in_use.require_changeable(environment.prefix)
    return _settle(Snapshot(environment, "undo").become("undoing"))


def unsettled(home: Home) -> list[Snapshot]:
    folders = (folder for phase in _UNSETTLED for folder in home.snapshots.glob(f"*/{phase}"))
    return [Snapshot.at(folder, home) for folder in folders]


def is_abandoned(snapshot: Snapshot) -> bool:
    """A wizard that is still running may be between two pages, and has let go of the home."""
    intent = snapshot.intent()
    return snapshot.phase != "pending" or not (intent and owner.lives(intent.owner))


def is_ours(intent: Intent) -> bool:
    return owner.is_us(intent.owner)


def recover(home: Home) -> dict[str, Outcome]:
    """Finishes what a killed wizard left. The home must be locked."""
    for leftover in home.snapshots.glob("*/discarded"):
        files.remove(leftover)
    return {one.environment.name: _settle(one) for one in filter(is_abandoned, unsettled(home))}


def busy(prefix: Path) -> WizardError:
    message = _("Another copy of GPU Wizard is using {path}.").format(path=prefix)
    return WizardError("home-busy", message, _("Wait for it to finish, or close it."))


def _settle(snapshot: Snapshot) -> Outcome:
    intent, environment = snapshot.intent(), snapshot.environment
    if intent is None:  # damaged, but its files still show what there was
        then = files.load(snapshot.contents().root / RECEIPT, Receipt)
        now = environment.receipt() or then
        if not (then and now):
            snapshot.discard()
            return Outcome()
        carry = Carry(now.recipe)
        intent = Intent(occasion=occasion(), earlier=then.recipe, carry=carry, arriving=())
    if not environment.prefix.exists():  # the user has deleted it since
        snapshot.discard()
        return Outcome()
    if snapshot.phase == "passed" or not intent.reversible:
        return _finish(snapshot, intent)
    return _restore(snapshot, intent)


def _finish(snapshot: Snapshot, intent: Intent) -> Outcome:
    environment = replace(snapshot.environment, recipe=intent.carry.recipe)
    then, now = snapshot.contents(), Contents(environment.prefix)
    backups = Backups(environment, intent.occasion)
    site, theirs = site_of(environment), snapshot.theirs()
    for path in filter(partial(audit.is_edited, then, home=environment.home), then.walk()):
        if not then.has_same(path, now, SITE_PACKAGES.sub(site, path, count=1)):
            backups.keep(then, path)
    for path in theirs.walk():
        if fold(path) in now.listed and not theirs.has_same(path, now):
            backups.keep(theirs, path)
    result = Outcome()
    if intent.reversible:
        result = outcome.compared(environment.name, outcome.versions(then), outcome.versions(now))
        result.notices += _about_their_packages(intent, then, now)
    result.notices += backups.notices()
    files.remove(plan_file(environment))
    if intent.reversible and (intent.is_undoable or _description(then) != _description(now)):
        Snapshot(environment, "undo").discard()
        snapshot.become("undo")
    else:  # damaged files were put back, which nobody wants undone
        snapshot.discard()
    return result


def _about_their_packages(intent: Intent, then: Contents, now: Contents) -> list[str]:
    theirs, present = intent.carry.theirs, {*outcome.versions(now)}
    present.update(package.name for package in now.distributions)
    lines = [outcome.left_behind(one, then) for one in theirs if one.name not in present]
    names = [package.name for package in theirs]
    known = set(outcome.unmet(then, names, intent.earlier.python))
    unmet = outcome.unmet(now, names, intent.carry.recipe.python)
    return lines + [line for line in unmet if line not in known]


def _description(contents: Contents) -> object:
    receipt = files.load(contents.root / RECEIPT, Receipt)
    lock = files.load(contents.root / OWN_LOCK, Lock)
    locked = lock and sorted(file.file_name for file in lock.artifacts)
    return receipt and (receipt.recipe, [member.identity for member in receipt.members], locked)


def _restore(snapshot: Snapshot, intent: Intent) -> Outcome:
    restoration, name = Restoration(snapshot, intent), snapshot.environment.name
    later = outcome.versions(restoration.live)
    if intent.earlier == intent.carry.recipe and snapshot.contents().status(OWN_LOCK):
        files.remove(
            snapshot.environment.lock_file
        )  # or it would outrank that of the earlier state
    restoration.run()
    now = Contents(snapshot.environment.prefix)
    if snapshot.phase == "undoing":
        result = outcome.compared(name, later, outcome.versions(now))
    else:
        message = _(
            "The change to “{name}” did not finish, so the environment was restored to how it was."
        )
        result = Outcome(notices=[message.format(name=name)] if snapshot.phase in _FAILED else [])
    result.notices += restoration.lost
    result.notices += outcome.unmet(now, restoration.kept, intent.earlier.python)
    result.notices += restoration.backups.notices()
    return result
