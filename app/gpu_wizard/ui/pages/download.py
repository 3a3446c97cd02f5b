"""Download: the exact total, the speed, and a row for each large file."""

import time

from PySide6.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.engine.events import Downloading, Event, FileProgress
from gpu_wizard.engine.meter import Meter
from gpu_wizard.engine.step import Stage
from gpu_wizard.jobs.monitoring import Trace
from gpu_wizard.jobs.packing import outdated
from gpu_wizard.jobs.summary import paragraph
from gpu_wizard.ui import plots, widgets
from gpu_wizard.ui.dialogs.sources import SourcesDialog
from gpu_wizard.ui.pages.steps import StepsPage

_LARGE_BYTES = 20e6
_NEW_ROWS = 5  # for each event: twenty at once would stall the window
_SPAN_S = 60


class DownloadPage(StepsPage):
    stage = Stage.DOWNLOAD

    def build(self, rows: QWidget) -> None:
        self.meter, self.speeds, self._is_changing_source = Meter(), Trace(_SPAN_S), False
        self._total, self._bar = widgets.label("", "large"), widgets.bar(_("Whole download"))
        self.pace = widgets.label("", "muted", wrap=False)
        self.plot = plots.LivePlot(_("Speed"), 110)
        self.plot.set_time(-_SPAN_S, 0, plots.ticks_until_now(_SPAN_S))
        self._hint = widgets.label(
            _("Slow? In mainland China, try the mirrors under “Change source…”.")
        )
        progress = widgets.column(widgets.row(self._total, self.pace), self._bar, self._hint)
        progress.addWidget(self.plot, 1)
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        self._grid.setColumnStretch(0, 3)
        self._grid.setColumnStretch(1, 2)
        self._files: dict[str, tuple[QProgressBar, QLabel, QPushButton]] = {}
        self._files_card = widgets.card(self._grid)
        self.body.addWidget(widgets.card(progress), 1)
        self.body.addWidget(rows)
        self.body.addWidget(self._files_card)
        self._files_card.hide()
        self._hint.hide()

        self.pause = widgets.button(_("Pause"), self._pause_or_resume)
        self.sources = widgets.button(_("Change source…"), self._change_sources)
        self.finish = widgets.button(_("Done"), self.session.leave, "primary")
        buttons = (self.back, self.cancel, self.onward, self.pause, self.finish)
        self.footer.addLayout(widgets.row(self.sources, self.report, None, *buttons))

    def show_state(self) -> None:
        working, pack = self.is_working, self.errand.pack
        is_packed = bool(pack) and not working and self.run.succeeded
        kept = _("You can pause or close the wizard at any time. Nothing is downloaded twice.")
        if working:
            self.say(_("Downloading…"), kept)
        elif self.failed:
            advice = _("Retry the step that failed, or change the source. Your progress is kept.")
            self.say(_("The download stopped"), advice)
        elif "skipped" in self.states and not self.has_pending:
            self.say_skipped()
        elif pack and is_packed:
            how = _(
                "Give your students the folder {path}. They open it with “Open a course or pack…”."
            )
            notes = dict.fromkeys((*self.errand.left_out, *outdated(pack)))
            self.say(_("The pack is ready"), paragraph([how.format(path=pack.folder), *notes]))
        else:
            self.say(_("Paused") if self.has_pending else _("Download complete"), kept)
        widgets.rename(self.pause, _("Pause") if working else _("Resume"))
        widgets.restyle(self.pause, "role", "" if working else "primary")
        self.pause.setVisible(working or self.has_pending)
        self.pause.setEnabled(working or not self.session.worker.busy)
        self.show_footer_buttons()
        self.finish.setVisible(is_packed)
        for button in (self.cancel, self.sources):
            button.setVisible(not is_packed)
        for _bar, _amount, retry in self._files.values():
            retry.setEnabled(not working)
        self.show_time()

    def show_time(self) -> None:
        meter, working = self.meter, self.is_working
        if meter.files:
            self._total.setText(meter.text(moving=False))
        else:
            waiting = _("Working out which files you need…")
            self._total.setText(waiting if working else _("Nothing downloaded"))
        widgets.fill(self._bar, None if working and not meter.files else meter.share)
        self.pace.setText(" · ".join([*(meter.pace() if working else ()), self.elapsed]))
        top = plots.round_up(self.speeds.peak)
        self.plot.set_scale(top, [(0, "0"), (top, f"{top:g} MB/s")])
        self.plot.draw(self.speeds, time.monotonic())

    def show_event(self, event: Event) -> None:
        if not isinstance(event, Downloading):
            return
        self.meter.update(event)
        self.speeds.add(time.monotonic(), self.meter.bytes_per_s / 1e6)
        self.show_time()
        self._hint.setVisible(self.meter.is_slow and not self.run.network.region)
        most = len(self._files) + _NEW_ROWS
        for file in sorted(event.files, key=lambda file: -(file.size_bytes or 0)):
            has_room = file.name in self._files or len(self._files) < most
            if file.failed or (has_room and (file.size_bytes or 0) >= _LARGE_BYTES):
                self._show_file(file)

    def on_stage_over(self) -> None:
        if self._is_changing_source and self.has_pending:
            self._is_changing_source = False
            self._use_new_sources()

    def _show_file(self, file: FileProgress) -> None:
        if file.name not in self._files:
            # The step skips the files that it has, so retrying it retries only the failed ones.
            step_id = self.meter.step_of[file.name]
            retry = widgets.button(_("Retry"), lambda: self.retry(step_id), "link")
            retry.setAccessibleName(f"{retry.text()}: {file.title}")
            parts = widgets.bar(file.name), widgets.label("", "small", wrap=False), retry
            for position, widget in enumerate((widgets.label(file.title, "small"), *parts)):
                self._grid.addWidget(widget, len(self._files), position)
            self._files[file.name] = parts
            self._files_card.show()
        progress, amount, retry = self._files[file.name]
        widgets.fill(progress, file.held_bytes / (file.size_bytes or file.held_bytes or 1))
        size = units.size(file.size_bytes or file.held_bytes)
        amount.setText(_("Failed") if file.failed else size)
        retry.setVisible(file.failed)

    def _pause_or_resume(self) -> None:
        if self.is_working:
            self.errand.is_paused = True
            self.session.worker.cancel()
        else:
            self.start()

    def start(self) -> None:
        self.run.network = self.session.workspace.network  # Settings may have changed it
        super().start()

    def _change_sources(self) -> None:
        dialog = SourcesDialog(self.session, self)
        dialog.accepted.connect(self._use_new_sources)
        dialog.open()

    def _use_new_sources(self) -> None:
        if self.is_working:
            self._is_changing_source = True
            self.session.worker.cancel()
        elif self.is_entered and not self.session.worker.busy:
            self.run.reopen_failures()
            self._show_records()
            self.start()
