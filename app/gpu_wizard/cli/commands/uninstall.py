"""gpu-wizard uninstall"""

from gpu_wizard.base import _
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.model import settings
from gpu_wizard.model.environment import environments


def run(invocation: Invocation) -> Exit:
    home, name = invocation.flags.home, invocation.flag("environment")
    names = [made.name for made in environments(home) if name in (None, made.name)]
    if names and invocation.is_attended:
        question = _("Remove {names} from {path}?")
        invocation.confirm(question.format(names=", ".join(names), path=home.root))
    kept = [str(path) for path in uninstall(home, name)]
    if not name and settings.load().home == str(home.root):
        settings.remember(home=None)
    removed = _("Removed: {names}.") if names else _("There was no environment to remove.")
    lines = [removed.format(names=", ".join(names))]
    lines += [_("Kept, because it is yours: {path}").format(path=path) for path in kept]
    invocation.answer({"removed": names, "kept": kept}, "\n".join(lines))
    return Exit.DONE
