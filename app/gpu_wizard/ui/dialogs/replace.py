"""Asks what to do about an environment that an install would change."""

from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.jobs.replacing import Replacement
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialogs.dialog import Dialog


class ReplaceDialog(Dialog):
    def __init__(self, change: Replacement, parent: QWidget) -> None:
        super().__init__("GPU Wizard", parent)
        self.keep_both = widgets.button(_("Keep both"), self.accept, "primary")
        self.replace = widgets.button(
            _("Add to it") if change.only_adds else _("Replace"), self.accept
        )
        title = widgets.label(_("“{name}” already exists.").format(name=change.name), "large")
        heading = widgets.label(_("Installing there would make these changes:"))
        lines = widgets.column(*map(widgets.label, change.lines), spacing=4)
        spare = _("If you keep both, the new environment will be called “{name}”.")
        about = widgets.label(spare.format(name=change.spare_name), "muted")
        cancel = widgets.button(_("Cancel"), self.reject)
        buttons = widgets.row(None, cancel, self.replace, self.keep_both)
        self.fill(title, heading, widgets.card(lines), about, buttons, width=540)
        self.keep_both.setFocus()
