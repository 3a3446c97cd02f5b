"""Live readings from the cards. A child takes them, for as long as someone watches."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from gpu_wizard.base import Cancelled, Problem, WizardError, child, process
from gpu_wizard.model.readings import Reading

SILENCE_S = 20.0  # a sleeping card can take several seconds to answer

OnReadings = Callable[[list[Reading]], object]


class _Watchdog(threading.Event):
    """Counts as set once `stop` is, or once the driver has been silent for too long."""

    def __init__(self, stop: threading.Event, patience_s: float) -> None:
        super().__init__()
        self._stop, self._patience_s = stop, patience_s
        self.feed()

    def feed(self) -> None:
        self._deadline = time.monotonic() + self._patience_s

    def is_set(self) -> bool:
        return self._stop.is_set() or time.monotonic() > self._deadline


def watch(
    on_readings: OnReadings,
    stop: threading.Event,
    interval_s: float,
    processor: bool = False,
    devices: Sequence[str] = (),
) -> None:
    """Blocks until `stop` is set, or there is nothing to read.

    With `processor`, it reads the CPU. With `devices`, it reads the cards that can serve as those.
    """
    watchdog = _Watchdog(stop, interval_s + SILENCE_S)

    def on_reply(message: child.Message) -> None:
        on_readings(msgspec.convert(message["readings"], list[Reading]))
        watchdog.feed()

    wanted = {"interval_s": interval_s, "processor": processor, "devices": devices}
    request = json.dumps(wanted).encode()
    argv, details = child.command("hardware.sensor_child"), None
    with suppress(Cancelled):
        on_stdout = child.replies_to(on_reply)
        result = process.run(
            argv, stdin=request, cancel=watchdog, on_stdout=on_stdout, lasting=True
        )
        if result.ok:
            return
        details = result.stderr
    if not stop.is_set():
        code = "timeout" if details is None else "crash"
        raise WizardError.of(Problem.for_code("sensors", code, details or ""))


def read_once() -> list[Reading]:
    found, stop = list[list[Reading]](), threading.Event()

    def keep(readings: list[Reading]) -> None:
        found.append(readings)
        stop.set()

    watch(keep, stop, interval_s=1)
    return found[0] if found else []
