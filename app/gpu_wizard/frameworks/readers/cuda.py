"""What the readers of CUDA builds share."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gpu_wizard.base import minor, numbers

if TYPE_CHECKING:
    from packaging.requirements import Requirement

    from gpu_wizard.catalog.releases import Wheels

MAJORS = (13, 12)  # a later one needs facts about drivers, which only a newer catalog can give
CUDNN = r"nvidia-cudnn-cu\d+"
LIBRARIES_GLIBC = "2.27"  # of NVIDIA's wheels

_FATBIN = b"\x50\xed\x55\xba\x01\x00\x10\x00"  # its magic number, version and header size
_ENTRY = struct.Struct("<HxxIQ12xI")  # kind, header size, payload size, architecture
_PTX = 1
_LARGEST_FATBIN = 2**24


def requirement(wheels: Wheels, pattern: str) -> Requirement:
    for wanted in wheels.requirements():
        if re.fullmatch(pattern, wanted.name):
            return wanted
    raise wheels.open().unfamiliar()


def cudnn(wheels: Wheels) -> str:
    """As the catalog has it: "9.24.0" for one release, "9.10+" for a floor."""
    for limit in requirement(wheels, CUDNN).specifier:
        if limit.operator == "==":
            return ".".join(map(str, numbers(limit.version)[:3]))
        if limit.operator in (">=", "~="):
            return f"{minor(limit.version)}+"
    raise wheels.open().unfamiliar()


def newest(wheels: Wheels, pattern: str, major: int) -> str:
    """The CUDA release that an open requirement on one of its parts resolves to."""
    wanted = requirement(wheels, pattern)
    for version in wheels.release.versions(wanted):
        if numbers(version)[0] == major:
            return minor(version)
    raise wheels.release.lacking(wanted.name)


def kernels(compiled: Iterable[int], ptx: Iterable[int]) -> str:
    """From architectures as nvcc numbers them, such as 86 and 120."""
    portable = set(ptx)
    return " ".join(
        f"{number // 10}.{number % 10}{'+PTX' if number in portable else ''}"
        for number in sorted({*compiled, *portable})
    )


def kernels_in(pieces: Iterable[bytes]) -> str:
    """Those of the first bundle of GPU code in a library. Empty if it has none."""
    data = b""
    for piece in pieces:
        data += piece
        start = data.find(_FATBIN)
        data = data[start:] if start >= 0 else data[-len(_FATBIN) :]
        size = int.from_bytes(data[8:16], "little")
        if size > _LARGEST_FATBIN:
            break
        if start >= 0 and len(data) >= 16 + size:
            return _kernels_of(data[16 : 16 + size])
    return ""


def _kernels_of(entries: bytes) -> str:
    compiled, ptx, at = list[int](), list[int](), 0
    while at + _ENTRY.size <= len(entries):
        kind, header_size, payload_size, architecture = _ENTRY.unpack_from(entries, at)
        if header_size < _ENTRY.size:
            return ""
        (ptx if kind == _PTX else compiled).append(architecture)
        at += header_size + payload_size
    return kernels(compiled, ptx)
