"""Live readings from the cards, for as long as someone watches."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from gpu_wizard.base import child, process
from gpu_wizard.base.errors import Cancelled


@dataclass(frozen=True)
class Reading:
    """None is a sensor that this card lacks."""

    name: str
    utilization_percent: float | None
    memory_gib: float | None
    temperature_c: float | None
    power_w: float | None


def watch(on_readings: Callable[[list[Reading]], None], stop: threading.Event) -> None:
    """Blocks until `stop` is set, or until there is nothing to read."""

    def on_reply(message: child.Message) -> None:
        on_readings([Reading(**fields) for fields in message["readings"]])

    with suppress(Cancelled):
        process.run(child.command("telemetry"), cancel=stop, on_stdout=child.replies_to(on_reply))
