"""The steps that make an environment pleasant and safe to use."""

import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.versions import numbers
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.choose.recipes import other_cudnns
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import activation
from gpu_wizard.environments.activation import Setup
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.frameworks import julia_steps as julia
from gpu_wizard.frameworks import tensorflow_steps as tensorflow
from gpu_wizard.hardware.nvidia import toolkit_steps as toolkit
from gpu_wizard.hardware.nvidia.legacy import places
from gpu_wizard.model.environment import Environment, environments

_SETUPS = {"tensorflow": tensorflow.setup, "julia": julia.setup, "toolkit": toolkit.setup}


@dataclass(frozen=True, kw_only=True)
class Configure(Step):
    """Pins the GPU build, and writes the variables and links that the framework needs."""

    environment: Environment
    build: Build

    def is_done(self) -> bool:
        setup = self.setup()
        return all(_reads(path, text) for path, text in setup.texts.items()) and all(
            map(Path.exists, setup.links)
        )

    def run(self, context: Context) -> None:
        setup = self.setup()
        for path, text in setup.texts.items():
            context.log(str(path))
            files.write_atomically(path, text)
        for link, target in setup.links.items():
            files.remove(link)
            link.symlink_to(os.path.relpath(target, link.parent))

    def setup(self) -> Setup:
        environment = self.environment
        own = _SETUPS.get(environment.name)
        if self.build.is_old:
            setup = places.setup(environment, self.build)
        else:
            setup = (own(environment, self.build) if own else Setup()) | self._compiler()
        return setup | Setup(texts=activation.scripts(environment, setup) | self._pins())

    def _compiler(self) -> Setup:
        """Lends the home's toolkit to a framework of the same CUDA major, for extensions."""
        if not self.build.cuda or not FRAMEWORKS[self.environment.name].importable:
            return Setup()
        for other in environments(self.environment.home):
            receipt = other.receipt()
            if other.name == "toolkit" and receipt and receipt.cuda:
                same = numbers(receipt.cuda)[0] == numbers(self.build.cuda)[0]
                return toolkit.for_extensions(other) if same else Setup()
        return Setup()

    def _pins(self) -> dict[Path, str]:
        environment, recipe = self.environment, self.environment.recipe
        constraints = environment.prefix / "constraints.txt"
        conda_pins = [f"python {recipe.python}.*", *recipe.conda]
        conda_pins += [f"{name} <0.0a0" for name in recipe.conda_twins]  # nothing satisfies it
        return {
            constraints: "".join(f"{line}\n" for line in pip_constraints(environment, self.build)),
            # As an address, because pip splits this value at spaces.
            environment.prefix / ("pip.ini" if environment.windows else "pip.conf"): (
                f"[install]\nconstraint = {constraints.as_uri()}\n"
            ),
            environment.prefix / "conda-meta/pinned": "".join(f"{line}\n" for line in conda_pins),
        }


def pip_constraints(environment: Environment, build: Build) -> list[str]:
    recipe = environment.recipe
    lines = [re.sub(r"\[.*\]", "", each) for each in recipe.wheels if "==" in each]
    if environment.name == "torch" and build.source == "conda-forge":
        lines += [f"torch=={build.version}"]
    return list(dict.fromkeys([*lines, *recipe.pins, *other_cudnns(build)]))


@dataclass(frozen=True, kw_only=True)
class RegisterKernel(Step):
    """Lists the environment in Jupyter and VS Code: one small file outside the home."""

    environment: Environment
    label: str

    @property
    def path(self) -> Path:
        return _jupyter_data() / "kernels" / f"gpu-wizard-{self.environment.name}" / "kernel.json"

    @property
    def text(self) -> str:
        argv = [str(self.environment.python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        name = f"{self.label} (GPU Wizard)"
        return json.dumps({"argv": argv, "display_name": name, "language": "python"}, indent=1)

    def is_done(self) -> bool:
        return self.environment.python.exists() and _reads(self.path, self.text)

    def run(self, context: Context) -> None:
        context.log(str(self.path))
        self.environment.note(outside=(str(self.path),))
        files.write_atomically(self.path, self.text)


def _jupyter_data() -> Path:
    if chosen := os.environ.get("JUPYTER_DATA_DIR"):
        return Path(chosen)
    if sys.platform == "win32":
        return Path(os.environ["APPDATA"], "jupyter")
    if sys.platform == "darwin":
        return Path.home() / "Library/Jupyter"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "jupyter")


def _reads(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()
