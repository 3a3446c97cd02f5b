"""Memory, disks, and the toolkits, cuDNN, Pythons and condas that are already there."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from glob import escape, glob
from pathlib import Path

import psutil

from gpu_wizard.base import process
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.model.machine import Disk, Machine, Software

_EXE = ".exe" if sys.platform == "win32" else ""
_CONDA_NAMES = ("*conda*", "*forge*", "*mamba*")
_SMALLEST_DISK_BYTES = 4e9


def with_inventory(machine: Machine) -> Machine:
    toolkits, condas = _unique(_compilers()), _unique(_condas())
    with ThreadPoolExecutor(4) as pool:
        software = (
            *pool.map(_toolkit, toolkits),
            *_cudnn([nvcc.parent.parent for nvcc in toolkits]),
            *(Software("conda", str(root), _conda_package(root, "conda")) for root in condas),
            *pool.map(_python, _unique(_pythons(condas))),
        )
    return replace(
        machine,
        memory_bytes=psutil.virtual_memory().total,
        disks=tuple(_disks()),
        software=software,
    )


def _disks() -> Iterator[Disk]:
    seen = set()
    for part in psutil.disk_partitions():
        if part.device not in seen and "rw" in part.opts.split(","):
            with suppress(OSError):
                usage = psutil.disk_usage(part.mountpoint)
                if usage.total >= _SMALLEST_DISK_BYTES and Path(part.mountpoint).is_dir():
                    seen.add(part.device)
                    yield Disk(part.mountpoint, usage.free)


def _compilers() -> Iterator[Path]:
    roots = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")]
    yield from (Path(root, "bin", f"nvcc{_EXE}") for root in roots if root)
    yield from _on_path("nvcc")
    for pattern in (
        "/usr/local/cuda*/bin/nvcc",
        "/opt/cuda/bin/nvcc",
        "/Developer/NVIDIA/CUDA-*/bin/nvcc",
        "$ProgramFiles/NVIDIA GPU Computing Toolkit/CUDA/v*/bin/nvcc.exe",
    ):
        yield from _matches(pattern)


def nvcc_release(output: str) -> str | None:
    found = re.search(r"release ([0-9]+\.[0-9]+)", output)
    return found[1] if found else None


def _toolkit(nvcc: Path) -> Software:
    version = nvcc_release(process.run([nvcc, "--version"], timeout_s=10).stdout)
    return Software("toolkit", str(nvcc.parent.parent), version)


def cudnn_release(header: str) -> str | None:
    parts = re.findall(r"#define +CUDNN_(?:MAJOR|MINOR|PATCHLEVEL) +([0-9]+)", header)
    return ".".join(parts) if len(parts) == 3 else None


def _cudnn(toolkits: list[Path]) -> Iterator[Software]:
    folders = [root / "include" for root in toolkits]
    for pattern in (
        "/usr/include",
        "/usr/include/*-linux-gnu",
        "$ProgramFiles/NVIDIA/CUDNN/*/include/*",
    ):
        folders += _matches(pattern)
    # cuDNN 8 moved the version out of cudnn.h.
    headers = (folder / name for folder in folders for name in ("cudnn_version.h", "cudnn.h"))
    for header in _unique(headers):
        if version := cudnn_release(read_or_empty(header)):
            yield Software("cudnn", str(header.parent), version)


def _condas() -> Iterator[Path]:
    candidates = [program.parent.parent for program in _on_path("conda", "mamba")]
    for parent in ("~", "~/opt", "/opt", "$LOCALAPPDATA", "$ProgramData", "C:", "D:"):
        for name in _CONDA_NAMES:
            candidates += _matches(f"{parent}/{name}")
    return (root for root in candidates if _exists(root / "conda-meta"))


def _conda_package(prefix: Path, name: str) -> str | None:
    records = _matches(f"{escape(str(prefix))}/conda-meta/{name}-[0-9]*.json")
    return records[0].stem.split("-")[-2] if records else None


def _pythons(condas: list[Path]) -> Iterator[Path]:
    yield from (path for path in _on_path("python3", "python") if not opens_a_window(path))
    for pattern in (
        "$LOCALAPPDATA/Microsoft/WindowsApps/PythonSoftwareFoundation.*/python.exe",
        "$LOCALAPPDATA/Programs/Python/Python3*/python.exe",
        "$ProgramFiles/Python3*/python.exe",
        "/Library/Frameworks/Python.framework/Versions/3*/bin/python3",
    ):
        yield from _matches(pattern)
    listed = read_or_empty(Path.home() / ".conda/environments.txt").splitlines()
    prefixes = [*condas, *map(Path, filter(None, listed))]
    for root in condas:
        prefixes += _matches(f"{escape(str(root))}/envs/*")
    for pattern in ("~/.virtualenvs/*", "~/*venv", "~/.venv", "~/PycharmProjects/*/.venv"):
        prefixes += _matches(pattern)
    for prefix in prefixes:
        yield from (prefix / name for name in ("bin/python", "python.exe", "Scripts/python.exe"))


def opens_a_window(python: Path) -> bool:
    """Windows and macOS ship a "python" that, until there is a real one, offers to install it."""
    if platform.system() == "Darwin" and python == Path("/usr/bin/python3"):
        tools = process.run(["xcode-select", "--print-path"], timeout_s=10)
        return not (tools.ok and _exists(Path(tools.stdout)))
    return "WindowsApps" in python.parts


def _python(path: Path) -> Software:
    found = re.search(r"Python (\S+)", process.run([path, "--version"], timeout_s=10).output)
    return Software("python", str(path), found[1] if found else None)


def _on_path(*names: str) -> Iterator[Path]:
    for folder in filter(None, process.environment().get("PATH", "").split(os.pathsep)):
        found = next(filter(None, (shutil.which(name, path=folder) for name in names)), None)
        if found:
            yield Path(found)


def _matches(pattern: str) -> list[Path]:
    expanded = os.path.expandvars(Path(pattern).expanduser())
    return [Path(match) for match in sorted(glob(expanded))]  # noqa: PTH207  (absolute patterns)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  (Path.exists raises on a forbidden folder)


def _unique(paths: Iterable[Path]) -> list[Path]:
    """Existing paths, once each. Only folders are resolved: a venv's python is a link."""
    found: dict[Path, Path] = {}
    for path in filter(_exists, paths):
        found.setdefault(path.parent.resolve() / path.name.rstrip("3"), path)
    return list(found.values())
