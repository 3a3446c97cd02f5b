"""gpu-wizard clean"""

from gpu_wizard.base import _, units
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments import storage
from gpu_wizard.environments.changing.change import can_undo


def run(invocation: Invocation) -> Exit:
    home, before = invocation.flags.home, storage.measure(invocation.flags.home)
    undoable = list(filter(can_undo, before.environments))
    storage.clean(home, keep_snapshots=invocation.flag("keep_undo"))
    freed = before.cache_bytes - storage.measure(home).cache_bytes
    lines = [_("Freed {size}.").format(size=units.size(freed))]
    gone = _("The last change to “{name}” can no longer be undone.")
    lines += [gone.format(name=made.name) for made in undoable if not can_undo(made)]
    invocation.answer({"freed_bytes": freed}, "\n".join(lines))
    return Exit.DONE
