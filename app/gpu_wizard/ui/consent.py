"""Shows what will change outside the home, before anything does."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from gpu_wizard.base.i18n import _
from gpu_wizard.engine.run import Run
from gpu_wizard.jobs import summary
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialog import Dialog


class ConsentDialog(Dialog):
    def __init__(self, changes: Sequence[str], run: Run, parent: QWidget) -> None:
        super().__init__("GPU Wizard", parent)
        notices, commands = [], run.admin_commands()
        if changes:
            undoable = _("The packages are recorded first, and can be put back afterwards.")
            notices.append(widgets.notice("note", _("The repair will change:"), undoable))
        if commands:
            due = run.in_state("pending", "blocked", "failed")
            purpose = _("An administrator must allow this: {steps}").format(
                steps=" · ".join(step.title for step in due if step.admin)
            )
            explanation = _(
                "The system asks for the password once, after the download. "
                "You need not understand the commands."
            )
            notices.append(widgets.notice("shield", purpose, explanation))
        self.commands = widgets.text_box(
            _("The repair will change:")
            if changes
            else _("These commands will run as administrator:")
        )
        self.commands.setPlainText("\n".join([*changes, *map(summary.command_line, commands)]))
        self.agree = widgets.button(_("Continue"), self.accept, "primary")
        buttons = widgets.row(None, widgets.button(_("Cancel"), self.reject), self.agree)
        self.fill(*notices, self.commands, buttons, width=720, height=380)
        self.agree.setFocus()


def with_consent(
    run: Run | None, parent: QWidget, then: Callable[[], object], changes: Sequence[str] = ()
) -> None:
    if not run or not (changes or run.admin_commands()):
        then()
        return
    dialog = ConsentDialog(changes, run, parent)
    dialog.accepted.connect(then)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
