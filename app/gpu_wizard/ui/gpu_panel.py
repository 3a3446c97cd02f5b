"""The card's part of the Verify page: live sensors, measured speeds, and deviceQuery."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from gpu_wizard.base import _
from gpu_wizard.jobs import summary
from gpu_wizard.model.results import GpuCheck, Reading
from gpu_wizard.ui import plots, widgets


class SensorPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plots = {
            "utilization_percent": plots.LivePlot(_("Utilization"), "%", 58, least_top=100),
            "memory_gib": plots.LivePlot(_("Memory in use"), "GB", 58),
            "temperature_c": plots.LivePlot(_("Temperature"), "°C", 58, least_top=100),
            "power_w": plots.LivePlot(_("Power"), "W", 58),
        }
        self._legend = widgets.row()
        side_by_side = widgets.row(*self.plots.values(), spacing=14)
        inside = widgets.column(side_by_side, self._legend, spacing=2)
        self.setLayout(widgets.column(widgets.card(inside)))

    def add(self, readings: list[Reading]) -> None:
        for quantity, plot in self.plots.items():
            plot.add([getattr(reading, quantity) for reading in readings])
        if len(readings) > 1 and not self._legend.count():
            for index, reading in enumerate(readings):
                entry = widgets.label(f"● {index}: {reading.name}")
                entry.setStyleSheet(f"color: {plots.series_colour(index)}")
                self._legend.addWidget(entry)


def _wrapping_table() -> QTableWidget:
    table = QTableWidget(0, 2)
    table.setShowGrid(False)
    table.setAlternatingRowColors(True)
    table.setTabKeyNavigation(False)
    table.setAccessibleName("deviceQuery")
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setMinimumHeight(120)
    table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    columns, rows = table.horizontalHeader(), table.verticalHeader()
    columns.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    # Queued, because the signal comes before every column has its new width.
    columns.sectionResized.connect(table.resizeRowsToContents, Qt.ConnectionType.QueuedConnection)
    rows.setMinimumSectionSize(0)
    columns.hide()
    rows.hide()
    return table


class DevicePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._check = GpuCheck()
        self._picker = QComboBox()
        self._picker.setAccessibleName(_("Graphics card"))
        self._picker.activated.connect(lambda: self.show_check(self._check))
        self._speeds = widgets.column(spacing=3)
        self._listed: object = None
        self.table = _wrapping_table()
        self.result = widgets.label("deviceQuery", "strong")
        copy = widgets.copy_button(_("Copy as text"), lambda: self._check.text, "link")

        layout = widgets.row()
        speeds = widgets.column(self._picker, self._speeds, None, spacing=4)
        layout.addWidget(widgets.card(speeds), 5)
        query = widgets.column(widgets.row(self.result, copy), self.table, spacing=4)
        layout.addWidget(widgets.card(query), 7)
        self.setLayout(layout)

    def show_check(self, check: GpuCheck) -> None:
        self._check = check
        self.setVisible(bool(check.gpus))
        if not check.gpus:
            return
        if self._picker.count() != len(check.gpus):
            self._picker.clear()
            self._picker.addItems([f"{gpu.index}: {gpu.name}" for gpu in check.gpus])
        self._picker.setVisible(len(check.gpus) > 1)
        gpu = check.gpus[self._picker.currentIndex()]
        outcome = check.last_line if check.finished else "…"
        self.result.setText(f"deviceQuery: {outcome}")

        rows = [(_("Device"), gpu.name), *((_(name), value) for name, value in gpu.rows)]
        if rows != self._listed:
            self._listed = rows
            self.table.setRowCount(len(rows))
            for row, texts in enumerate(rows):
                for column, text in enumerate(texts):
                    self.table.setItem(row, column, QTableWidgetItem(text))
            self.table.resizeRowsToContents()

        widgets.clear(self._speeds)
        for name, text, speed in summary.speeds(gpu):
            self._speeds.addWidget(widgets.label(name, "strong"))
            self._speeds.addWidget(widgets.label(text, "muted"))
            if speed.share is not None:
                progress = widgets.bar(f"{name}: {text}")
                widgets.fill(progress, speed.share)
                self._speeds.addWidget(progress)
                self._speeds.addSpacing(3)
        if not self._speeds.count():
            waiting = _("Speed was not measured.") if check.finished else _("Measuring speed…")
            self._speeds.addWidget(widgets.label(waiting, "muted"))
