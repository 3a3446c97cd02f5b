"""Runs steps with their progress on standard error, and lets Ctrl+C cancel cleanly."""

import shutil
import signal
import sys
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import accumulate

from gpu_wizard.base import units
from gpu_wizard.base.i18n import _
from gpu_wizard.engine.events import Downloading, Event, Notice, Record, Stage, StepChanged
from gpu_wizard.engine.meter import Meter
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.hardware import sensors as telemetry
from gpu_wizard.jobs import summary

_DETAIL_LINES = 12
_BAR_CELLS = 24
_QUIET_REPORT_S = 10.0  # between progress lines in a log file


def execute(
    run: Run,
    only: Iterable[str] | None = None,
    until: Stage = Stage.VERIFY,
    retryable: bool = True,
    quiet: bool = False,
    sensors: bool = False,
) -> None:
    cancel, printer = threading.Event(), _Printer(run, retryable)
    stops = (signal.SIGINT, signal.SIGTERM)
    earlier = [signal.signal(each, lambda *_arguments: cancel.set()) for each in stops]
    try:
        with _watching(printer) if sensors else nullcontext():
            run.execute(printer.show_activity if quiet else printer.show, cancel, only, until)
    finally:
        printer.transient("")
        for each, handler in zip(stops, earlier, strict=True):
            signal.signal(each, handler)


def step_line(step: Step, record: Record) -> str:
    seconds = f" ({units.duration(record.seconds)})" if record.seconds else ""
    line = f"[{summary.state_word(record.state)}] {step.title}{seconds}"
    return f"{line}\n    {record.problem}" if record.problem else line


@contextmanager
def _watching(printer: "_Printer") -> Iterator[None]:
    stop = threading.Event()
    watcher = threading.Thread(target=telemetry.watch, args=(printer.show_readings, stop))
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()


def _clipped(text: str, columns: int) -> str:
    """A line that wrapped could not be overwritten, and a Chinese character takes two columns."""
    ends = accumulate(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
    return text[: sum(end <= columns for end in ends)]


class _Printer:
    def __init__(self, run: Run, retryable: bool) -> None:
        self._run, self._retryable, self._meter = run, retryable, Meter()
        self._live = sys.stderr.isatty()
        self._reported_at = time.monotonic()
        self._activity = ""
        self._turn = threading.Lock()  # readings arrive on a thread of their own

    def show(self, event: Event) -> None:
        with self._turn:
            self._show(event)

    def show_readings(self, readings: list[telemetry.Reading]) -> None:
        busiest = max(readings, key=lambda each: each.utilization_percent or 0)
        figures = (
            (_("Utilization") + " {:3.0f}%", busiest.utilization_percent),
            ("{:.1f} GB", busiest.memory_gib),
            ("{:.0f} °C", busiest.temperature_c),
            ("{:.0f} W", busiest.power_w),
        )
        text = " · ".join(form.format(value) for form, value in figures if value is not None)
        with self._turn:
            self.transient(f"{text} {self._activity}")

    def _show(self, event: Event) -> None:
        match event:
            case StepChanged(step_id, Record(state="running")):
                self._activity = f"… {self._run.steps[step_id].title}"
                self.transient(self._activity)
            case StepChanged(step_id, record) if record.state != "pending":
                self._activity = ""
                self.transient("")
                print(step_line(self._run.steps[step_id], record), file=sys.stderr)
                details = record.problem.details.splitlines() if record.problem else []
                for line in details[-_DETAIL_LINES:]:
                    print(f"    | {line}", file=sys.stderr)
                if record.state == "failed" and self._retryable:
                    retry = _("To retry: {command}").format(command=f"gpu-wizard retry {step_id}")
                    print(f"    {retry}", file=sys.stderr)
            case Notice(_step_id, text):
                self.transient("")
                print(text, file=sys.stderr)
            case Downloading():
                self._meter.update(event)
                self._show_download()

    def show_activity(self, event: Event) -> None:
        if isinstance(event, StepChanged) and event.record.state == "running":
            self.show(event)

    def transient(self, text: str) -> None:
        """A line that the next one overwrites."""
        if self._live:
            width = shutil.get_terminal_size().columns - 1
            sys.stderr.write(f"\r{' ' * width}\r{_clipped(text, width)}")
            sys.stderr.flush()

    def _show_download(self) -> None:
        filled = round(self._meter.share * _BAR_CELLS)
        line = f"[{'#' * filled:.<{_BAR_CELLS}}] {self._meter.text()}"
        self.transient(line)
        if not self._live and time.monotonic() - self._reported_at > _QUIET_REPORT_S:
            self._reported_at = time.monotonic()
            print(line, file=sys.stderr)
