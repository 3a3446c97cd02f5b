"""Julia with CUDA.jl, in a depot of its own that the user's JULIA_* variables cannot disturb."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gpu_wizard.base import N_, _, minor
from gpu_wizard.base.actions import Action, Check, Command, Exists, Unless, Word, Write
from gpu_wizard.catalog import ArchivePart, Framework, PlanInputs, Situation
from gpu_wizard.engine.step import SimpleStep, Step
from gpu_wizard.environments.stamps import Stamp
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Archives, Listing, Recipe

# Julia runs this at every start, however it is started.
_STARTUP = """\
# Written by GPU Wizard, so that this Julia always uses its own depot.
let separator = Sys.iswindows() ? ";" : ":"
    for name in collect(keys(ENV))
        name == "JULIA_PKG_SERVER" && haskey(ENV, "GPU_WIZARD_PKG_SERVER") && continue
        startswith(name, "JULIA_") && name != "JULIA_NUM_THREADS" && delete!(ENV, name)
    end
    bundled = normpath(Sys.BINDIR, "..", "share", "julia")
    depots = [normpath(Sys.BINDIR, "{up}", "depot"), bundled]
    ENV["JULIA_DEPOT_PATH"] = join(depots, separator)
    copy!(DEPOT_PATH, depots)
    copy!(LOAD_PATH, ["@", "@v#.#", "@stdlib"])
    Base.JLOptions().project == C_NULL && Base.set_active_project(nothing)
end
"""
# A preference only counts for a package that the project names.
_PROJECT = """\
[extras]
CUDA_Compiler_jll = "d1e2174e-dfdc-576e-b43e-73b79eb1aca8"
CUDA_Runtime_jll = "76a88914-d11a-5bdc-97e0-2f5a05c973a2"
"""
_PREFERENCES = """\
[CUDA_Compiler_jll]
version = "{cuda}"

[CUDA_Runtime_jll]
version = "{cuda}"
"""


_ADD_CUDA = 'using Pkg; Pkg.add(name="CUDA", version=ARGS[1]); Pkg.pin("CUDA"); Pkg.precompile()'
_ARCHIVES = {"win-64": ("x86_64-w64-mingw32", "zip")}


class Julia(Framework):
    name = "julia"
    title = "Julia CUDA.jl"
    summary = N_("The Julia language on the GPU")
    aliases = ("cudajl", "juliacuda", "julialang")
    importable = False
    not_in_pack = N_("CUDA.jl is not in the pack, because Julia downloads it separately.")
    harmful_variables = dict.fromkeys(
        ("JULIA_CUDA_VERSION", "JULIA_CUDA_USE_BINARYBUILDER", "JULIA_PKG_TOKEN_PATH"), ".+"
    )

    def sample(self, device: str) -> str:
        return 'julia -e "using CUDA; println(CUDA.ones(3))"'

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        if build.source == "conda-forge":
            return Recipe(conda=(f"julia=={build.julia}",))
        manifest = Listing("julia", "bin/versions.json")
        return Recipe(archives=(Archives(manifest, (f"{build.julia}",)),))

    def is_complete(self, build: Build) -> bool:
        return build.julia is not None

    def obstacles(self, build: Build, situation: Situation) -> Iterator[str]:
        if situation.registries_only:  # Julia is on conda-forge, but not its packages
            yield _("CUDA.jl is not on PyPI or conda-forge, which are the only sources allowed.")

    def notes(self, build: Build, situation: Situation) -> Iterator[Reason]:
        message = _(
            "Julia {julia} is included. It will then download CUDA {cuda}, "
            "which is a large download."
        )
        yield Reason("note", message.format(julia=build.julia, cuda=build.cuda))

    def archive_parts(self, manifest: Any, wanted: Archives, platform: str) -> list[ArchivePart]:
        (version,) = wanted.parts
        files = {(file["triplet"], file["extension"]): file for file in manifest[version]["files"]}
        file = files[_ARCHIVES[platform]]
        return [("julia", version, "bin/" + urlsplit(file["url"]).path.partition("/bin/")[2], file)]

    def activation(self, environment: Environment, build: Build) -> Activation:
        root, is_unpacked = environment.program_root, bool(environment.recipe.archives)
        startup = _STARTUP.format(up="../.." if is_unpacked else "..")
        paths = {"PATH": [root / "bin"]} if is_unpacked else {}
        return Activation(paths=paths, files=(Write(root / "etc/julia/startup.jl", startup),))

    def steps(self, environment: Environment, inputs: PlanInputs, after: str) -> Iterator[Step]:
        title, build = _("Add CUDA.jl to Julia"), inputs.build(environment.name, self.name)
        yield AddCudaPackage(title=title, needs=(after,), environment=environment, build=build)


@dataclass(frozen=True, kw_only=True)
class AddCudaPackage(SimpleStep):
    """Julia's package manager fetches CUDA.jl and the pinned CUDA runtime by itself."""

    kind: str = "packages"
    environment: Environment
    build: Build

    @property
    def project(self) -> Path:
        return self.environment.prefix / "depot/environments" / f"v{minor(self.build.julia or '')}"

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.environment, "julia", f"{self.build.version} {self.build.cuda}")

    def done_when(self) -> Sequence[Check]:
        return self.stamp.check(), Exists(self.project / "Manifest.toml")

    def actions_on(self, network: Network) -> Iterator[Action]:
        environment, seed = self.environment, self.project / "Project.toml"
        yield Unless([Exists(seed)], [Write(seed, _PROJECT)])  # Julia adds to it
        preferences = _PREFERENCES.format(cuda=self.build.cuda)
        yield Write(self.project / "LocalPreferences.toml", preferences)

        server = network.with_password(network.nearest("julia-packages")) or None
        separator = ";" if environment.windows else ":"
        variables: dict[str, str | None] = {
            **{name: None for name in os.environ if name.startswith("JULIA_")},
            "JULIA_DEPOT_PATH": f"{environment.prefix / 'depot'}{separator}",
            "JULIA_PKG_SERVER": server,
            "GPU_WIZARD_PKG_SERVER": server,
        }
        julia = environment.program_root / "bin" / ("julia.exe" if environment.windows else "julia")
        argv: list[Word] = [julia, "--color=no", "-e", _ADD_CUDA, self.build.version]
        failure = _("Julia could not add CUDA.jl.")
        yield Command(argv, failure, variables=variables, encoding="utf-8", downloads=True)
        yield self.stamp.edit()
