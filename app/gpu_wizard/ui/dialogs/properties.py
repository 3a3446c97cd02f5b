"""All that deviceQuery or a framework says about a card."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.model.results import GpuCheck, GpuReport
from gpu_wizard.ui import controls, widgets
from gpu_wizard.ui.dialogs.dialog import Dialog


class PropertiesDialog(Dialog):
    def __init__(self, check: GpuCheck, gpu: GpuReport, parent: QWidget) -> None:
        title = _("All properties") if check.measured_by else "deviceQuery"
        super().__init__(title, parent)
        self.table = controls.table(title, (_("Property"), _("Value")))
        controls.fill_table(self.table, [(_(name), value) for name, value in gpu.rows])
        # Queued, because the signal comes before every column has its new width.
        resized = self.table.horizontalHeader().sectionResized
        resized.connect(self.table.resizeRowsToContents, Qt.ConnectionType.QueuedConnection)
        copy = widgets.copy_button(_("Copy as text"), lambda: check.text)
        buttons = widgets.row(copy, None, widgets.button(_("Close"), self.accept, "primary"))
        listing = widgets.card(widgets.column(self.table))
        self.fill(widgets.label(gpu.name, "large"), listing, buttons, width=900, height=620)
