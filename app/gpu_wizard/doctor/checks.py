"""One function per thing that can be wrong with a set-up. A healthy one yields nothing."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from gpu_wizard.base import process
from gpu_wizard.base.versions import at_least, minor, numbers
from gpu_wizard.catalog.catalog import Build, Catalog
from gpu_wizard.choose.fit import Situation, has_code_for
from gpu_wizard.doctor.python import Python
from gpu_wizard.hardware.inventory import nvcc_release
from gpu_wizard.hardware.nvidia.cards import identify
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.results import ProbeResult

COMPANIONS = ("torchvision", "torchaudio")

_FIRST_FOR_NUMPY_2 = {
    "torch": "2.3",
    "tensorflow": "2.18",
    "tensorflow-cpu": "2.18",
    "jaxlib": "0.4.26",
}
_CUDA_LIBRARY = re.compile(
    r"(lib)?(cudnn|cublas|cudart|cufft|curand|cusolver|cusparse|nvrtc|nvJitLink|nccl)"
)
_HARMFUL_VARIABLES = {
    "taichi": {"TI_ARCH": "(?!cuda|gpu).*", "TI_ENABLE_CUDA": "0", "TI_VISIBLE_DEVICE": "[^0].*"},
    "jax": {"JAX_PLATFORMS": "cpu", "JAX_PLATFORM_NAME": "cpu"},
    "": {
        "CUDA_LAUNCH_BLOCKING": "1",
        "CUDA_FORCE_PTX_JIT": "1",
        **dict.fromkeys(
            ("JULIA_CUDA_VERSION", "JULIA_CUDA_USE_BINARYBUILDER", "JULIA_PKG_TOKEN_PATH"), ".+"
        ),
    },
}


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """What the wizard can do about a finding. Never made from pasted text."""

    frameworks: tuple[str, ...] = ()  # replace each with the build that suits the machine
    packages: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    unset: tuple[str, ...] = ()  # variables that this Python is to ignore
    preload: tuple[str, ...] = ()  # its own libraries, to load before others can hide them


@dataclass(frozen=True)
class Symptom:
    cause: str
    evidence: str
    remedy: Remedy = field(default_factory=Remedy)


@dataclass(frozen=True)
class Patient:
    machine: Machine
    catalog: Catalog
    python: Python
    results: dict[str, ProbeResult]

    @property
    def torch(self) -> ProbeResult | None:
        return self.results.get("torch")


def hidden_cards(patient: Patient) -> Iterator[Symptom]:
    value, count = os.environ.get("CUDA_VISIBLE_DEVICES"), len(patient.machine.nvidia_gpus)
    first = (value or "").partition(",")[0].strip()
    valid = first.startswith(("GPU-", "MIG-")) or (first.isdecimal() and int(first) < count)
    if value is not None and count and not valid:
        yield Symptom(
            "cuda-visible-devices",
            f"CUDA_VISIBLE_DEVICES={value}",
            Remedy(unset=("CUDA_VISIBLE_DEVICES",)),
        )


def interpreter(patient: Patient) -> Iterator[Symptom]:
    if patient.python.bits == 32:
        yield Symptom("python-32bit", str(patient.python.path))


def torch_build(patient: Patient) -> Iterator[Symptom]:
    torch, cards = patient.torch, identify(patient.machine, patient.catalog)
    if not (torch and torch.device == "cuda" and cards and "cuda" in torch.build):
        return
    replace, cuda = Remedy(frameworks=("torch",)), torch.build["cuda"]
    if not cuda:
        yield Symptom(
            "torch-cpu-only", f"torch {torch.version}, torch.version.cuda = None", replace
        )
        return
    kernels = " ".join(
        f"{number[:-1]}.{number[-1]}" + "+PTX" * (kind == "compute")
        for kind, number in re.findall(r"(sm|compute)_(\d+)", torch.build["kernels"])
    )
    build = Build(version="0.0", variant="", on=(), python="3", cuda=cuda, kernels=kernels)
    situation = Situation(patient.machine, patient.catalog, patient.machine.driver, cards)
    if kernels and not has_code_for(build, cards[0]):
        older = all(not at_least(cards[0].cc, each) for each in kernels.split())
        evidence = f"{cards[0].name}: {cards[0].cc}; torch {torch.version}: {kernels}"
        yield Symptom("gpu-too-old" if older else "gpu-too-new", evidence, replace)
    elif situation.driver and not situation.has_driver_for(build):
        evidence = f"CUDA {cuda}: {situation.driver_for(build)} > {situation.driver}"
        yield Symptom("driver-too-old", evidence, replace)


def numpy_major(patient: Patient) -> Iterator[Symptom]:
    versions = patient.python.versions
    has_numpy_2 = at_least(versions.get("numpy", "0"), "2")
    for name, first in _FIRST_FOR_NUMPY_2.items():
        if has_numpy_2 and not at_least(versions.get(name, first), first):
            evidence = f"{name} {versions[name]}, numpy {versions['numpy']}"
            yield Symptom("numpy2-abi", evidence, Remedy(packages=("numpy<2",)))


def torch_companions(patient: Patient) -> Iterator[Symptom]:
    versions = patient.python.versions
    for name in COMPANIONS:
        if name not in versions or "torch" not in versions:
            continue
        asked, torch = patient.python.requirement(name, on="torch"), versions["torch"]
        variants = {
            x.partition("+")[2][:4] for x in (torch, versions[name]) if re.search(r"\+c[pu]", x)
        }
        if (asked and not asked.specifier.contains(torch, prereleases=True)) or (
            name == "torchvision" and len(variants) > 1
        ):
            evidence = f"torch {torch}, {name} {versions[name]}"
            yield Symptom("torchvision-mismatch", evidence, companion_remedy(patient))


def companion_remedy(patient: Patient) -> Remedy:
    """Keeps the student's torch. The catalog names the series that go with it, where it can."""
    versions = patient.python.versions
    companions = tuple(name for name in COMPANIONS if name in versions)
    builds = (
        x for x in patient.catalog.builds("torch") if minor(x.version) == minor(versions["torch"])
    )
    known = dict(pin.split("==") for build in islice(builds, 1) for pin in build.companions)
    wanted = (f"{x}=={minor(known[x])}.*" if x in known else x for x in companions)
    return Remedy(packages=(f"torch=={versions['torch']}", *wanted), remove=companions)


def cudnn_wheels(patient: Patient) -> Iterator[Symptom]:
    python = patient.python
    present = sorted(name for name in python.versions if re.fullmatch(r"nvidia-cudnn-cu\d+", name))
    if len(present) > 1:
        users = ("torch", "tensorflow", "jax-cuda13-plugin", "jax-cuda12-plugin")
        asked = next(
            (x for user in users for name in present if (x := python.requirement(user, name))), None
        )
        kept = (
            f"{asked.name}{asked.specifier}"
            if asked
            else f"{present[0]}=={python.versions[present[0]]}"
        )
        evidence = ", ".join(f"{name} {python.versions[name]}" for name in present)
        yield Symptom("cudnn-collision", evidence, Remedy(packages=(kept,), remove=tuple(present)))


def shadowing(patient: Patient) -> Iterator[Symptom]:
    """A framework's own library, where another of its name loads or stands ready to."""
    site = Path(patient.python.site_packages)
    bundled = (
        path
        for x in ("nvidia/*/lib/*", "nvidia/*/bin/*.dll", "torch/lib/*")
        for path in site.glob(x)
    )
    own = {path.name: path for path in bundled if _CUDA_LIBRARY.match(path.name)}
    loaded = [Path(path) for result in patient.results.values() for path in result.libraries]
    if any(result.problem for result in patient.results.values()):  # it may never have got to load
        variable = "PATH" if patient.machine.os == "windows" else "LD_LIBRARY_PATH"
        folders = filter(None, process.environment().get(variable, "").split(os.pathsep))
        loaded += [Path(folder, name) for folder in folders for name in own]
    foreign = {
        path.name: path
        for path in loaded
        if path.name in own and path.exists() and not path.samefile(own[path.name])
    }
    if foreign:
        evidence = ", ".join(map(str, foreign.values()))
        yield Symptom(
            "library-shadowed", evidence, Remedy(preload=tuple(str(own[name]) for name in foreign))
        )


def stray_variables(patient: Patient) -> Iterator[Symptom]:
    for framework in ("", *patient.python.frameworks):
        for name, harmful in _HARMFUL_VARIABLES.get(framework, {}).items():
            if name in os.environ and re.fullmatch(harmful, os.environ[name]):
                yield Symptom("stray-variable", f"{name}={os.environ[name]}", Remedy(unset=(name,)))
    for name in ("CUDA_HOME", "CUDA_PATH"):
        if os.environ.get(name) and not Path(os.environ[name]).is_dir():
            yield Symptom("stray-variable", f"{name}={os.environ[name]}", Remedy(unset=(name,)))


def compiler(patient: Patient) -> Iterator[Symptom]:
    build = patient.torch.build if patient.torch else {}
    if build.get("cuda") and (nvcc := shutil.which("nvcc", path=build["compiler_path"])):
        release = nvcc_release(process.run([nvcc, "--version"], timeout_s=10).stdout)
        if release and numbers(release)[0] != numbers(build["cuda"])[0]:
            yield Symptom("nvcc-torch-mismatch", f"{nvcc}: {release}; torch: {build['cuda']}")


# Those that stop a framework from working come before those that only may.
CHECKS: tuple[Callable[[Patient], Iterator[Symptom]], ...] = (
    hidden_cards,
    interpreter,
    torch_build,
    numpy_major,
    torch_companions,
    cudnn_wheels,
    shadowing,
    stray_variables,
)
LAST_CHECKS = (compiler,)
