"""With no command: the window if there can be one, or else the wizard in the terminal."""

from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.ui.preflight import why_no_window


def wizard(invocation: Invocation) -> Exit:
    if reason := why_no_window():
        if not invocation.is_attended:
            raise WizardError("no-window", reason, _("Without a window: gpu-wizard install torch"))
        from gpu_wizard.cli import terminal

        invocation.tell(reason)
        invocation.tell(_("The wizard runs in this terminal instead. Ctrl+C stops it."))
        return terminal.wizard(invocation)
    from gpu_wizard.ui import application
    from gpu_wizard.ui.session import Session

    qt = application.create()
    session = Session(invocation.options, resume=bool(invocation.flag("resume")))
    return Exit.FAILED if application.run(qt, session) else Exit.DONE
