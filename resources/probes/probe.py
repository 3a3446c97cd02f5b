"""Runs in the student's Python (3.6 or newer), with nothing of GPU Wizard's installed there.

    probe.py FRAMEWORK DEVICE    computes on the device, and fails rather than fall back
      --brief                    times the training for less long, as no plot is there to show it
    probe.py --describe NAME...  says what this Python is, and which of these frameworks it has

Each framework has a file prove_NAME.py whose `prove(device, report)` raises unless all is well.
It may also have `trainer(device)`, which returns a function that does one whole training step.

A card that has no self-test is described and timed through the framework, as far as that has:

    properties(device)      a dictionary, with the keys that jobs/device_table.py has labels for
    flops_test(device), bandwidth_test(device), upload_test(device)
                            the operations or bytes of one launch, a function that launches, and one
                            that waits for the device and returns its result over the right one
"""

import atexit
import ctypes
import importlib.util
import json
import os
import platform
import re
import sys
import sysconfig
import time
import traceback
from pathlib import Path
from typing import Callable

HERE = Path(__file__).parent
CUDA_LIBRARY = re.compile(r"(lib)?(nvcuda|cu(da|dnn|blas|fft|rand|solver|sparse)|nvrtc|nvJit|nccl)")
UNDESCRIBED = ("cpu", "cuda")  # the first is no card, and the second has its own test
SPEED_SECONDS = {"flops": 1.5, "bandwidth": 1.5, "upload": 0.2}  # the sensors have to show two
BATCH_S = 0.05  # of launches, so that waiting for the device hardly counts


def report(**facts: object) -> None:
    print("\n@gpu-wizard " + json.dumps(facts), flush=True)


def load(name: str) -> dict:
    """Not an import, which would write bytecode beside the program's own files."""
    path = HERE / (name + ".py")
    namespace = {"__name__": name, "__file__": str(path)}
    exec(compile(path.read_text(encoding="utf-8"), str(path), "exec"), namespace)
    return namespace


def describe(frameworks: tuple) -> None:
    report(
        version=platform.python_version(),
        bits=64 if sys.maxsize > 2**32 else 32,
        prefix=sys.prefix,
        site_packages=sysconfig.get_paths()["purelib"],
        search_path=sys.path[1:],
        variables=list(os.environ),
        frameworks=[name for name in frameworks if importlib.util.find_spec(name)],
    )


def loaded_libraries() -> set:
    if sys.platform == "linux":
        lines = Path("/proc/self/maps").read_bytes().splitlines()
        return {os.fsdecode(line[line.index(b"/") :]) for line in lines if b"/" in line}
    if sys.platform != "win32":
        return set()
    kernel, found = ctypes.windll.kernel32, set()
    modules, size = (ctypes.c_void_p * 4096)(), ctypes.c_ulong()
    name = ctypes.create_unicode_buffer(4096)
    kernel.K32EnumProcessModules(
        ctypes.c_void_p(-1), modules, ctypes.sizeof(modules), ctypes.byref(size)
    )
    for module in filter(None, modules):
        kernel.GetModuleFileNameW(ctypes.c_void_p(module), name, len(name))
        found.add(name.value)
    return found


def step_seconds(step: Callable, for_s: float, where: str) -> float:
    """The median, after a first step that pays for compiling and for choosing algorithms."""
    step()
    report(timing=where)
    times, deadline = [], time.perf_counter() + for_s
    while len(times) < 2 or time.perf_counter() < deadline:
        started = time.perf_counter()
        step()
        times.append(time.perf_counter() - started)
    report(timing="")
    return sorted(times)[(len(times) - 1) // 2]


def time_training(trainer: Callable, device: str, is_brief: bool) -> None:
    """A card that is too full to train on has passed all the same."""
    gpu_s, cpu_s = (0.5, 0.3) if is_brief else (2, 1)  # a card's sensors need over a second
    try:
        for_s = cpu_s if device == "cpu" else gpu_s
        report(step_seconds=step_seconds(trainer(device), for_s, "planned"))
        if device != "cpu":
            report(cpu_step_seconds=step_seconds(trainer("cpu"), cpu_s, "cpu"))
    except Exception:
        traceback.print_exc()


def rate(amount: float, launch: Callable, finish: Callable, for_s: float) -> float:
    """The median over batches of launches. A wrong result has no speed."""

    def batch_seconds(launches: int) -> float:
        started = time.perf_counter()
        for _ in range(launches):
            launch()
        ratio = finish()
        if not abs(ratio - 1) < 1e-2:
            raise RuntimeError(f"the timed result is {ratio:.3g} times the right one")
        return time.perf_counter() - started

    batch_seconds(1)  # pays for compiling
    launches = 1
    while batch_seconds(launches) < BATCH_S:
        launches *= 2
    times, deadline = [], time.perf_counter() + for_s
    while len(times) < 2 or time.perf_counter() < deadline:
        times.append(batch_seconds(launches))
    return amount * launches / sorted(times)[(len(times) - 1) // 2]


def measure_card(framework: dict, device: str) -> None:
    """What cannot be had is left out, and the proof stands."""
    try:
        found = framework["properties"](device) if "properties" in framework else {}
        known = {key: value for key, value in found.items() if isinstance(value, (int, str))}
        report(properties=known)
    except Exception:
        traceback.print_exc()
    speeds = {}
    for name, for_s in SPEED_SECONDS.items():
        if name + "_test" in framework:
            report(timing=name)
            try:
                speeds[name] = rate(*framework[name + "_test"](device), for_s)
            except Exception:
                traceback.print_exc()
            report(timing="", speeds=speeds)


def leave(passed: list) -> None:
    """Skips the libraries' native shutdown, in which Taichi can spin for ever."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0 if passed else 1)


def main(task: str, *arguments: str) -> None:
    if task == "--describe":
        describe(arguments)
        return
    device, passed = arguments[0], []
    atexit.register(leave, passed)  # the first registered runs last, after their own tidying
    try:
        framework = load("prove_" + task)
        framework["prove"](device, report)
        passed.append(task)
        report(passed=True)
        if device not in UNDESCRIBED:
            measure_card(framework, device)
        if "trainer" in framework:
            time_training(framework["trainer"], device, "--brief" in arguments)
    finally:
        report(
            libraries=sorted(
                path for path in loaded_libraries() if CUDA_LIBRARY.match(Path(path).name)
            )
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
