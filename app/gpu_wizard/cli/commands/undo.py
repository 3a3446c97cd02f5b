"""gpu-wizard undo"""

from gpu_wizard.base import _
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs import undo
from gpu_wizard.model.environment import required


def run(invocation: Invocation) -> Exit:
    invocation.tidy(repair_moves=False)
    made = required(invocation.workspace.home, invocation.flag("environment"))
    if not invocation.flag("yes"):
        lines = undo.preview(made)
        invocation.tell(
            "\n    ".join([_("If you undo the last change, this will be the result:"), *lines])
        )
        invocation.confirm(_("Continue?"))
    outcome = undo.undo(made, invocation.workspace)
    changes = list(map(vars, outcome.differences))
    message = _("“{name}” has been restored to how it was before its last change.")
    done = message.format(name=made.name)
    document = {"environment": made.name, "changes": changes, "notices": outcome.notices}
    invocation.answer(document, "\n".join([*outcome.notices, done]))
    return Exit.DONE
