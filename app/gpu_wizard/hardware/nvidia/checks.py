"""The doctor's checks of NVIDIA's driver, and of the CUDA in a student's Python."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from gpu_wizard.base import at_least, numbers, process
from gpu_wizard.catalog import CheckSubject, Situation
from gpu_wizard.hardware.nvidia import fit, jetson
from gpu_wizard.hardware.nvidia.cards import identify, nvidia_gpus
from gpu_wizard.hardware.nvidia.detect import nvcc_release
from gpu_wizard.hardware.nvidia.switched_off import is_switched_off
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.results import GpuCheck, ProbeResult, Remedy, Symptom, Urgency

_CUDA_LIBRARY = re.compile(r"(lib)?(cu(dnn|blas|dart|fft|rand|solver|sparse)|nvrtc|nvJitLink|nccl)")
_BUNDLED = ("nvidia/*/lib/*", "nvidia/*/bin/*.dll", "torch/lib/*")
_CUDNN_USERS = ("torch", "tensorflow", "jax-cuda13-plugin", "jax-cuda12-plugin")
_HIDING = "CUDA_VISIBLE_DEVICES"


def driver_cause(machine: Machine) -> str | None:
    """What is wrong with the driver of a machine that has an NVIDIA card, if anything."""
    if machine.driver_fault == "lib-rm-version-mismatch":
        return "driver-library-mismatch"
    if machine.driver_fault:
        return "secure-boot" if machine.secure_boot and not machine.driver else "driver-not-loaded"
    if machine.driver or jetson.is_jetson(machine):  # an early JetPack has no NVML to ask
        return None
    return "container-no-gpu" if machine.container else "driver-missing"


def of_the_card(machine: Machine, test: GpuCheck | None) -> Iterator[Symptom]:
    gpus = nvidia_gpus(machine)
    if is_switched_off(machine):
        yield Symptom("gpu-switched-off", gpus[0].name if gpus else "NVIDIA")
    elif gpus and machine.os != "macos" and (fault := driver_cause(machine)):
        yield Symptom(fault, f"{gpus[0].name}; NVML: {machine.driver_fault or '-'}")
    elif test and test.problem and test.problem.cause == "cuda-visible-devices":
        yield Symptom(test.problem.cause, f"{_HIDING}={os.environ.get(_HIDING)}")


def of_a_python(subject: CheckSubject) -> Iterator[Symptom]:
    yield from _hidden_cards(subject.machine)
    for result in subject.results.values():
        if "cuda" in result.build:  # its probe says what it was built for
            yield from _wrong_build(result, subject)
            yield from _wrong_compiler(result)
    yield from _two_cudnns(subject)
    yield from _shadowing(subject)
    for name in ("CUDA_LAUNCH_BLOCKING", "CUDA_FORCE_PTX_JIT"):
        if os.environ.get(name) == "1":
            yield Symptom.of_variable(name)
    for name in ("CUDA_HOME", "CUDA_PATH"):
        if os.environ.get(name) and not Path(os.environ[name]).is_dir():
            yield Symptom.of_variable(name)


def _hidden_cards(machine: Machine) -> Iterator[Symptom]:
    value, count = os.environ.get(_HIDING), len(nvidia_gpus(machine))
    first = (value or "").partition(",")[0].strip()
    valid = first.startswith(("GPU-", "MIG-")) or (first.isdecimal() and int(first) < count)
    if value is not None and count and not valid:
        yield Symptom("cuda-visible-devices", f"{_HIDING}={value}", Remedy(unset=(_HIDING,)))


def _wrong_build(result: ProbeResult, subject: CheckSubject) -> Iterator[Symptom]:
    cards, name = identify(subject.machine, subject.catalog), result.framework
    if result.device != "cuda" or not cards:
        return
    card, cuda, remedy = cards[0], result.build["cuda"], Remedy(frameworks=(name,))
    kernels = " ".join(
        f"{number[:-1]}.{number[-1]}{'+PTX' if kind == 'compute' else ''}"
        for kind, number in re.findall(r"(sm|compute)_(\d+)", result.build["kernels"])
    )
    situation = Situation(subject.machine, subject.catalog, subject.machine.driver)
    needed = fit.driver_for(cuda, situation)
    if not cuda:
        evidence = f"{name} {result.version}, {name}.version.cuda = None"
        yield Symptom(f"{name}-cpu-only", evidence, remedy)
    elif kernels and not fit.has_code_for(kernels, card):
        is_older = not any(at_least(card.cc, target) for target in kernels.split())
        evidence = f"{card.name}: {card.cc}; {name} {result.version}: {kernels}"
        yield Symptom("gpu-too-old" if is_older else "gpu-too-new", evidence, remedy)
    elif situation.driver and not fit.has_driver(needed, situation):
        yield Symptom("driver-too-old", f"CUDA {cuda}: {needed} > {situation.driver}", remedy)


def _wrong_compiler(result: ProbeResult) -> Iterator[Symptom]:
    cuda, nvcc = result.build["cuda"], shutil.which("nvcc", path=result.build["compiler_path"])
    release = nvcc_release(nvcc) if cuda and nvcc else None
    if release and numbers(release)[0] != numbers(cuda)[0]:
        evidence = f"{nvcc}: {release}; {result.framework}: {cuda}"
        yield Symptom("nvcc-torch-mismatch", evidence, urgency=Urgency.ASIDE)


def _two_cudnns(subject: CheckSubject) -> Iterator[Symptom]:
    python = subject.python
    present = sorted(name for name in python.versions if re.fullmatch(r"nvidia-cudnn-cu\d+", name))
    if len(present) < 2:
        return
    kept = f"{present[0]}=={python.versions[present[0]]}"
    asked = (python.requirement(user, name) for user in _CUDNN_USERS for name in present)
    if first := next(filter(None, asked), None):
        kept = f"{first.name}{first.specifier}"
    evidence = ", ".join(f"{name} {python.versions[name]}" for name in present)
    remedy = Remedy(packages=(kept,), remove=tuple(present))
    yield Symptom("cudnn-collision", evidence, remedy, Urgency.MAY_STOP)


def _shadowing(subject: CheckSubject) -> Iterator[Symptom]:
    """A framework's own library, where another of its name loads or stands ready to."""
    site = Path(subject.python.site_packages)
    bundled = (path for pattern in _BUNDLED for path in site.glob(pattern))
    own = {path.name: path for path in bundled if _CUDA_LIBRARY.match(path.name)}
    loaded = [Path(path) for result in subject.results.values() for path in result.libraries]
    if any(result.problem for result in subject.results.values()):  # it may never have got to load
        variable = "PATH" if subject.machine.os == "windows" else "LD_LIBRARY_PATH"
        folders = filter(None, process.environment().get(variable, "").split(os.pathsep))
        loaded += [Path(folder, name) for folder in folders for name in own]
    namesakes = (path for path in loaded if path.name in own and path.exists())
    foreign = {path.name: path for path in namesakes if not path.samefile(own[path.name])}
    if foreign:
        evidence = ", ".join(map(str, foreign.values()))
        remedy = Remedy(preload=tuple(str(own[name]) for name in foreign))
        yield Symptom("library-shadowed", evidence, remedy, Urgency.MAY_STOP)
