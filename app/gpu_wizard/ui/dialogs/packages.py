"""Asks which packages to add to an environment."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from gpu_wizard.base import _
from gpu_wizard.catalog import Catalog
from gpu_wizard.jobs import editing
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.spec import Spec
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialogs.dialog import Dialog


class PackagesDialog(Dialog):
    asked = Signal(Spec)

    def __init__(self, made: Environment, catalog: Catalog, parent: QWidget) -> None:
        super().__init__("GPU Wizard", parent)
        self._made, self._catalog = made, catalog
        title = _("Add packages to “{name}”").format(name=made.name)
        self.names = QLineEdit(placeholderText="pandas matplotlib scikit-learn==1.5")
        self.names.setAccessibleName(_("Packages"))
        self.mistake = widgets.label("", "bad")
        about = _(
            "Type their names, or paste a “pip install” line. The wizard tests the environment "
            "afterwards, and takes the change back if anything breaks."
        )
        add = widgets.button(_("Add packages"), self._add, "primary")
        add.setDefault(True)
        buttons = widgets.row(None, widgets.button(_("Cancel"), self.reject), add)
        labels = widgets.label(title, "large"), widgets.label(about, "muted")
        self.fill(*labels, self.names, self.mistake, buttons, width=540)
        self.names.setFocus()

    def _add(self) -> None:
        with self.showing_mistakes(self.mistake):
            spec = editing.of(self._made, self._catalog)
            spec = editing.with_packages(spec, self.names.text(), self._catalog)
            self.accept()
            self.asked.emit(spec)
