"""nvcc, cuDNN and a host compiler, with no administrator."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpu_wizard.base import N_, _, edits, numbers
from gpu_wizard.base.actions import Edit, Link
from gpu_wizard.catalog import ArchivePart, Catalog, Framework, Situation
from gpu_wizard.choose.search import candidates, obstacle
from gpu_wizard.elevated.nvidia.folders import toolkit_folder
from gpu_wizard.hardware.nvidia import fit, tables
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.environment import Environment, environments
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.recipe import Archives, Listing, Recipe
from gpu_wizard.model.spec import Request, Spec

# The libraries are there because PyTorch's headers include theirs.
_CONDA_PARTS = (
    *("cuda-nvcc", "cuda-cudart-dev", "cuda-cccl"),
    *("libcublas-dev", "libcusolver-dev", "libcusparse-dev", "libcurand-dev"),
)
# Not every release has those with a "?": CUDA 13 split three parts out of cuda_nvcc, and 13.5
# renamed cuda_cccl.
_ARCHIVE_PARTS = (
    *("cuda_nvcc", "cuda_cudart", "cuda_cccl?", "cccl?", "cuda_crt?", "libnvvm?"),
    *("libnvptxcompiler?", "libnvjitlink?", "cuda_nvrtc"),
    *("libcublas", "libcusolver", "libcusparse", "libcurand"),
)


_USUAL_VISUAL_STUDIO = 2022  # an older one is hard to get
_PLATFORMS = {"linux-64": "linux-x86_64", "win-64": "windows-x86_64"}


class Toolkit(Framework):
    name = "toolkit"
    title = "CUDA Toolkit"
    summary = N_("nvcc and cuDNN, for compiling CUDA code")
    aliases = ("cuda", "cudatoolkit", "nvcc", "cudnn")
    importable = False
    serves_others = True
    system_wide = True
    tools = ("ninja",)  # PyTorch builds its extensions with it
    probe_files = ("kernels/toolkit_check.cu",)

    def sample(self, device: str) -> str:
        return "nvcc --version"

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        gcc = tables.cuda_release(situation.catalog, build.version).gcc
        on_windows = situation.machine.os == "windows"
        compiler = () if on_windows else (f"gxx<{gcc + 1}", "conda-gcc-specs")
        if build.source == "conda-forge":
            cudnn = build.cudnn or ""
            wanted = f"cudnn>={cudnn[:-1]}" if cudnn.endswith("+") else f"cudnn={cudnn}"
            # Without cuda-version, the solver mixes in the newest parts of the same major.
            return Recipe(conda=(f"cuda-version={build.version}", *_CONDA_PARTS, wanted, *compiler))
        cuda_list = Listing("nvidia", f"cuda/redist/redistrib_{build.manifests[0]}.json")
        cudnn_list = Listing("nvidia", f"cudnn/redist/redistrib_{build.manifests[1]}.json")
        cudnn_files = Archives(cudnn_list, ("cudnn",), f"cuda{numbers(build.version)[0]}")
        return Recipe(conda=compiler, archives=(Archives(cuda_list, _ARCHIVE_PARTS), cudnn_files))

    def is_complete(self, build: Build) -> bool:
        return bool(build.cudnn) and (build.source == "conda-forge" or len(build.manifests) == 2)

    def preference(self, build: Build, situation: Situation) -> tuple[int, ...]:
        is_easy = takes_todays_compiler(build, situation.machine, situation.catalog)
        if wanted := _cuda_to_match(situation):
            # The nearest major version counts most, then the compiler, then the minor version.
            pairs = zip(numbers(build.cuda or "")[:2], numbers(wanted), strict=False)
            major, *lesser = (-abs(own - other) for own, other in pairs)
            return major, is_easy, *lesser
        return is_easy, _suits_the_driver(build, situation)

    def why_this_release(self, build: Build, situation: Situation) -> str | None:
        wanted = _cuda_to_match(situation)
        if wanted is None:
            return self._why_it_follows_the_driver(build, situation)
        if numbers(build.version)[0] == numbers(wanted)[0]:
            message = _("It matches the framework’s CUDA {cuda}, so you can compile extensions.")
        else:
            message = _(
                "The framework uses CUDA {cuda}, so this toolkit cannot compile its extensions."
            )
        return message.format(cuda=wanted)

    def _why_it_follows_the_driver(self, build: Build, situation: Situation) -> str | None:
        """Where a newer toolkit would run too, but its nvcc is ahead of the driver."""
        if _suits_the_driver(build, situation) and any(
            numbers(other.version) > numbers(build.version)
            and not obstacle(self.name, other, situation)
            and not _suits_the_driver(other, situation)
            for other in candidates(Request(self.name), situation)
        ):
            return _("This is the newest toolkit that the driver fully supports.")
        return None

    def notes(self, build: Build, situation: Situation) -> Iterator[Reason]:
        if not _suits_the_driver(build, situation):
            advice = _(
                "This compiler (nvcc) is newer than the driver, "
                "so add -arch=native when you compile."
            )
            yield Reason("advice", advice)
        if situation.machine.os == "windows":
            message = _(
                "nvcc also needs Microsoft’s free C++ Build Tools, {year} or older: {address}. "
                "The Verify page will show whether you have them."
            )
            year = tables.cuda_release(situation.catalog, build.version).visual_studio
            edition = 17 if year >= _USUAL_VISUAL_STUDIO else 16
            address = f"https://aka.ms/vs/{edition}/release/vs_BuildTools.exe"
            yield Reason("advice", message.format(year=year, address=address))
        yield Reason(
            "note", _("By installing it, you accept NVIDIA’s licences for CUDA and cuDNN.")
        )

    def archive_parts(
        self, manifest: Any, wanted: Archives, platform: str
    ) -> Iterator[ArchivePart]:
        system, folder = _PLATFORMS[platform], posixpath.dirname(wanted.manifest.path)
        for part in wanted.parts:
            name = part.removesuffix("?")
            if part == name or system in manifest.get(name, {}):
                entry = manifest[name][system]
                entry = entry[wanted.variant] if wanted.variant else entry
                yield name, manifest[name]["version"], f"{folder}/{entry['relative_path']}", entry

    def activation(self, environment: Environment, build: Build) -> Activation:
        compiling, root = _for_compiling(environment), environment.program_root
        if environment.windows:  # cuDNN's archive and CUDA 13 keep their DLLs a level down
            return compiling | Activation(paths={"PATH": [root / "bin/x64"]})
        # gcc splits the paths in its specs at spaces.
        specs = Edit(edits.escape_prefix, [environment.prefix, "lib/gcc/*/*/*specs", " "])
        if not environment.recipe.archives:
            return replace(compiling, files=(specs,))
        # conda's linker only records conda's own lib/, and nvcc looks in lib64/.
        libraries = {"LD_LIBRARY_PATH": [root / "lib"]}
        return compiling | Activation(paths=libraries, files=(specs, Link(root / "lib64", "lib")))

    def shell_variables(self, environment: Environment, build: Build, spec: Spec) -> Activation:
        root = environment.program_root
        if spec.system_cuda:
            system = "windows" if environment.windows else "linux"
            root = Path(toolkit_folder(system, build.version))
        return _pointing_at(root)


def takes_todays_compiler(build: Build, machine: Machine, catalog: Catalog) -> bool:
    """Before CUDA 12.4, nvcc refuses every Visual Studio 2022 that has been kept up to date."""
    year = tables.cuda_release(catalog, build.version).visual_studio
    return machine.os != "windows" or year >= _USUAL_VISUAL_STUDIO


def lent_to(environment: Environment, build: Build) -> Activation:
    """The home's toolkit, for the extensions of a framework of the same CUDA major."""
    if any(member.framework == Toolkit.name for member in environment.members):
        return Activation()  # it has its own
    own = environment.recipe.project and environment.recipe.project.toolkit
    for other in sorted(environments(environment.home), key=lambda other: other.name != own):
        if numbers(_cuda_of(other))[:1] == numbers(build.cuda or "")[:1]:
            return _for_compiling(other) | Activation(paths={"PATH": _with_ninja(other)})
    return Activation()


def _cuda_of(toolkit: Environment) -> str:
    """Nothing for an environment that has no toolkit."""
    own = (member for member in toolkit.members if member.framework == Toolkit.name)
    if member := next(own, None):
        return member.build.cuda or ""
    receipt = toolkit.receipt() if toolkit.framework == Toolkit.name else None
    return (receipt and receipt.cuda) or ""


def _with_ninja(toolkit: Environment) -> list[Path]:
    """conda's programs, where they do not lie beside nvcc."""
    folder = toolkit.prefix / ("Library/bin" if toolkit.windows else "bin")
    return [folder] if toolkit.recipe.archives else []


def _pointing_at(root: Path) -> Activation:
    return Activation({"CUDA_HOME": str(root), "CUDA_PATH": str(root)}, {"PATH": [root / "bin"]})


def _for_compiling(toolkit: Environment) -> Activation:
    """Nothing here changes which libraries a framework loads."""
    root, compilers = toolkit.program_root, toolkit.prefix / "bin"
    if toolkit.windows:
        return _pointing_at(root)
    folders = [root] if toolkit.recipe.archives else [root, root / "targets/x86_64-linux"]
    parts = {"CPATH": "include", "LIBRARY_PATH": "lib"}
    paths = {name: [folder / part for folder in folders] for name, part in parts.items()}
    values = {"CC": str(compilers / "gcc"), "CXX": str(compilers / "g++")}
    return _pointing_at(root) | Activation(values, paths)


def _cuda_to_match(situation: Situation) -> str | None:
    """It compiles extensions for the first framework that has them, PyTorch before all."""
    return next((build.cuda for build in situation.beside if build.cudnn), None)


def _suits_the_driver(build: Build, situation: Situation) -> bool:
    """nvcc emits PTX by default, which a driver older than nvcc rejects."""
    return fit.fully_supports(build.cuda, situation)
