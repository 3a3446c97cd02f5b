"""Windows' performance counters (PDH), by their English names in any language."""

import sys

assert sys.platform == "win32"

import ctypes
from collections.abc import Iterable
from ctypes import byref, c_uint32, c_void_p

from gpu_wizard.hardware.wddm import adapters

_AS_DOUBLE = 0x200 | 0x8000  # and not cut off at 100
_GOOD = (0, 1)  # valid, and valid and new


class _Item(ctypes.Structure):
    _fields_ = (("name", ctypes.c_wchar_p), ("status", c_uint32), ("value", ctypes.c_double))


class Counters:
    """One that Windows lacks, as it does before version 1709, has no instances."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._pdh, self._query = adapters.library("pdh"), c_void_p()
        self._counters = {path: c_void_p() for path in paths}
        self._pdh.PdhOpenQueryW(None, None, byref(self._query))
        for path, counter in self._counters.items():
            self._pdh.PdhAddEnglishCounterW(self._query, path, None, byref(counter))

    def collect(self) -> dict[str, list[tuple[str, float]]]:
        """Each counter's instances with their values. A rate is since the last call."""
        failed = self._pdh.PdhCollectQueryData(self._query)
        return {path: [] if failed else self._values(one) for path, one in self._counters.items()}

    def _values(self, counter: c_void_p) -> list[tuple[str, float]]:
        ask, size, count = self._pdh.PdhGetFormattedCounterArrayW, c_uint32(), c_uint32()
        ask(counter, _AS_DOUBLE, byref(size), byref(count), None)  # only says how much room
        room = ctypes.create_string_buffer(size.value)
        if not size.value or ask(counter, _AS_DOUBLE, byref(size), byref(count), room):
            return []
        items = (_Item * count.value).from_buffer(room)
        return [(item.name, item.value) for item in items if item.status in _GOOD]
