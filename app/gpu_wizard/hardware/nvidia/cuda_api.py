"""The CUDA driver API through ctypes. The driver brings this library; no toolkit is needed."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

OUT_OF_MEMORY = 2

# Numbers from cuda.h, for the fields of NVIDIA's deviceQuery sample.
ATTRIBUTES = {
    "MAX_THREADS_PER_BLOCK": 1,
    "MAX_BLOCK_DIM_X": 2,
    "MAX_BLOCK_DIM_Y": 3,
    "MAX_BLOCK_DIM_Z": 4,
    "MAX_GRID_DIM_X": 5,
    "MAX_GRID_DIM_Y": 6,
    "MAX_GRID_DIM_Z": 7,
    "MAX_SHARED_MEMORY_PER_BLOCK": 8,
    "TOTAL_CONSTANT_MEMORY": 9,
    "WARP_SIZE": 10,
    "MAX_PITCH": 11,
    "MAX_REGISTERS_PER_BLOCK": 12,
    "CLOCK_RATE": 13,
    "TEXTURE_ALIGNMENT": 14,
    "GPU_OVERLAP": 15,
    "MULTIPROCESSOR_COUNT": 16,
    "KERNEL_EXEC_TIMEOUT": 17,
    "INTEGRATED": 18,
    "CAN_MAP_HOST_MEMORY": 19,
    "COMPUTE_MODE": 20,
    "MAXIMUM_TEXTURE1D_WIDTH": 21,
    "MAXIMUM_TEXTURE2D_WIDTH": 22,
    "MAXIMUM_TEXTURE2D_HEIGHT": 23,
    "MAXIMUM_TEXTURE3D_WIDTH": 24,
    "MAXIMUM_TEXTURE3D_HEIGHT": 25,
    "MAXIMUM_TEXTURE3D_DEPTH": 26,
    "MAXIMUM_TEXTURE2D_LAYERED_WIDTH": 27,
    "MAXIMUM_TEXTURE2D_LAYERED_HEIGHT": 28,
    "MAXIMUM_TEXTURE2D_LAYERED_LAYERS": 29,
    "SURFACE_ALIGNMENT": 30,
    "CONCURRENT_KERNELS": 31,
    "ECC_ENABLED": 32,
    "PCI_BUS_ID": 33,
    "PCI_DEVICE_ID": 34,
    "TCC_DRIVER": 35,
    "MEMORY_CLOCK_RATE": 36,
    "GLOBAL_MEMORY_BUS_WIDTH": 37,
    "L2_CACHE_SIZE": 38,
    "MAX_THREADS_PER_MULTIPROCESSOR": 39,
    "ASYNC_ENGINE_COUNT": 40,
    "UNIFIED_ADDRESSING": 41,
    "MAXIMUM_TEXTURE1D_LAYERED_WIDTH": 42,
    "MAXIMUM_TEXTURE1D_LAYERED_LAYERS": 43,
    "PCI_DOMAIN_ID": 50,
    "COMPUTE_CAPABILITY_MAJOR": 75,
    "COMPUTE_CAPABILITY_MINOR": 76,
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": 81,
    "MANAGED_MEMORY": 83,
    "COMPUTE_PREEMPTION_SUPPORTED": 90,
    "COOPERATIVE_LAUNCH": 95,
    "COOPERATIVE_MULTI_DEVICE_LAUNCH": 96,
}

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
