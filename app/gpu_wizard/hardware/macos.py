"""macOS, read from system_profiler and sw_vers."""

import platform
import re
import sys
from pathlib import Path

from gpu_wizard.base import process
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.hardware import unix
from gpu_wizard.model.machine import AMD, INTEL, NVIDIA, Gpu, Machine, architecture

assert sys.platform != "win32"

_WEB_DRIVER = Path("/Library/Extensions/NVDAStartupWeb.kext/Contents/Info.plist")
_VENDORS = {"nvidia": NVIDIA, "amd": AMD, "ati": AMD, "intel": INTEL}


def describe() -> Machine:
    # Under Rosetta the processor claims to be Intel.
    apple_silicon = _ask("/usr/sbin/sysctl", "-n", "hw.optional.arm64") == "1"
    build = _ask("/usr/bin/sw_vers", "-buildVersion")
    return Machine(
        os="macos",
        driver=web_driver(read_or_empty(_WEB_DRIVER), build),
        os_version=_ask("/usr/bin/sw_vers", "-productVersion"),
        os_build=build or None,
        arch="arm64" if apple_silicon else architecture(platform.machine()),
        admin=unix.can_elevate(),
        gpus=parse_displays(_ask("/usr/sbin/system_profiler", "SPDisplaysDataType")),
    )


def web_driver(listing: str, build: str) -> str | None:
    """A web driver loads only on the one build that it names."""
    version = re.search(r"\b3\d\d(\.\d{1,4}){5}\b", listing, re.ASCII)
    return version[0] if version and f"<string>{build}</string>" in listing else None


def parse_displays(report: str) -> tuple[Gpu, ...] | None:
    """Reads the text form, because macOS 10.13 has no -json. Every Mac has a GPU."""
    return tuple(map(_gpu, report.split("Chipset Model:")[1:])) or None


def _gpu(section: str) -> Gpu:
    vendor = re.search(r"Vendor: *(\w+)(?:.*\(0x([0-9a-f]{4})\))?", section)
    vendor_id = vendor and (vendor[2] or _VENDORS.get(vendor[1].lower()))
    model = re.search(r"Device ID: *0x([0-9a-f]{4})", section)
    memory = re.search(r"VRAM[^:\n]*: *(\d{1,6}) ([MG])B", section)
    return Gpu(
        name=section.partition("\n")[0].strip(),
        pci_id=f"{vendor_id}:{model[1]}" if vendor_id and model else None,
        memory_bytes=int(memory[1]) * 2 ** (20 if memory[2] == "M" else 30) if memory else None,
    )


def _ask(*argv: str) -> str:
    # The variable stops sw_vers from calling macOS 11 and later "10.16".
    result = process.run(argv, variables={"SYSTEM_VERSION_COMPAT": "0"}, timeout_s=30)
    return result.stdout.strip() if result.ok else ""
