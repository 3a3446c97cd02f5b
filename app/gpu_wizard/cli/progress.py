"""Runs steps with their progress on standard error, and lets Ctrl+C cancel cleanly."""

import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gpu_wizard.base import WizardError, _, threads, units
from gpu_wizard.engine.events import Downloading, Event, Notice, Progress, StepChanged
from gpu_wizard.engine.meter import Meter
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.hardware.sensors import watch
from gpu_wizard.jobs import monitoring, summary
from gpu_wizard.model.journal import Record
from gpu_wizard.model.readings import Reading

_DETAIL_LINES = 12
_BAR_CELLS = 24
_SENSOR_INTERVAL_S = 0.2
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
    stops = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        stops.append(signal.SIGHUP)  # the terminal has been closed, and nohup was not used
    earlier = {stop: signal.signal(stop, lambda *_arguments: cancel.set()) for stop in stops}
    try:
        with printer.live, _watching(printer) if sensors else nullcontext():
            run.execute(printer.show_activity if quiet else printer.show, cancel, only, until)
    finally:
        for stop, handler in earlier.items():
            signal.signal(stop, handler)


def step_line(step: Step, record: Record) -> str:
    seconds = f" ({units.duration(record.seconds)})" if record.seconds else ""
    line = f"[{summary.state_word(record.state)}] {step.title}{seconds}"
    return f"{line}\n    {record.problem}" if record.problem else line


def _watching(printer: "_Printer") -> AbstractContextManager[None]:
    stop = threading.Event()

    def read() -> None:
        with suppress(WizardError):  # the card's own test names a broken driver
            watch(printer.show_readings, stop, _SENSOR_INTERVAL_S)

    return threads.running(read, stop)


class _Printer:
    """Lines that stay, above one that the next overwrites. A log file gets only the first kind."""

    def __init__(self, run: Run, retryable: bool) -> None:
        self._run, self._retryable, self._meter = run, retryable, Meter()
        self._console = Console(stderr=True, force_terminal=sys.stderr.isatty(), highlight=False)
        self.live = Live(console=self._console, transient=True, auto_refresh=False)
        self._reported_at = time.monotonic()
        self._activity = ""

    def show_readings(self, readings: list[Reading]) -> None:
        busiest = max(readings, key=lambda card: card.utilization or 0)
        known = (one for one in monitoring.QUANTITIES if one.value(busiest) is not None)
        text = " · ".join(quantity.text(busiest) for quantity in known)
        title = "" if busiest.utilization is None else _(monitoring.LOAD.title)
        self._overwrite(" ".join(filter(None, (title, text, self._activity))))

    def show(self, event: Event) -> None:
        match event:
            case StepChanged(step_id, Record(state="running")):
                self._activity = f"… {self._run.steps[step_id].title}"
                self._overwrite(self._activity)
            case StepChanged(step_id, record) if record.state not in ("pending", "skipped"):
                self._activity = ""
                self._overwrite("")
                self._console.out(step_line(self._run.steps[step_id], record))
                details = record.problem.details.splitlines() if record.problem else []
                for line in details[-_DETAIL_LINES:]:
                    self._console.out(f"    | {line}")
                if record.state == "failed" and self._retryable:
                    retry = _("To retry: {command}").format(command=f"gpu-wizard retry {step_id}")
                    self._console.out(f"    {retry}")
            case Notice(_step_id, text):
                self._console.out(text)
            case Progress(_step_id, share):
                self._overwrite(f"{self._activity} {share:.0%}")
            case Downloading():
                self._meter.update(event)
                self._show_download()

    def show_activity(self, event: Event) -> None:
        if isinstance(event, StepChanged) and event.record.state == "running":
            self.show(event)

    def _overwrite(self, text: str) -> None:
        self.live.update(Text(text, no_wrap=True), refresh=True)

    def _show_download(self) -> None:
        filled = round(self._meter.share * _BAR_CELLS)
        line = f"[{'#' * filled:.<{_BAR_CELLS}}] {self._meter.text()}"
        self._overwrite(line)
        if not self._console.is_terminal and time.monotonic() - self._reported_at > _QUIET_REPORT_S:
            self._reported_at = time.monotonic()
            self._console.out(line)
