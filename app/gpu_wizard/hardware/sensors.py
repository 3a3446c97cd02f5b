"""Live readings from the cards. A child takes them, for as long as someone watches."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from gpu_wizard.base import Cancelled, child, process
from gpu_wizard.hardware.vendors import VENDORS
from gpu_wizard.model.results import Reading

_INTERVAL_S = 0.1


def watch(on_readings: Callable[[list[Reading]], None], stop: threading.Event) -> None:
    """Blocks until `stop` is set, or until there is nothing to read."""

    def on_reply(message: child.Message) -> None:
        on_readings([Reading(**fields) for fields in message["readings"]])

    with suppress(Cancelled):
        argv = child.command("hardware.sensors")
        process.run(argv, cancel=stop, on_stdout=child.replies_to(on_reply))


def serve(_request: child.Message, reply: child.Reply) -> None:
    while readings := [vars(reading) for vendor in VENDORS for reading in vendor.readings()]:
        reply({"readings": readings})
        time.sleep(_INTERVAL_S)
