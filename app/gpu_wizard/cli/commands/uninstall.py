"""gpu-wizard uninstall"""

from gpu_wizard.base import _
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments.repairing.record import repaired_pythons
from gpu_wizard.environments.uninstall import chosen, uninstall
from gpu_wizard.jobs import overview, upkeep
from gpu_wizard.model import settings


def run(invocation: Invocation) -> Exit:
    home, name = invocation.flags.home, invocation.flag("environment")
    invocation.tidy(repair_moves=False)
    missing = overview.missing_home(home)
    names = [made.name for made in chosen(home, name)]
    if not name and (repaired := repaired_pythons(home)):
        warning = _(
            "The doctor has repaired these Pythons. They will stay as they are, "
            "but “gpu-wizard doctor --restore” will no longer be able to undo that:"
        )
        invocation.tell("\n    ".join([warning, *map(str, repaired)]))
        if not names:
            invocation.confirm(_("Continue?"))
    if names and invocation.is_attended:
        question = _("Remove {names} from {path}?")
        invocation.tell(
            _("Any packages you added will be removed too. Your own files will be kept.")
        )
        invocation.confirm(question.format(names=_(", ").join(names), path=home.root))
    kept = [str(path) for path in uninstall(home, name)]
    if name and home.is_ours:  # the others may have had the use of its toolkit
        with home.locked():
            upkeep.renew(home, invocation.workspace.catalog)
    settings.note_environments(home)
    if not (name or missing):  # or the environments would be left where nothing leads to them
        settings.forget_home(home)
    removed = _("Removed: {names}.") if names else _("There was no environment to remove.")
    lines = [missing or removed.format(names=_(", ").join(names))]
    lines += [_("Kept, because it belongs to you: {path}").format(path=path) for path in kept]
    invocation.answer({"removed": names, "kept": kept}, "\n".join(lines))
    return Exit.DONE
