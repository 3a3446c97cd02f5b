"""ONNX Runtime. Each device has a package of its own, and all of them write the same files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_wizard.base import N_, _, numbers, resource
from gpu_wizard.base.actions import FileAction, Write
from gpu_wizard.catalog import CheckSubject, Framework, Situation
from gpu_wizard.frameworks.readers.onnxruntime import READER
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import CPU, Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.results import Remedy, Symptom

if TYPE_CHECKING:  # slow to load, and choosing does not need it
    from gpu_wizard.model.python import Python

_PLAIN = "onnxruntime"  # for the CPU, and on a Mac for Core ML too
_FOR_DEVICE = {"cuda": "onnxruntime-gpu", "directml": "onnxruntime-directml"}
_PACKAGES = (*_FOR_DEVICE.values(), _PLAIN)
_PROVIDERS = {
    "cuda": "CUDAExecutionProvider",
    "directml": "DmlExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
}
_PLACEHOLDER = "+placeholder"
# What the GPU package's extras bring. Those begin at 1.21, and in 1.27 name the wrong packages.
_LIBRARIES = ("cuda-runtime", "cuda-nvrtc", "cublas", "cufft", "curand")
_CUDA_13_MAJORS = {"cufft": 12, "curand": 10}


class OnnxRuntime(Framework):
    name = "onnxruntime"
    title = "ONNX Runtime"
    summary = N_("Runs trained models")
    aliases = ("onnx", "ort", "onnxruntimegpu", "onnxruntimedirectml")
    parts = "|".join(_PACKAGES)
    deepest_path = 150
    is_also_a_package = True
    reader = READER

    def sample(self, device: str) -> str:
        return 'python -c "import onnxruntime; print(onnxruntime.get_available_providers())"'

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        own = _FOR_DEVICE.get(build.device, _PLAIN)
        others = tuple(name for name in _PACKAGES if name != own)
        placeholder = f"{_PLAIN}=={build.version}{_PLACEHOLDER}"
        return Recipe(
            wheels=(f"{own}=={build.version}", *_nvidia_wheels(build)),
            provided=others,
            pins=tuple(placeholder if name == _PLAIN else f"{name}<0" for name in others),
            conda_twins=("onnxruntime",),
        )

    def obstacles(self, build: Build, situation: Situation) -> Iterable[str]:
        if numbers(build.cudnn or "")[:1] != (8,):
            return ()
        # "8.5+" ends at 8.9 here, so the cards that only cuDNN 9 knows are out.
        last = replace(build, cudnn="8.9")
        return situation.catalog.vendor(build.device).obstacles(last, situation)

    def notes(self, build: Build, situation: Situation) -> Iterator[Reason]:
        if build.device == "directml" and situation.has_card_for("cuda"):
            yield Reason("note", _("DirectML is for cards and drivers that CUDA cannot serve."))
        if provider := _PROVIDERS.get(build.device):
            message = _(
                "ONNX Runtime stays on the CPU unless your code asks for more. "
                "Pass {argument} to InferenceSession."
            )
            yield Reason("note", message.format(argument=f'providers=["{provider}"]'))

    def activation(self, environment: Environment, build: Build) -> Activation:
        site, files = environment.site_packages, list[FileAction]()
        if build.device in _FOR_DEVICE:
            files += _placeholder(site, build)
        module = site / "gpu_wizard_onnxruntime.py"
        if build.cuda:
            files.append(Write(module, resource("onnxruntime_libraries.py").read_text("utf-8")))
        # It is also written empty, for an environment that once had a CUDA build.
        hook = f"import {module.stem}\n" if build.cuda else ""
        files.append(Write(module.with_suffix(".pth"), hook))
        return Activation({"ORT_DISABLE_TELEMETRY": "1"}, files=tuple(files))

    def device_in(self, python: "Python", best: str) -> str:
        present = _packages_in(python)
        if best in _FOR_DEVICE and _FOR_DEVICE[best] in present:
            return best
        if best in _FOR_DEVICE and _FOR_DEVICE["directml"] in present:
            return "directml"
        # Many packages bring the plain one for a small job, which is no fault.
        is_a_helper = len(python.frameworks) > 1 or any(
            need.name == _PLAIN for name in python.versions for need in python.requirements(name)
        )
        is_unknown_build = not present  # such as onnxruntime-openvino
        return CPU if is_unknown_build or (present == [_PLAIN] and is_a_helper) else best

    def checks(self, subject: CheckSubject) -> Iterator[Symptom]:
        """Installers let one package overwrite another, and removing either then breaks both."""
        python, result = subject.python, subject.results.get(self.name)
        present = _packages_in(python)
        if not (result and result.problem) or len(present) < 2:
            return
        wanted = _FOR_DEVICE.get(result.device)
        kept = wanted if wanted in present else present[0]
        evidence = ", ".join(f"{name} {python.versions[name]}" for name in present)
        if not _has_own_code(python, kept):
            again = f"{kept}=={python.versions[kept]}"
            remedy = Remedy(packages=(again,), reinstall=(kept,), remove=tuple(present))
            yield Symptom("onnxruntime-cpu-only", evidence, remedy)


def _nvidia_wheels(build: Build) -> Iterator[str]:
    if not (build.cuda and build.cudnn):
        return
    cuda, cudnn = numbers(build.cuda)[0], numbers(build.cudnn)[0]
    for name in _LIBRARIES:  # from CUDA 13 on, only the version tells them apart
        major = _CUDA_13_MAJORS.get(name, cuda)
        yield f"nvidia-{name}-cu{cuda}" if cuda < 13 else f"nvidia-{name}~={major}.0"
    yield f"nvidia-cudnn-cu{cuda}~={cudnn}.0"


def _placeholder(site: Path, build: Build) -> Iterator[Write]:
    """An empty package, so that pip and uv find "onnxruntime" installed and leave its files be."""
    version = build.version + _PLACEHOLDER
    folder = f"{_PLAIN}-{version}.dist-info"
    texts = {
        "METADATA": (
            f"Metadata-Version: 2.1\nName: {_PLAIN}\nVersion: {version}\n"
            f"Summary: GPU Wizard’s placeholder for {_FOR_DEVICE[build.device]}\n"
        ),
        "INSTALLER": "gpu-wizard\n",
    }
    texts["RECORD"] = "".join(f"{folder}/{name},,\n" for name in (*texts, "RECORD"))
    return (Write(site / folder / name, text) for name, text in texts.items())


def _packages_in(python: "Python") -> list[str]:
    """Those for a GPU first."""
    present = (name for name in _PACKAGES if name in python.versions)
    return [name for name in present if not python.versions[name].endswith(_PLACEHOLDER)]


def _has_own_code(python: "Python", name: str) -> bool:
    """False if another of the packages has overwritten its compiled module."""
    package = python.distributions[name]
    code = [file for file in package.files or () if "pybind11_state" in file.name and file.size]
    paths = [Path(str(file.locate())) for file in code]
    sizes = [path.stat().st_size if path.exists() else None for path in paths]
    return bool(code) and sizes == [file.size for file in code]
