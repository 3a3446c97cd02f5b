"""The child that reads the sensors, again and again."""

import time
from dataclasses import replace

import msgspec
import psutil

from gpu_wizard.base.child import Message, Reply
from gpu_wizard.hardware import gpu_users
from gpu_wizard.hardware.vendors import VENDORS
from gpu_wizard.model.readings import Reading


def serve(request: Message, reply: Reply) -> None:
    read = _processor if request["processor"] else _cards
    if request["processor"]:  # its load is measured from one call to the next
        psutil.cpu_percent()
        time.sleep(request["interval_s"])
    while readings := read():
        reply({"readings": msgspec.to_builtins(readings)})
        time.sleep(request["interval_s"] - time.monotonic() % request["interval_s"])


def _cards() -> list[Reading]:
    readings = (reading.believable() for vendor in VENDORS for reading in vendor.readings())
    return [
        replace(reading, processes=reading.processes and gpu_users.identified(reading.processes))
        for reading in readings
    ]


def _processor() -> list[Reading]:
    memory = psutil.virtual_memory()
    used = memory.total - memory.available
    load = psutil.cpu_percent()
    return [
        Reading(name="CPU", utilization=load, memory_used_bytes=used, memory_bytes=memory.total)
    ]
