"""Checks our use of the CUDA driver API against NVIDIA's cuda.h, for CUDA 11, 12 and 13.

    python -m tests.manual.cuda_header

The self-test runs on the stand-in driver while its calls are noted. Each argument, each of the
stand-in's functions and each constant then becomes an assertion for g++. It needs no GPU.
"""

import ctypes
import inspect
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from gpu_wizard.base import bundled_toml
from gpu_wizard.environments.wheels import uv
from gpu_wizard.hardware.nvidia import cuda_api, device_query, self_test
from tests.standins import drivers

WHEELS = ("nvidia-cuda-runtime-cu11", "nvidia-cuda-runtime-cu12", "nvidia-cuda-runtime==13.*")
ERRORS = {  # what we take each number to mean
    1: "INVALID_VALUE",
    2: "OUT_OF_MEMORY",
    34: "STUB_LIBRARY",
    46: "DEVICE_UNAVAILABLE",
    100: "NO_DEVICE",
    101: "INVALID_DEVICE",
    500: "NOT_FOUND",
    702: "LAUNCH_TIMEOUT",
    803: "SYSTEM_DRIVER_MISMATCH",
    804: "COMPAT_NOT_SUPPORTED_ON_DEVICE",
    999: "UNKNOWN",
}
# With that macro, a name means the exported symbol, as it does for ctypes, and not its successor.
OPENING = """
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <type_traits>
using namespace std;

template <class T> constexpr bool is_whole = is_integral_v<T> || is_enum_v<T>;
template <class Ours, class Theirs> constexpr bool fits() {
  if constexpr (is_pointer_v<Ours> && is_pointer_v<Theirs>) {
    using A = remove_pointer_t<Ours>;
    using B = remove_cv_t<remove_pointer_t<Theirs>>;
    if constexpr (is_void_v<B> || is_class_v<B>) return true;  // a buffer, or a handle
    else if constexpr (is_void_v<A>) return false;
    else return fits<A, B>();
  } else if constexpr (is_pointer_v<Ours>) {
    return is_same_v<Theirs, CUdeviceptr>;  // the stand-in's card memory is the host's
  } else {
    return sizeof(Ours) == sizeof(Theirs) && is_whole<Ours> == is_whole<Theirs> &&
           !is_pointer_v<Theirs>;
  }
}
template <class... Ours, class... Theirs>
constexpr bool agree(int (*)(Ours...), CUresult (*)(Theirs...)) {
  if constexpr (sizeof...(Ours) != sizeof...(Theirs)) return false;
  else return (fits<Ours, Theirs>() && ...) && sizeof(CUresult) == sizeof(int);
}
"""
C_TYPES = {
    int: "int",
    bytes: "char *",
    type(None): "void **",  # a null, which suits any pointer of those that we leave out
    ctypes.c_int: "int",
    ctypes.c_float: "float",
    ctypes.c_uint64: "unsigned long long",  # which c_size_t is too
    ctypes.c_char: "char",
    ctypes.c_char_p: "char *",
    ctypes.c_void_p: "void *",
}


def c_type(argument):
    """How ctypes passes it, with no argtypes."""
    if isinstance(argument, ctypes.Array):
        return f"{C_TYPES[argument._type_]} *"
    if hasattr(argument, "_obj"):  # from byref
        return f"{C_TYPES[type(argument._obj)]} *"
    return C_TYPES[type(argument)]


def our_calls(folder):
    library, calls = ctypes.CDLL(drivers.compile_into(folder) / "libcuda.so.1"), set()

    class Noting:
        def __getattr__(self, name):
            def call(*arguments):
                calls.add((name, ", ".join(map(c_type, arguments))))
                return getattr(library, name)(*arguments)

            return call

    two_old_cards = {"STANDIN_GPUS": "2", "STANDIN_LAST_ATTRIBUTE": "89"}  # so that a call fails
    with (
        mock.patch.object(cuda_api, "ctypes", wraps=ctypes, CDLL=lambda _name: Noting()),
        mock.patch.dict("os.environ", two_old_cards),
    ):
        self_test.serve({"seconds": 0.01}, lambda _message: None)
    sources = inspect.getsource(cuda_api) + inspect.getsource(self_test)
    named = set(re.findall(r"\bcu[A-Z]\w+", sources))
    assert named == {name for name, _types in calls}, "some call was never made"
    return sorted(calls)


def assertions(folder):
    stand_in = (drivers.HERE / "cuda.c").read_text()
    its_functions = re.findall(r"CU\((cu\w+),\s+\((.*?)\)", stand_in, re.DOTALL)
    for name, parameters in [*our_calls(folder), *its_functions]:
        yield f"agree((int (*)({' '.join(parameters.split())})) nullptr, {name})"
    for name, number in cuda_api.ATTRIBUTES.items():
        yield f"CU_DEVICE_ATTRIBUTE_{name} == {number}"
    explained = filter(str.isdecimal, bundled_toml("failures.toml")["cuda"])
    assert set(map(int, [*explained, *re.findall(r"return (\d+);", stand_in)])) <= ERRORS.keys()
    for number, name in ERRORS.items():
        yield f"CUDA_ERROR_{name} == {number}"
    yield f"CUDA_ERROR_OUT_OF_MEMORY == {cuda_api.OUT_OF_MEMORY}"
    for number, name in device_query._COMPUTE_MODES.items():
        if name != "Exclusive Thread":  # only drivers older than these headers have it
            yield f"CU_COMPUTEMODE_{name.upper().replace(' ', '_')} == {number}"
    yield "CU_CTX_SCHED_AUTO == 0 && CU_EVENT_DEFAULT == 0"  # the flags that we pass


def main():
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        lines = [f"static_assert({claim});" for claim in assertions(Path(scratch))]
        for at, wheel in enumerate(WHEELS):
            target = Path(scratch, str(at))
            options = ("--python", sys.executable, "--no-deps", "--quiet", "--system-certs")
            subprocess.run(uv("install", *options, "--target", target, wheel), check=True)
            (header,) = target.rglob("cuda.h")
            argv = ["g++", "-std=c++17", "-fsyntax-only", "-I", header.parent]
            (source := Path(scratch, "check.cpp")).write_text("\n".join([OPENING, *lines]))
            failed = subprocess.call([*argv, source])
            version = re.search(r"#define CUDA_VERSION (\d+)", header.read_text("utf-8"))[1]
            print(f"cuda.h {version}: {len(lines)} assertions, {'FAILED' if failed else 'passed'}")
            failures += bool(failed)
    return failures


if __name__ == "__main__":
    sys.exit(main())
