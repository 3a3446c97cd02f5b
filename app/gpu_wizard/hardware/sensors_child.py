"""The child that reads each card's sensors through NVML until it is stopped."""

import time
from typing import Any

import pynvml

from gpu_wizard.base.child import Message, Reply
from gpu_wizard.hardware.nvidia.nvml import handles, optional, start

_INTERVAL_S = 0.1


def serve(_request: Message, reply: Reply) -> None:
    try:
        start()
        cards = handles()
    except pynvml.NVMLError:
        return
    while cards:
        reply({"readings": [_read(card) for card in cards]})
        time.sleep(_INTERVAL_S)


def _read(card: Any) -> Message:
    load = optional(pynvml.nvmlDeviceGetUtilizationRates, card)
    memory = optional(pynvml.nvmlDeviceGetMemoryInfo, card)
    milliwatts = optional(pynvml.nvmlDeviceGetPowerUsage, card)
    return {
        "name": optional(pynvml.nvmlDeviceGetName, card) or "NVIDIA GPU",
        "utilization_percent": load and load.gpu,
        "memory_gib": memory and memory.used / 2**30,
        "temperature_c": optional(
            pynvml.nvmlDeviceGetTemperature, card, pynvml.NVML_TEMPERATURE_GPU
        ),
        "power_w": milliwatts and milliwatts / 1000,
    }
