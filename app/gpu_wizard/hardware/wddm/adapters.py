"""Windows' list of graphics adapters (DXGI and DXCore), and their temperatures (D3DKMT)."""

import sys

assert sys.platform == "win32"

import ctypes
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p, sizeof
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

_DXGI_FACTORY = uuid.UUID("770aae78-f26f-4dba-a829-253c83d1b387").bytes_le
_DXCORE_FACTORY = uuid.UUID("78ee5945-c36e-4b13-a669-005dd11c0f06").bytes_le
_DXCORE_ADAPTER = uuid.UUID("f0db4c7f-fe5a-42a2-bd62-f2a6cf6fc83e").bytes_le
# Each method's place in its interface.
_RELEASE, _ENUM_ADAPTERS_1, _GET_DESC_1, _GET_ADAPTER_BY_LUID, _GET_PROPERTY = 2, 12, 10, 4, 6
_SOFTWARE_FLAG, _IS_INTEGRATED, _ADAPTER_PERFDATA = 2, 12, 62
_SEARCH_SYSTEM32 = 0x800
_SMALLEST_CARD_BYTES = 2**30

_Luid = c_uint32 * 2  # the low half, then the high


class _Description(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_wchar * 128),
        ("vendor", c_uint32),
        ("device", c_uint32),
        ("subsystem_and_revision", c_uint32 * 2),
        ("dedicated_video", c_size_t),
        ("dedicated_system", c_size_t),
        ("shared", c_size_t),
        ("luid", _Luid),
        ("flags", c_uint32),
    )


class _Opening(ctypes.Structure):
    _fields_ = (("luid", _Luid), ("handle", c_uint32))


class _Question(ctypes.Structure):
    _fields_ = (("handle", c_uint32), ("kind", c_uint32), ("answer", c_void_p), ("size", c_uint32))


class _PerformanceData(ctypes.Structure):
    _fields_ = (
        ("physical_adapter", c_uint32),
        ("clocks_and_traffic", c_uint64 * 5),
        ("fan_rpm", c_uint32),
        ("power_permille", c_uint32),  # of a limit that Windows does not tell, so no use
        ("tenths_of_a_degree", c_uint32),
        ("power_state_override", ctypes.c_ubyte),
    )


@dataclass(frozen=True)
class Adapter:
    name: str
    pci_id: str
    luid: tuple[int, int]
    dedicated_bytes: int
    shared_bytes: int
    integrated: bool


@cache
def library(name: str) -> Any:
    return ctypes.WinDLL(name, winmode=_SEARCH_SYSTEM32)


def adapters() -> list[Adapter]:
    found = []
    with suppress(OSError), _made(library("dxgi").CreateDXGIFactory1, _DXGI_FACTORY) as factory:
        for index in count():  # the one after the last is an error
            with _made(_method(factory, _ENUM_ADAPTERS_1), index) as adapter:
                about = _Description()
                _succeed(_method(adapter, _GET_DESC_1)(byref(about)))
            if not about.flags & _SOFTWARE_FLAG:
                found.append(_adapter(about))
    return found


def temperature(adapter: Adapter) -> float | None:
    gdi, opening, data = library("gdi32"), _Opening(_Luid(*adapter.luid)), _PerformanceData()
    if gdi.D3DKMTOpenAdapterFromLuid(byref(opening)):
        return None
    question = _Question(opening.handle, _ADAPTER_PERFDATA, ctypes.addressof(data), sizeof(data))
    failed = gdi.D3DKMTQueryAdapterInfo(byref(question))
    gdi.D3DKMTCloseAdapter(byref(c_uint32(opening.handle)))
    return None if failed else data.tenths_of_a_degree / 10 or None


def _adapter(about: _Description) -> Adapter:
    dedicated = about.dedicated_video + about.dedicated_system
    try:
        integrated = _is_integrated(about.luid)
    except OSError:  # DXCore came with Windows 10 version 2004
        integrated = dedicated < _SMALLEST_CARD_BYTES
    pci_id, (low, high) = f"{about.vendor:04x}:{about.device:04x}", about.luid
    return Adapter(about.name.strip(), pci_id, (low, high), dedicated, about.shared, integrated)


def _is_integrated(luid: Any) -> bool:
    """Its memory does not tell: a Ryzen may set many gigabytes aside for its GPU."""
    answer = ctypes.c_bool()
    with (
        _made(library("dxcore").DXCoreCreateAdapterFactory, _DXCORE_FACTORY) as factory,
        _made(_method(factory, _GET_ADAPTER_BY_LUID), byref(luid), _DXCORE_ADAPTER) as adapter,
    ):
        ask = _method(adapter, _GET_PROPERTY)
        _succeed(ask(_IS_INTEGRATED, sizeof(answer), byref(answer)))
    return answer.value


def _method(instance: c_void_p, place: int) -> Any:
    table = ctypes.cast(instance, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]

    def call(*words: object) -> Any:
        """Each argument is a pointer or a number, and so fits in one."""
        prototype = ctypes.WINFUNCTYPE(ctypes.c_long, *[c_void_p] * (1 + len(words)))
        return prototype(table[place])(instance, *words)

    return call


@contextmanager
def _made(function: Any, *arguments: object) -> Iterator[c_void_p]:
    """The COM object that the function gives in one more argument."""
    instance = c_void_p()
    _succeed(function(*arguments, byref(instance)))
    try:
        yield instance
    finally:
        _method(instance, _RELEASE)()


def _succeed(result: int) -> None:
    if result < 0:
        raise ctypes.WinError(result)
