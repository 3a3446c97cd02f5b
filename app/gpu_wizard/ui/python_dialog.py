"""Asks which of the student's own Pythons to check."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from gpu_wizard.base import _
from gpu_wizard.environments.probes import interpreter
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialog import Dialog


class PythonDialog(Dialog):
    def __init__(self, known: list[str], parent: QWidget) -> None:
        super().__init__(_("Check an existing Python"), parent)
        self.paths = QComboBox(editable=True)
        self.paths.setAccessibleName(_("Path of the Python"))
        narrow = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        self.paths.setSizeAdjustPolicy(narrow)
        self.paths.addItems(known)
        self.check = widgets.button(_("Check"), self.accept, "primary")
        self.check.setDefault(True)
        self.check.setEnabled(bool(known))
        self.paths.currentTextChanged.connect(
            lambda text: self.check.setEnabled(bool(text.strip()))
        )
        hint = _(
            "Not in the list? Browse to the file called python or python.exe in your "
            "environment’s folder, or paste the path that VS Code or PyCharm shows."
        )
        lead = widgets.label(_("Pick the Python that you use. Checking changes nothing in it."))
        picking = widgets.row(self.paths, widgets.button(_("Browse…"), self._browse))
        buttons = widgets.row(None, widgets.button(_("Cancel"), self.reject), self.check)
        self.fill(lead, picking, widgets.label(hint, "muted"), buttons, width=600)

    @property
    def python(self) -> Path:
        # Explorer's "Copy as path" adds quotes.
        return interpreter(Path(self.paths.currentText().strip().strip("\"'")))

    def _browse(self) -> None:
        options = QFileDialog.Option.DontResolveSymlinks  # a venv's python is a link
        path, _filter = QFileDialog.getOpenFileName(self, self.windowTitle(), options=options)
        if path:
            self.paths.setCurrentText(path)
