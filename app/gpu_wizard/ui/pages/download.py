"""Download: the exact total, the speed, and a row for each large file."""

from PySide6.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.engine.events import Downloading, Event, FileProgress
from gpu_wizard.engine.meter import Meter
from gpu_wizard.engine.step import Stage
from gpu_wizard.ui import widgets
from gpu_wizard.ui.pages.steps import StepsPage
from gpu_wizard.ui.plots import LivePlot
from gpu_wizard.ui.sources_dialog import SourcesDialog

_LARGE_BYTES = 20e6


class DownloadPage(StepsPage):
    stage = Stage.DOWNLOAD

    def build(self, rows: QWidget) -> None:
        self.meter = Meter()
        self._total, self._bar = widgets.label("", "strong"), widgets.bar(_("Whole download"))
        self.plot = LivePlot(_("Speed"), "MB/s", 64)
        self.pause = widgets.button(_("Pause"), self._pause_or_resume)
        self.sources = widgets.button(_("Change source"), self._change_sources)
        hint = _("Slow? In mainland China, press “Change source” and tick the mirrors.")
        self._hint = widgets.label(hint, "muted")
        heading = widgets.row(self._total, self.sources, self.pause)
        self._grid = QGridLayout()
        self._grid.setSpacing(10)
        self._grid.setColumnStretch(0, 3)
        self._grid.setColumnStretch(1, 2)
        self._files: dict[str, tuple[QProgressBar, QLabel, QPushButton]] = {}
        self._files_card = widgets.card(self._grid)
        self.body.addWidget(widgets.card(widgets.column(heading, self._bar, self._hint, self.plot)))
        self.body.addWidget(rows)
        self.body.addWidget(self._files_card)
        self.body.addStretch(1)
        self._files_card.hide()
        self._hint.hide()

    def show_state(self) -> None:
        busy = self.session.worker.busy
        kept = _("You can pause or close at any time. What has arrived is kept.")
        if busy:
            self.say(_("Downloading…"), kept)
        elif self.failed:
            advice = _(
                "Retry the step that failed, or change the source. What has arrived is kept."
            )
            self.say(_("The download stopped"), advice)
        elif "skipped" in self.states and not self.due:
            self.say_skipped()
        else:
            self.say(_("Paused") if self.due else _("Everything is downloaded"), kept)
        self.pause.setText(_("Pause") if busy else _("Resume"))
        self.pause.setAccessibleName(self.pause.text())
        widgets.restyle(self.pause, "role", "" if busy else "primary")
        self.pause.setVisible(busy or self.due)
        self.plot.setVisible(bool(self.plot.history) or not self.failed)
        for _bar, _amount, retry in self._files.values():
            retry.setEnabled(not busy)
        self._show_total()

    def show_event(self, event: Event) -> None:
        if not isinstance(event, Downloading):
            return
        self.meter.update(event)
        self.plot.add([self.meter.bytes_per_s / 1e6])
        self._show_total()
        self._hint.setVisible(self.meter.is_slow and not self.run.network.region)
        for file in sorted(event.files, key=lambda file: -(file.size_bytes or 0)):
            if file.failed or (file.size_bytes or 0) >= _LARGE_BYTES:
                self._show_file(file)

    def _show_total(self) -> None:
        busy = self.session.worker.busy
        if self.meter.files:
            self._total.setText(self.meter.text(moving=busy))
            widgets.fill(self._bar, self.meter.share)
        else:
            working = _("Working out which files are needed…")
            self._total.setText(working if busy else _("Nothing downloaded"))
            widgets.fill(self._bar, None if busy else 0)

    def _show_file(self, file: FileProgress) -> None:
        if file.name not in self._files:
            # The step skips the files that it has, so retrying it retries only the failed ones.
            step_id = self.meter.step_of[file.name]
            retry = widgets.button(_("Retry"), lambda: self.retry(step_id), "link")
            retry.setAccessibleName(f"{retry.text()}: {file.title}")
            parts = widgets.bar(file.name), widgets.label("", "muted", wrap=False), retry
            name = widgets.label(file.title)
            name.setToolTip(file.name)
            for position, widget in enumerate((name, *parts)):
                self._grid.addWidget(widget, len(self._files), position)
            self._files[file.name] = parts
            self._files_card.show()
        progress, amount, retry = self._files[file.name]
        widgets.fill(progress, file.held_bytes / (file.size_bytes or file.held_bytes or 1))
        size = units.size(file.size_bytes or file.held_bytes)
        amount.setText(_("Failed") if file.failed else size)
        retry.setVisible(file.failed)

    def _pause_or_resume(self) -> None:
        if self.session.worker.busy:
            self.session.worker.cancel()
        else:
            self.start()

    def _change_sources(self) -> None:
        self.session.worker.cancel()
        dialog = SourcesDialog(self.session, self)
        dialog.finished.connect(self._go_on_with_new_sources)
        dialog.open()

    def _go_on_with_new_sources(self) -> None:
        self.session.worker.stop()
        self.run.network = self.session.workspace.network
        self.run.reopen_failures()
        self.start()
