"""gpu-wizard monitor"""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator

import msgspec
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from gpu_wizard.base import BadInput, _, units
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.hardware import sensors
from gpu_wizard.jobs import monitoring
from gpu_wizard.jobs.monitoring import History, Trace
from gpu_wizard.model.readings import Reading

_BLOCKS, _PLAIN_BLOCKS = "▁▂▃▄▅▆▇█", "_.-~=+*#"
_WORDS_WIDTH = 34


def run(invocation: Invocation) -> Exit:
    interval_s, span_s = invocation.flag("interval"), invocation.flag("minutes") * 60
    if not (0.1 <= interval_s <= 3 and 60 <= span_s <= 3600):
        raise BadInput(_("--interval can be 0.1 to 3 seconds, and --minutes 1 to 60."))
    console, history = Console(highlight=False), History(span_s)
    is_live = sys.stdout.isatty() and not (invocation.flag("once") or invocation.flag("json"))
    if is_live:
        _keep_showing(console, history, span_s, interval_s)
    else:
        history.add(time.monotonic(), sensors.read_once())
    with console.capture() as shown:
        console.print(_screen(history, span_s, console, plots=is_live))
    text = "\n".join(line.rstrip() for line in shown.get().splitlines()).rstrip()
    invocation.answer({"gpus": msgspec.to_builtins(history.latest)}, text)
    return Exit.DONE


def _keep_showing(console: Console, history: History, span_s: float, interval_s: float) -> None:
    hint = _("The plots show the last {time}. Press Ctrl+C to stop.")
    footer = Text(hint.format(time=units.duration(span_s)), "dim")

    def show(readings: list[Reading]) -> None:
        history.add(time.monotonic(), readings)
        live.update(Group(_screen(history, span_s, console, plots=True), footer), refresh=True)

    stop = threading.Event()
    for ending in (signal.SIGINT, signal.SIGTERM):  # either way, the terminal is left tidy
        signal.signal(ending, lambda *_arguments: stop.set())
    with Live(console=console, auto_refresh=False, screen=True) as live:
        sensors.watch(show, stop, interval_s)


def _screen(history: History, span_s: float, console: Console, plots: bool) -> RenderableType:
    blocks = _PLAIN_BLOCKS if console.options.ascii_only else _BLOCKS
    width = max(console.width - _WORDS_WIDTH, 10)
    parts: list[RenderableType] = []
    for card, reading in enumerate(history.latest):
        gauges = Table.grid(padding=(0, 2))
        for quantity in monitoring.QUANTITIES:
            cells = [Text(_(quantity.title)), Text(quantity.text(reading), "bold")]
            if plots:
                trace = history.trace(card, quantity, span_s)
                top = quantity.top(reading, trace)
                cells.append(Text(sparkline(trace, history.now, top, width, blocks), "green"))
            gauges.add_row(*cells)
        parts += [Text(f"{card}: {reading.name}", "bold"), gauges, *_details(reading), Text()]
    return Group(*parts) if parts else Text(_(monitoring.NO_CARD))


def _details(reading: Reading) -> Iterator[RenderableType]:
    if slowed := monitoring.slowdown(reading):
        yield Text(" · ".join(slowed), "yellow")
    if not reading.processes:
        yield Text(monitoring.why_no_programs(reading), "dim")
        return
    table = Table(*map(_, monitoring.PROGRAM_COLUMNS), box=None, pad_edge=False, header_style="dim")
    for program in reading.processes:
        table.add_row(*map(Text, monitoring.program_cells(program)))
    yield table


def sparkline(trace: Trace, now: float, top: float, width: int, blocks: str) -> str:
    """Each column is the mean of its share of the span, and blank where there was no reading."""
    width = min(width, int(trace.span_s / 3))  # so that no column falls between two readings
    columns: list[list[float]] = [[] for _column in range(width)]
    for at, value in zip(trace.times, trace.values, strict=True):
        column = width - 1 - int((now - at) / trace.span_s * width)
        if column >= 0 and not math.isnan(value):
            columns[column].append(value)
    shares = (sum(values) / len(values) / top if values else None for values in columns)
    last = len(blocks) - 1
    return "".join(" " if one is None else blocks[min(round(one * last), last)] for one in shares)
