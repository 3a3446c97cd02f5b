"""The child that reads the sensors, again and again."""

import time
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import psutil

from gpu_wizard.base.child import Message, Reply
from gpu_wizard.catalog import Vendor
from gpu_wizard.hardware import gpu_users
from gpu_wizard.hardware.vendors import VENDORS
from gpu_wizard.model.readings import Reading

_AT_WORK_BYTES = 2**27  # more than a window needs


def serve(request: Message, reply: Reply) -> None:
    read = _processor if request["processor"] else Cards(VENDORS, request["devices"]).read
    if request["processor"]:  # its load is measured from one call to the next
        psutil.cpu_percent()
        time.sleep(request["interval_s"])
    while readings := read():
        reply({"readings": msgspec.to_builtins(readings)})
        time.sleep(request["interval_s"] - time.monotonic() % request["interval_s"])


class Cards:
    """All those that can serve as one of `devices`. With none given, those worth watching."""

    def __init__(self, vendors: Sequence[Vendor], devices: Sequence[str]) -> None:
        wanted = [vendor for vendor in vendors if vendor.devices.keys() & devices]
        is_any_make = not wanted or not all(vendor.pci_vendor for vendor in wanted)
        self._vendors = vendors if is_any_make else wanted
        self._keeps_integrated = bool(devices)

    def read(self) -> list[Reading]:
        """Beside a card, an integrated GPU is left out until an environment computes on it."""
        found = [_named(one, vendor) for vendor in self._vendors for one in vendor.readings()]
        cards = [reading for reading in found if not reading.integrated]
        integrated = [reading for reading in found if reading.integrated]
        self._keeps_integrated |= any(map(_is_at_work, integrated))
        return cards + integrated if self._keeps_integrated or not cards else cards


def _named(reading: Reading, vendor: Vendor) -> Reading:
    reading = reading.believable()
    programs = reading.processes and gpu_users.identified(reading.processes)
    return replace(reading, vendor=vendor.name, processes=programs)


def _is_at_work(reading: Reading) -> bool:
    programs = reading.processes or ()
    return any(one.environment and (one.memory_bytes or 0) > _AT_WORK_BYTES for one in programs)


def _processor() -> list[Reading]:
    memory = psutil.virtual_memory()
    used = memory.total - memory.available
    load = psutil.cpu_percent()
    return [
        Reading(name="CPU", utilization=load, memory_used_bytes=used, memory_bytes=memory.total)
    ]
