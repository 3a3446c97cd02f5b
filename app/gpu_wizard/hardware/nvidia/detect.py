"""What NVIDIA's driver says about itself and its cards, and what of CUDA is already installed."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base import child, process
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.catalog import Catalog
from gpu_wizard.hardware import pnp
from gpu_wizard.hardware.nvidia import jetson, nvml_parent, switched_off, tables
from gpu_wizard.hardware.programs import matches, on_path, unique
from gpu_wizard.model import makers
from gpu_wizard.model.machine import Gpu, Machine, Software
from gpu_wizard.model.makers import NVIDIA

WEB_DRIVER = Path("/Library/Extensions/NVDAStartupWeb.kext/Contents/Info.plist")

_NVCC = "nvcc.exe" if sys.platform == "win32" else "nvcc"


def inspect(machine: Machine, catalog: Catalog) -> Machine:
    has_runfile = Path("/usr/bin/nvidia-uninstall").exists()
    driver = installed_driver(machine.os_build)
    machine = replace(machine, driver=driver, runfile_driver=has_runfile)
    if machine.os != "macos":
        machine = merge(machine, nvml_parent.ask())
    if machine.platform == "linux-aarch64":
        machine = jetson.with_its_gpu(machine, Path("/"))
    if not machine.driver_cuda:  # no card has answered
        machine = switched_off.with_remembered_card(machine, pnp.known_devices())
    if machine.gpus is None:
        return machine
    return replace(machine, gpus=tuple(completed(gpu, catalog) for gpu in machine.gpus))


def completed(gpu: Gpu, catalog: Catalog) -> Gpu:
    # With no driver, Windows calls it "Microsoft Basic Display Adapter" or "3D Video Controller".
    if sys.platform == "win32" and gpu.maker == NVIDIA and makers.guess(gpu.name) != NVIDIA:
        gpu = replace(gpu, name=f"NVIDIA GPU {gpu.pci_id}")
    return replace(gpu, cc=gpu.cc or tables.cc_of(catalog, gpu.pci_id))


def installed_driver(os_build: str | None = None) -> str | None:
    """As the system has it on record, which stays readable when NVML refuses to start."""
    if sys.platform == "win32":
        return recorded_driver(pnp.known_devices())
    if sys.platform == "darwin":
        return web_driver_version(read_or_empty(WEB_DRIVER), os_build or "")
    return module_version(read_or_empty(Path("/proc/driver/nvidia/version")))


def recorded_driver(devices: Sequence[pnp.Device]) -> str | None:
    """A card that has been replaced says nothing about the driver of the one that is there."""
    own = [one for one in devices if (gpu := pnp.as_gpu(one)) and gpu.maker == NVIDIA]
    present = [device for device in own if device.is_present]
    return next(filter(None, map(windows_driver_version, present or own)), None)


def module_version(text: str) -> str | None:
    found = re.match(r"NVRM version:.*?\s([0-9]{3}(?:\.[0-9]{1,4}){1,2})\s", text)
    return found[1] if found else None


def web_driver_version(listing: str, build: str) -> str | None:
    """A web driver loads only on the one build that it names."""
    version = re.search(r"\b3\d\d(\.\d{1,4}){5}\b", listing, re.ASCII)
    return version[0] if version and f"<string>{build}</string>" in listing else None


def windows_driver_version(device: pnp.Device) -> str | None:
    """32.0.15.6094 is NVIDIA's 560.94. Microsoft's fallback reads like 10.0.26100.1150."""
    found = re.fullmatch(r"\d+\.\d+\.1([1-9])\.([0-9]{1,4})", device.driver_version)
    if not found or f"VEN_{NVIDIA}".upper() not in device.ids.upper():
        return None
    digits = found[1] + found[2].zfill(4)
    return f"{digits[:3]}.{digits[3:]}"


def merge(machine: Machine, nvml: child.Message) -> Machine:
    """The bus lists every card, even with no driver; NVML knows more about those that it drives."""
    driven = [Gpu(**fields) for fields in nvml.get("gpus", ())]
    fault = nvml.get("fault")
    if fault == "library-not-found" and not machine.driver:
        fault = None  # no driver is no fault
    gpus = _together(driven, machine.gpus or ())
    no_nvidia = not any(gpu.maker == NVIDIA for gpu in gpus)
    unknown = no_nvidia and (machine.gpus is None or fault in ("timeout", "crash"))
    machine = replace(machine, gpus=None if unknown else gpus, driver_fault=fault)
    return replace(
        machine, driver=nvml.get("driver") or machine.driver, driver_cuda=nvml.get("cuda")
    )


def _together(driven: Sequence[Gpu], on_bus: Sequence[Gpu]) -> tuple[Gpu, ...]:
    others, known = list(on_bus), []
    # An old NVML gives no PCI id. Both lists are in bus order, so whole lists pair off.
    all_driven = len(driven) == sum(one.maker == NVIDIA for one in on_bus)
    for gpu in driven:
        twins = (one for one in others if one.maker == NVIDIA and gpu.pci_id in (one.pci_id, None))
        if twin := next(twins, None):
            others.remove(twin)
        known.append(replace(gpu, pci_id=twin.pci_id) if twin and all_driven else gpu)
    return (*known, *others)


def software() -> Iterator[Software]:
    roots = filter(None, (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")))
    usual = matches(
        "/usr/local/cuda*/bin/nvcc",
        "/opt/cuda/bin/nvcc",
        "/Developer/NVIDIA/CUDA-*/bin/nvcc",
        "$ProgramFiles/NVIDIA GPU Computing Toolkit/CUDA/v*/bin/nvcc.exe",
    )
    compilers = unique([*(Path(root, "bin", _NVCC) for root in roots), *on_path("nvcc"), *usual])
    for nvcc in compilers:
        yield Software("toolkit", str(nvcc.parent.parent), nvcc_release(nvcc))
    folders = [nvcc.parent.parent / "include" for nvcc in compilers]
    folders += matches("/usr/include", "/usr/include/*-linux-gnu")
    folders += matches("$ProgramFiles/NVIDIA/CUDNN/*/include/*")
    # cuDNN 8 moved the version out of cudnn.h.
    headers = (folder / name for folder in folders for name in ("cudnn_version.h", "cudnn.h"))
    for header in unique(headers):
        if version := cudnn_release(read_or_empty(header)):
            yield Software("cudnn", str(header.parent), version)


def nvcc_release(nvcc: str | Path) -> str | None:
    banner = process.run([nvcc, "--version"], timeout_s=10).stdout
    found = re.search(r"release ([0-9]+\.[0-9]+)", banner)
    return found[1] if found else None


def cudnn_release(header: str) -> str | None:
    parts = re.findall(r"#define +CUDNN_(?:MAJOR|MINOR|PATCHLEVEL) +([0-9]+)", header)
    return ".".join(parts) if len(parts) == 3 else None
