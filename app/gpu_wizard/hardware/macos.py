"""macOS, read from system_profiler and sw_vers."""

import re
import sys

import psutil

from gpu_wizard.base import process
from gpu_wizard.hardware import unix
from gpu_wizard.model import makers
from gpu_wizard.model.machine import Gpu, Machine, this_system

assert sys.platform != "win32"


def describe() -> Machine:
    # Under Rosetta the processor claims to be Intel.
    apple_silicon = _ask("/usr/sbin/sysctl", "-n", "hw.optional.arm64") == "1"
    return Machine(
        os="macos",
        os_version=_ask("/usr/bin/sw_vers", "-productVersion"),
        os_build=_ask("/usr/bin/sw_vers", "-buildVersion") or None,
        arch="arm64" if apple_silicon else this_system().arch,
        admin=unix.can_elevate(),
        gpus=gpus(),
    )


def gpus() -> tuple[Gpu, ...] | None:
    return parse_displays(_displays())


def metal_gpu() -> dict[str, bool | int | str]:
    """The properties of the GPU that frameworks take: a card, if the Mac has one."""
    sections = _displays().split("Chipset Model:")[1:]
    if not sections:
        return {}
    section = max(sections, key=lambda section: "VRAM (Total)" in section)
    gpu, is_card = _gpu(section), "VRAM (Total)" in section
    cores = re.search(r"Total Number of Cores: *(\d{1,4})", section)
    # "Metal Support: Metal 3", or before macOS 13, "Metal Family: Supported, Metal GPUFamily ..."
    metal = re.search(r"^ *Metal[\w ]*: *(?:Supported, )?(.+)", section, re.MULTILINE)
    system = _ask("/usr/bin/sw_vers", "-productVersion")
    found = {
        "name": gpu.name,
        "cores": cores and int(cores[1]),
        "memory_bytes": gpu.memory_bytes,
        "unified_memory_bytes": None if gpu.memory_bytes else psutil.virtual_memory().total,
        "metal": metal and metal[1].strip(),
        "integrated": not is_card,
        "system": f"macOS {system}" if system else None,
    }
    return {key: value for key, value in found.items() if isinstance(value, int | str)}


def parse_displays(report: str) -> tuple[Gpu, ...] | None:
    """Reads the text form, because macOS 10.13 has no -json. Every Mac has a GPU."""
    return tuple(map(_gpu, report.split("Chipset Model:")[1:])) or None


def _gpu(section: str) -> Gpu:
    vendor = re.search(r"Vendor: *(\w+)(?:.*\(0x([0-9a-f]{4})\))?", section)
    vendor_id = vendor and (vendor[2] or makers.guess(vendor[1]))
    model = re.search(r"Device ID: *0x([0-9a-f]{4})", section)
    memory = re.search(r"VRAM[^:\n]*: *(\d{1,6}) ([MG])B", section)
    pci_id = f"{vendor_id}:{model[1]}" if vendor_id and model else None
    size = int(memory[1]) * 2 ** (20 if memory[2] == "M" else 30) if memory else None
    return Gpu(section.partition("\n")[0].strip(), pci_id, memory_bytes=size)


def _displays() -> str:
    return _ask("/usr/sbin/system_profiler", "SPDisplaysDataType")


def _ask(*argv: str) -> str:
    # The variable stops sw_vers from calling macOS 11 and later "10.16".
    result = process.run(argv, variables={"SYSTEM_VERSION_COMPAT": "0"}, timeout_s=30)
    return result.stdout.strip() if result.ok else ""
