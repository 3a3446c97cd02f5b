"""The child that queries each card, checks a kernel's result, and measures speed."""

import ctypes
import time
from array import array
from collections.abc import Callable
from ctypes import c_float, c_size_t, c_uint32, c_void_p
from functools import partial

from gpu_wizard.base import resource
from gpu_wizard.base.child import Message, Reply
from gpu_wizard.hardware.nvidia import sensors
from gpu_wizard.hardware.nvidia.cuda_api import ATTRIBUTES, OUT_OF_MEMORY, CudaError, Driver

_THREADS = 256
_CHECKED_WORDS = 2**16
_MULTIPLIER = 2654435761
_FLOPS_PER_ROUND = 2 * 64  # fma_chains does 64 multiply-adds in each round of its loop
_BATCH_S = 0.03  # far below Windows' two-second watchdog
_MEASURE_S = 1.0  # long enough for clocks to rise
_LARGEST_BUFFER_BYTES = 2**30
_UPLOAD_BYTES = 2**25


class WrongResult(Exception):
    pass


def serve(request: Message, reply: Reply) -> None:
    started = time.perf_counter()
    try:
        driver = Driver()
    except OSError as error:
        reply({"error": str(error), "code": "no-library"})
        return
    try:
        duration_s = request.get("seconds", _MEASURE_S) if request.get("speed", True) else 0
        for index, device in enumerate(_query(driver, reply)):
            _test(driver, device, started, duration_s, _about(index, reply))
    except CudaError as error:
        reply({"error": str(error), "code": error.code})
    except WrongResult as error:
        reply({"error": str(error), "code": "wrong-result"})
    else:
        reply({"finished": True})


def _about(index: int, reply: Reply) -> Reply:
    return lambda found: reply({"gpu": index, **found})


def _query(driver: Driver, reply: Reply) -> list[int]:
    driver.call("cuInit", 0)
    version = driver.integer("cuDriverGetVersion")
    reply({"driver_cuda": f"{version // 1000}.{version % 1000 // 10}"})
    count = driver.integer("cuDeviceGetCount")
    if not count:
        raise CudaError("cuDeviceGetCount", 100, "CUDA_ERROR_NO_DEVICE")
    devices = [driver.integer("cuDeviceGet", index) for index in range(count)]
    for index, device in enumerate(devices):
        reaches = partial(driver.integer, "cuDeviceCanAccessPeer", device)
        peers = [other for other in range(count) if other != index and reaches(devices[other])]
        size = driver.get("cuDeviceTotalMem_v2", c_size_t, device).value
        attributes = {name: driver.attribute(name, device) for name in ATTRIBUTES}
        card = {"name": driver.name(device), "memory_bytes": size, "attributes": attributes}
        number = sensors.number(_slot(driver, device)) if count > 1 else None
        reply({"gpu": index, **card, "peers": peers, "number": number})
    return devices


def _test(driver: Driver, device: int, started: float, duration_s: float, reply: Reply) -> None:
    context = driver.get("cuCtxCreate_v2", c_void_p, 0, device)
    ptx = resource("kernels", "self_test.ptx").read_bytes()
    if driver.attribute("COMPUTE_CAPABILITY_MAJOR", device) == 2:
        ptx = ptx.replace(b"sm_30", b"sm_20")
    module = driver.get("cuModuleLoadData", c_void_p, ptx)
    _check_result(driver, driver.get("cuModuleGetFunction", c_void_p, module, b"scramble"))
    reply({"kernel_seconds": time.perf_counter() - started})
    if duration_s:
        kernel = driver.get("cuModuleGetFunction", c_void_p, module, b"fma_chains")
        try:
            reply({"testing": "flops"})
            flops = _flops(driver, device, kernel, duration_s)
            reply({"flops": flops, "clock_khz": sensors.highest_clock_khz(_slot(driver, device))})
            _bandwidths(driver, device, duration_s, reply)
        except CudaError as error:  # a card that others have filled still passes
            if error.code != OUT_OF_MEMORY:
                raise
    driver.call("cuCtxDestroy_v2", context)


def _check_result(driver: Driver, kernel: c_void_p) -> None:
    words = array("I", range(7, 7 + 3 * _CHECKED_WORDS, 3))
    expected = array("I", ((word * _MULTIPLIER + at) % 2**32 for at, word in enumerate(words)))
    size = c_size_t(words.itemsize * len(words))
    host, on_card = c_void_p(words.buffer_info()[0]), driver.allocate(size.value)
    driver.call("cuMemcpyHtoD_v2", on_card, host, size)
    driver.launch(kernel, len(words) // _THREADS, _THREADS, on_card, c_uint32(_MULTIPLIER))
    driver.call("cuCtxSynchronize")
    driver.call("cuMemcpyDtoH_v2", host, on_card, size)
    if words != expected:
        wrong = sum(got != wanted for got, wanted in zip(words, expected, strict=True))
        raise WrongResult(f"{wrong} of {len(words)} values were wrong")


def _flops(driver: Driver, device: int, kernel: c_void_p, duration_s: float) -> float:
    blocks = 32 * (driver.attribute("MULTIPROCESSOR_COUNT", device) or 1)
    sink = driver.allocate(4 * blocks * _THREADS)

    def work(rounds: int) -> None:
        arguments = (sink, c_uint32(rounds), c_float(0.999), c_float(0.5))
        driver.launch(kernel, blocks, _THREADS, *arguments)

    return _best_rate(driver, work, duration_s) * blocks * _THREADS * _FLOPS_PER_ROUND


def _bandwidths(driver: Driver, device: int, duration_s: float, reply: Reply) -> None:
    size = min(_LARGEST_BUFFER_BYTES, driver.free_bytes() // 8)
    size -= size % 2**20  # whole mebibytes
    if not size:
        return
    source, target = driver.allocate(size), driver.allocate(size)

    def copy(times: int) -> None:
        for _each in range(times):
            driver.call("cuMemcpyDtoD_v2", target, source, c_size_t(size))

    reply({"testing": "bandwidth"})
    reply({"bandwidth": _best_rate(driver, copy, duration_s) * 2 * size})  # read once, written once
    part = c_size_t(min(size, _UPLOAD_BYTES))
    pinned = driver.get("cuMemAllocHost_v2", c_void_p, part)
    ctypes.memset(pinned, 1, part.value)

    def upload(times: int) -> None:
        for _each in range(times):
            driver.call("cuMemcpyHtoD_v2", target, pinned, part)

    rate = _best_rate(driver, upload, duration_s / 4) * part.value
    reply({"upload": rate, "link": sensors.link_bytes_per_s(_slot(driver, device))})


def _slot(driver: Driver, device: int) -> sensors.Slot:
    parts = ("DOMAIN", "BUS", "DEVICE")
    return tuple(driver.attribute(f"PCI_{part}_ID", device) or 0 for part in parts)


def _best_rate(driver: Driver, work: Callable[[int], None], duration_s: float) -> float:
    """Units a second. Batches start at one unit, and grow only as far as this card allows."""
    units, best, deadline = 1, 0.0, time.perf_counter() + duration_s
    while not best or time.perf_counter() < deadline:
        seconds = driver.seconds(lambda: work(units))  # noqa: B023  (called at once)
        best = max(best, units / seconds)
        units = max(1, min(units * 8, int(units * _BATCH_S / seconds)))
    return best
