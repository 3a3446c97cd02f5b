"""gpu-wizard list"""

from gpu_wizard.base import _, units
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments import storage
from gpu_wizard.environments.changing.change import can_undo
from gpu_wizard.jobs import overview, states, upkeep
from gpu_wizard.model import settings


def run(invocation: Invocation) -> Exit:
    invocation.tidy(repair_moves=False)
    workspace, catalog = invocation.workspace, invocation.workspace.catalog
    found, rows, lines = storage.measure(workspace.home), {}, []
    machine = workspace.machine() if found.environments else None
    for stored, size in found.environments.items():
        assert machine
        made, snapshot = upkeep.with_members(stored, catalog), found.snapshots[stored.name]
        state = states.state_of(made, machine, catalog)
        offer = states.gpu_offer(made, machine, catalog)
        rows[made.name] = {
            "python": str(made.python),
            "size_bytes": size,
            "frameworks": {
                member.framework: {"version": member.build.version, "device": member.build.device}
                for member in made.members
            },
            "state": state.word,
            "reason": state.reason or None,
            "offer": offer,
            "can_undo": can_undo(made),
            "snapshot_bytes": snapshot,
        }
        titles = (catalog.frameworks[one.framework].label(one.build) for one in made.members)
        heading = " · ".join(filter(None, (made.name, *titles, state.label, units.size(size))))
        undo = _("You can undo its last change. The backup for that takes up {size}.")
        undo = undo.format(size=units.size(snapshot)) if can_undo(made) else ""
        details = filter(None, (str(made.python), state.reason, offer, undo))
        lines.append("\n    ".join([heading, *details]))
    lines.append(f"{_('Cache')} · {units.size(found.cache_bytes)}")
    settings.note_environments(workspace.home)
    if missing := overview.missing_home(workspace.home):
        lines = [missing, _("If that folder is on another disk, connect the disk and try again.")]
    invocation.answer({"environments": rows, "cache_bytes": found.cache_bytes}, "\n".join(lines))
    return Exit.DONE
