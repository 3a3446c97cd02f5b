"""Asks NVML, NVIDIA's management library, about driver and cards. Only a child may load it."""

import re
from collections.abc import Callable
from typing import Any

import pynvml

from gpu_wizard.base.child import Message, Reply


def serve(_request: Message, reply: Reply) -> None:
    try:
        start()
        # Each reply leaves at once, so that a crash further on keeps it.
        reply({"driver": pynvml.nvmlSystemGetDriverVersion()})
        if cuda := optional(pynvml.nvmlSystemGetCudaDriverVersion):
            reply({"cuda": f"{cuda // 1000}.{cuda % 1000 // 10}"})
        reply({"gpus": [_describe(handle) for handle in handles()]})
    except pynvml.NVMLError as error:
        # NVMLError_LibRmVersionMismatch becomes "lib-rm-version-mismatch".
        name = type(error).__name__.removeprefix("NVMLError_")
        reply({"fault": re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()})


def start() -> None:
    """pynvml starts through nvmlInitWithFlags, which the drivers of CUDA 8's time lack."""
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError_FunctionNotFound:
        if code := pynvml.nvmlLib.nvmlInit_v2():
            raise pynvml.NVMLError(code) from None


def handles() -> list[Any]:
    """The cards that answer. One that fell off the bus must not hide the others."""
    indexes = range(pynvml.nvmlDeviceGetCount())
    found = (optional(pynvml.nvmlDeviceGetHandleByIndex, index) for index in indexes)
    return [handle for handle in found if handle is not None]


def optional(query: Callable[..., Any], *arguments: object) -> Any:
    """None for what this card or this driver cannot tell."""
    try:
        return query(*arguments)
    except (pynvml.NVMLError, UnicodeDecodeError):  # WSL's driver 555 garbles names
        return None


def _describe(handle: Any) -> Message:
    pci = optional(pynvml.nvmlDeviceGetPciInfo, handle)
    cc = optional(pynvml.nvmlDeviceGetCudaComputeCapability, handle)
    memory = optional(pynvml.nvmlDeviceGetMemoryInfo, handle)
    return {
        "name": optional(pynvml.nvmlDeviceGetName, handle) or "NVIDIA GPU",
        "pci_id": pci and f"{pci.pciDeviceId & 0xFFFF:04x}:{pci.pciDeviceId >> 16:04x}",
        "cc": cc and f"{cc[0]}.{cc[1]}",
        "memory_bytes": memory and memory.total,
    }
