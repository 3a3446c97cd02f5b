"""Memory, disks, and the Pythons, condas and vendors' software that are already there."""

import platform
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from glob import escape
from pathlib import Path

import psutil

from gpu_wizard.base import process
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.catalog import Catalog
from gpu_wizard.hardware.programs import exists, matches, on_path, unique
from gpu_wizard.model.machine import Disk, Machine, Software

_CONDA_NAMES = ("*conda*", "*forge*", "*mamba*")
_SMALLEST_DISK_BYTES = 4e9


def with_inventory(machine: Machine, catalog: Catalog) -> Machine:
    condas = unique(_condas())
    with ThreadPoolExecutor(4) as pool:
        pythons = pool.map(_python, unique(_pythons(condas)))
        software = (
            *(found for vendor in catalog.vendors for found in vendor.software()),
            *(Software("conda", str(root), _conda_package(root, "conda")) for root in condas),
            *pythons,
        )
    memory_bytes = psutil.virtual_memory().total
    return replace(machine, memory_bytes=memory_bytes, disks=tuple(_disks()), software=software)


def _disks() -> Iterator[Disk]:
    seen = set()
    for part in psutil.disk_partitions():
        if part.device not in seen and "rw" in part.opts.split(","):
            with suppress(OSError):
                usage = psutil.disk_usage(part.mountpoint)
                if usage.total >= _SMALLEST_DISK_BYTES and Path(part.mountpoint).is_dir():
                    seen.add(part.device)
                    yield Disk(part.mountpoint, usage.free)


def _condas() -> Iterator[Path]:
    candidates = [program.parent.parent for program in on_path("conda", "mamba")]
    for parent in ("~", "~/opt", "/opt", "$LOCALAPPDATA", "$ProgramData", "C:", "D:"):
        candidates += matches(*(f"{parent}/{name}" for name in _CONDA_NAMES))
    return (root for root in candidates if exists(root / "conda-meta"))


def _conda_package(prefix: Path, name: str) -> str | None:
    records = matches(f"{escape(str(prefix))}/conda-meta/{name}-[0-9]*.json")
    return next((record.stem.split("-")[-2] for record in records), None)


def _pythons(condas: list[Path]) -> Iterator[Path]:
    yield from (path for path in on_path("python3", "python") if not opens_a_window(path))
    yield from matches(
        "$LOCALAPPDATA/Microsoft/WindowsApps/PythonSoftwareFoundation.*/python.exe",
        "$LOCALAPPDATA/Programs/Python/Python3*/python.exe",
        "$ProgramFiles/Python3*/python.exe",
        "/Library/Frameworks/Python.framework/Versions/3*/bin/python3",
    )
    listed = read_or_empty(Path.home() / ".conda/environments.txt").splitlines()
    prefixes = [*condas, *map(Path, filter(None, listed))]
    prefixes += matches(*(f"{escape(str(root))}/envs/*" for root in condas))
    prefixes += matches("~/.virtualenvs/*", "~/*venv", "~/.venv", "~/PycharmProjects/*/.venv")
    for prefix in prefixes:
        yield from (prefix / name for name in ("bin/python", "python.exe", "Scripts/python.exe"))


def opens_a_window(python: Path) -> bool:
    """Windows and macOS ship a "python" that, until there is a real one, offers to install it."""
    if platform.system() == "Darwin" and python == Path("/usr/bin/python3"):
        tools = process.run(["xcode-select", "--print-path"], timeout_s=10)
        return not (tools.ok and exists(Path(tools.stdout)))
    return "WindowsApps" in python.parts


def _python(path: Path) -> Software:
    found = re.search(r"Python (\S+)", process.run([path, "--version"], timeout_s=10).output)
    return Software("python", str(path), found[1] if found else None)
