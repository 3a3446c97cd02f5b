"""Verify's two smaller cards: measured speeds, and the key figures of the card or the computer."""

from collections.abc import Iterable, Iterator, Sequence

import psutil
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QLayout, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.jobs import device_table, summary
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.results import GpuCheck, GpuReport, ProbeResult, Verification
from gpu_wizard.ui import focus, widgets
from gpu_wizard.ui.dialogs.properties import PropertiesDialog

_FIGURES_PER_ROW = 3


class ResultCards(QWidget):
    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self._machine, self._found, self._why_cpu = machine, Verification(), ""
        self._shown: object = None  # what the cards were last built from
        self._card = 0  # the one of `_tested` that is shown
        self._tested: list[tuple[GpuCheck, GpuReport]] = []
        self.left, self._right = widgets.column(spacing=4), widgets.column(spacing=4)
        self._cards = widgets.card(self.left), widgets.card(self._right)
        layout = widgets.row(spacing=12)
        for card in self._cards:
            layout.addWidget(card, 1)
        self.setLayout(layout)

    def show_found(self, found: Verification, why_cpu: str = "") -> None:
        """`why_cpu` takes the place of the speeds, where no GPU was used."""
        shown = (found.check, found.frameworks, why_cpu, self._card)
        if shown == self._shown:
            return
        self._found, self._shown, self._why_cpu = found, shown, why_cpu
        results = list(found.frameworks.values())
        self._tested = [(check, gpu) for check in device_table.checks(found) for gpu in check.gpus]
        with focus.kept(self, self):
            widgets.clear(self.left)
            widgets.clear(self._right)
            if self._tested:
                self._card = min(self._card, len(self._tested) - 1)
                self._show_speeds(*self._tested[self._card], results)
            else:
                self._show_without_card(results, why_cpu)
            if self._tested and self._tested[self._card][1].figures:
                self._show_figures(*self._tested[self._card])
            else:
                self._show_computer(results)
        self._cards[0].setVisible(bool(self.left.count()))

    def _show_speeds(self, check: GpuCheck, gpu: GpuReport, results: Sequence[ProbeResult]) -> None:
        words = _("Speed, against this card’s limit")
        if check.measured_by:
            words = _("Speed, measured with {name}").format(name=check.measured_by)
        title = widgets.row(widgets.label(words, "strong"))
        self.left.addLayout(title)
        if len(self._tested) > 1:
            title.addWidget(self._picker())
        bars = [_bar(name, text, speed.share) for name, text, speed in summary.speeds(gpu)]
        for part in (*bars, *_training(results)):
            self.left.addLayout(part)
        if not bars:
            waiting = _("Speed was not measured.") if check.finished else _("Measuring speed…")
            self.left.addWidget(widgets.label(waiting, "muted"))
        self.left.addStretch(1)

    def _show_figures(self, check: GpuCheck, gpu: GpuReport) -> None:
        title = _("This GPU") if check.measured_by else "deviceQuery"
        heading = widgets.row(widgets.label(title, "strong", wrap=False))
        if check.finished and not check.measured_by:
            verdict = ("FAIL", "bad") if check.problem else ("PASS", "good")
            heading.addWidget(widgets.chip(*verdict))
        heading.addStretch(1)
        self.properties = widgets.button(_("All properties"), self._show_properties, "link")
        heading.addWidget(self.properties)
        self._right.addLayout(heading)
        self._right.addLayout(_grid((value, _(name)) for name, value in gpu.figures), 1)

    def _show_without_card(self, results: Sequence[ProbeResult], why_cpu: str) -> None:
        if why_cpu:
            self.left.addWidget(widgets.label(_("Why not on a GPU?"), "strong"))
            self.left.addWidget(widgets.label(why_cpu, "muted"))
        for line in _training(results):
            self.left.addLayout(line)
        if self.left.count():
            self.left.addStretch(1)

    def _show_computer(self, results: Sequence[ProbeResult]) -> None:
        memory = self._machine.memory_bytes
        seconds = next((one.step_seconds for one in results if one.step_seconds), None)
        figures = {
            _("CPU cores"): psutil.cpu_count(logical=False),
            _("Memory"): memory and units.memory(memory),
            _("Training step"): seconds and summary.step_time(seconds),
        }
        self._right.addWidget(widgets.label(_("This computer"), "strong"))
        self._right.addLayout(
            _grid((str(value), name) for name, value in figures.items() if value), 1
        )

    def _picker(self) -> QComboBox:
        """It numbers the cards as the plot above it and the monitor do."""

        def pick(row: int) -> None:
            self._card = picker.itemData(row)
            self.show_found(self._found, self._why_cpu)

        picker = QComboBox()
        picker.setAccessibleName(_("Card whose results are shown"))
        numbers = (
            (check.measured_by, gpu.index if gpu.number is None else gpu.number, at)
            for at, (check, gpu) in enumerate(self._tested)
        )
        for framework, number, at in sorted(numbers):
            picker.addItem(framework or f"GPU {number}", at)
        picker.setCurrentIndex(picker.findData(self._card))
        picker.activated.connect(pick)
        return picker

    def _show_properties(self) -> None:
        PropertiesDialog(*self._tested[self._card], self).open()


def _training(results: Iterable[ProbeResult]) -> Iterator[QLayout]:
    for result in results:
        if result.step_seconds and result.cpu_step_seconds:
            on_gpu = summary.step_time(result.step_seconds)
            on_cpu = summary.step_time(result.cpu_step_seconds)
            text = _("{gpu} (CPU: {cpu})").format(gpu=on_gpu, cpu=on_cpu)
            yield _bar(_("{name} training step").format(name=result.title), text, None)


def _bar(name: str, text: str, share: float | None) -> QLayout:
    words = widgets.row(widgets.label(name), widgets.label(text, "strong", wrap=False))
    layout = widgets.column(words, spacing=3)
    layout.setContentsMargins(0, 4, 0, 0)
    if share is not None:
        progress = widgets.bar(f"{name}: {text}")
        widgets.fill(progress, share)
        layout.addWidget(progress)
    return layout


def _grid(figures: Iterable[tuple[str, str]]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(12)
    for at, (value, name) in enumerate(figures):
        grid.addLayout(
            widgets.figure(value, name),
            *divmod(at, _FIGURES_PER_ROW),
            Qt.AlignmentFlag.AlignVCenter,
        )
    return grid
