"""Asks which packages go with the frameworks."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from gpu_wizard.base import _
from gpu_wizard.catalog import Catalog
from gpu_wizard.jobs import editing
from gpu_wizard.model.spec import Spec
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialogs.dialog import Dialog


class PackagesDialog(Dialog):
    asked = Signal(Spec)

    def __init__(
        self, title: str, action: str, spec: Spec, catalog: Catalog, parent: QWidget
    ) -> None:
        super().__init__("GPU Wizard", parent)
        self._spec, self._catalog = spec, catalog
        self.names = QLineEdit(" ".join(spec.packages))
        self.names.setPlaceholderText("pandas matplotlib scikit-learn==1.5")
        self.names.setAccessibleName(_("Packages"))
        self.mistake = widgets.label("", "bad")
        about = _(
            "Type their names, or paste a “pip install” line. The wizard tests the environment "
            "afterwards, and takes the change back if anything breaks."
        )
        agree = widgets.button(action, self._agree, "primary")
        agree.setDefault(True)
        buttons = widgets.row(None, widgets.button(_("Cancel"), self.reject), agree)
        labels = widgets.label(title, "large"), widgets.label(about, "muted")
        self.fill(*labels, self.names, self.mistake, buttons, width=540)
        self.names.setFocus()

    def _agree(self) -> None:
        spec, typed = replace(self._spec, packages=()), self.names.text().strip()
        with self.showing_mistakes(self.mistake):
            # Left as they were, they are not parsed again: a course's may have markers.
            if typed and typed == " ".join(self._spec.packages):
                spec = self._spec
            elif typed or not self._spec.packages:
                spec = editing.with_packages(spec, typed, self._catalog)
            self.accept()
            self.asked.emit(spec)
