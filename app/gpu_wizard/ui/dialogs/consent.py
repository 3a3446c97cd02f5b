"""Shows what will change outside the home, and helps a student to ask an administrator for it."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.jobs import summary
from gpu_wizard.jobs.plan import note_for_administrator
from gpu_wizard.ui import controls, widgets
from gpu_wizard.ui.dialogs.dialog import Dialog


class ConsentDialog(Dialog):
    def __init__(self, changes: Sequence[str], run: Run, parent: QWidget) -> None:
        super().__init__("GPU Wizard", parent)
        notices, commands = [], run.admin_commands()
        if changes:
            undoable = _(
                "The wizard notes your packages first, so you can restore them afterwards."
            )
            notices.append(widgets.notice("note", _("The repair will change:"), undoable))
        if commands:
            due = run.in_state("pending", "blocked", "failed")
            titles = " · ".join(step.title for step in due if step.admin)
            purpose = _("These steps need administrator rights: {steps}").format(steps=titles)
            explanation = _(
                "You will be asked for the password once, after the download. "
                "You do not need to understand the commands."
            )
            notices.append(widgets.notice("shield", purpose, explanation))
        as_administrator = _("These commands will run as administrator:")
        self.commands = controls.text_box(
            _("The repair will change:") if changes else as_administrator
        )
        self.commands.setPlainText("\n".join([*changes, *map(summary.command_line, commands)]))
        action = _("Repair") if changes else _("Allow and install")
        self.agree = widgets.button(action, self.accept, "primary")
        buttons = widgets.row(None, widgets.button(_("Cancel"), self.reject), self.agree)
        self.fill(*notices, self.commands, buttons, width=720, height=380)
        self.agree.setFocus()


def with_consent(
    run: Run, parent: QWidget, then: Callable[[], object], changes: Sequence[str] = ()
) -> None:
    if not (changes or run.admin_commands()):
        then()
        return
    dialog = ConsentDialog(changes, run, parent)
    dialog.accepted.connect(then)
    dialog.open()


def note_buttons(steps: Iterable[Step]) -> list[QWidget]:
    """One, or none if the steps write no note."""
    if note := note_for_administrator(steps):
        return [widgets.copy_button(_("Copy a note for the administrator"), lambda: note)]
    return []
