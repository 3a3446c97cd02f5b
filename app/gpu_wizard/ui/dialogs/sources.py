"""The sources, for a student who is in the middle of a set-up."""

from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialogs.dialog import Dialog
from gpu_wizard.ui.panels.sources import SourcesForm
from gpu_wizard.ui.session import Session


class SourcesDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(_("Download sources"), parent)
        self.form = SourcesForm(session)
        self.use = widgets.button(_("Use these sources"), self._apply, "primary")
        self.use.setDefault(True)
        buttons = widgets.row(None, widgets.button(_("Cancel"), self.reject), self.use)
        self.fill(self.form, None, buttons, width=600)

    def _apply(self) -> None:
        if self.form.apply():
            self.accept()
        else:
            self.grow()
