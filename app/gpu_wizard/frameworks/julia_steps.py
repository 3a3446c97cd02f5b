"""Julia with CUDA.jl, in a depot of its own that the user's JULIA_* variables cannot disturb."""

import os
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import minor
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.download import http
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.activation import Setup
from gpu_wizard.model.environment import Environment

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


def program(environment: Environment) -> Path:
    return _root(environment) / "bin" / ("julia.exe" if environment.windows else "julia")


def setup(environment: Environment, _build: Build) -> Setup:
    root = _root(environment)
    startup = _STARTUP.format(up="../.." if environment.recipe.archives else "..")
    return Setup(
        paths={"PATH": [root / "bin"]} if environment.recipe.archives else {},
        texts={root / "etc/julia/startup.jl": startup},
    )


@dataclass(frozen=True, kw_only=True)
class AddCudaPackage(Step):
    """Julia's package manager fetches CUDA.jl and the pinned CUDA runtime by itself."""

    environment: Environment
    build: Build

    @property
    def project(self) -> Path:
        return self.environment.prefix / "depot/environments" / f"v{minor(self.build.julia or '')}"

    @property
    def stamp(self) -> str:
        return f"{self.build.version} {self.build.cuda}"

    def is_done(self) -> bool:
        return (
            self.environment.stamp("julia") == self.stamp
            and (self.project / "Manifest.toml").exists()
        )

    def commands(self) -> list[list[str]]:
        code = 'using Pkg; Pkg.add(name="CUDA", version=ARGS[1]); Pkg.pin("CUDA"); Pkg.precompile()'
        return [[str(program(self.environment)), "--color=no", "-e", code, self.build.version]]

    def seeds(self) -> dict[Path, str]:
        """Written only where absent, since Julia adds to them."""
        return {self.project / "Project.toml": _PROJECT}

    def texts(self) -> dict[Path, str]:
        return {self.project / "LocalPreferences.toml": _PREFERENCES.format(cuda=self.build.cuda)}

    def variables(self, server: str) -> dict[str, str | None]:
        separator = ";" if self.environment.windows else ":"
        return {
            "JULIA_DEPOT_PATH": f"{self.environment.prefix / 'depot'}{separator}",
            "JULIA_PKG_SERVER": server or None,
            "GPU_WIZARD_PKG_SERVER": server or None,
        }

    def run(self, context: Context) -> None:
        absent = {path: text for path, text in self.seeds().items() if not path.exists()}
        for path, text in (absent | self.texts()).items():
            files.write_atomically(path, text)
        inherited = {name: None for name in os.environ if name.startswith("JULIA_")}
        variables = inherited | self.variables(context.network.nearest("julia-packages"))
        context.run(
            self.commands()[0],
            _("Julia could not add CUDA.jl."),
            variables={**variables, **http.tool_variables(context.network)},
        )
        self.environment.set_stamp("julia", self.stamp)


def _root(environment: Environment) -> Path:
    return environment.vendor if environment.recipe.archives else environment.prefix
