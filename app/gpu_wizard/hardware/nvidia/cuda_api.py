"""The CUDA driver API through ctypes. The driver brings this library; no toolkit is needed."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from gpu_wizard.base import bundled_toml

OUT_OF_MEMORY = 2

ATTRIBUTES: dict[str, int] = bundled_toml("device_query.toml")["attributes"]
_LIBRARIES = {"win32": "nvcuda.dll", "darwin": "/usr/local/cuda/lib/libcuda.dylib"}


class CudaError(Exception):
    def __init__(self, call: str, code: int, name: str) -> None:
        super().__init__(f"{call} returned {code} ({name})")
        self.code = code


class Driver:
    """Raises OSError if the library cannot be loaded, and CudaError for every failed call."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(_LIBRARIES.get(sys.platform, "libcuda.so.1"))

    def call(self, function: str, *arguments: object) -> None:
        if code := getattr(self._library, function)(*arguments):
            name = c_char_p()
            self._library.cuGetErrorName(code, byref(name))
            raise CudaError(function, code, (name.value or b"unnamed error").decode())

    def get(self, function: str, kind: Any, *arguments: object) -> Any:
        """For the many calls that return their answer through the first argument."""
        answer = kind()
        self.call(function, byref(answer), *arguments)
        return answer

    def integer(self, function: str, *arguments: object) -> int:
        return int(self.get(function, c_int, *arguments).value)

    def name(self, device: int) -> str:
        buffer = ctypes.create_string_buffer(256)
        self.call("cuDeviceGetName", buffer, len(buffer), device)
        return buffer.value.decode(errors="replace")

    def attribute(self, name: str, device: int) -> int | None:
        try:
            return self.integer("cuDeviceGetAttribute", ATTRIBUTES[name], device)
        except CudaError:  # newer than this driver
            return None

    def free_bytes(self) -> int:
        return int(self.get("cuMemGetInfo_v2", c_size_t, byref(c_size_t())).value)

    def allocate(self, size_bytes: int) -> c_uint64:
        pointer: c_uint64 = self.get("cuMemAlloc_v2", c_uint64, c_size_t(size_bytes))
        return pointer

    def launch(self, kernel: c_void_p, blocks: int, threads: int, *arguments: Any) -> None:
        pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        self.call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, None, pointers, None)

    def seconds(self, work: Callable[[], object]) -> float:
        """Times queued work by the card's own clock."""
        start, end = (self.get("cuEventCreate", c_void_p, 0) for _each in range(2))
        self.call("cuEventRecord", start, None)
        work()
        self.call("cuEventRecord", end, None)
        self.call("cuEventSynchronize", end)
        milliseconds = self.get("cuEventElapsedTime", c_float, start, end).value
        for event in (start, end):
            self.call("cuEventDestroy_v2", event)
        return max(float(milliseconds) / 1000, 1e-6)
