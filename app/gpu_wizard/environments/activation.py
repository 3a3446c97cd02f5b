"""An environment's variables, written for a shell, for cmd.exe, and for Python itself."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from gpu_wizard.model.environment import Environment

_STARTUP = '''\
"""Written by GPU Wizard, so that this environment works without being activated."""
import os
import site
import sys

# Packages from "pip install --user" would otherwise hide the GPU build.
sys.path[:] = [path for path in sys.path if path != site.getusersitepackages()]
os.environ.update({values!a})
for name, folders in {paths!a}.items():
    present = [part for part in os.environ.get(name, "").split(os.pathsep) if part]
    os.environ[name] = os.pathsep.join([part for part in folders if part not in present] + present)
'''


@dataclass(frozen=True)
class Setup:
    """What a framework needs around it, beyond its packages."""

    values: dict[str, str] = field(default_factory=dict)
    paths: dict[str, list[Path]] = field(default_factory=dict)  # put before what is there
    texts: dict[Path, str] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)

    def __or__(self, other: "Setup") -> "Setup":
        paths = {
            name: [*self.paths.get(name, ()), *other.paths.get(name, ())]
            for name in self.paths | other.paths
        }
        return Setup(
            self.values | other.values, paths, self.texts | other.texts, self.links | other.links
        )


def scripts(environment: Environment, setup: Setup) -> dict[Path, str]:
    own = Setup({"CONDA_PREFIX": str(environment.prefix)}, {"PATH": environment.program_folders})
    whole = own | setup
    paths = {name: list(map(str, folders)) for name, folders in whole.paths.items()}
    site, hooks = environment.site_packages, environment.prefix / "etc/conda/activate.d"
    texts = {
        site / "gpu_wizard_environment.py": _STARTUP.format(values=setup.values, paths=paths),
        site / "gpu_wizard_environment.pth": "import gpu_wizard_environment\n",
    }
    # The hook serves "conda activate"; its name sorts after those of conda's own packages.
    if environment.windows:
        prompt = f'@set "PROMPT=({environment.name}) $P$G"\r\n'
        return texts | {
            environment.activation_script: _batch(whole, environment, "..") + prompt,
            hooks / "zz-gpu-wizard.bat": _batch(setup, environment, r"..\..\..\.."),
        }
    prompt = f'PS1="({environment.name}) ${{PS1-}}"\n'
    return texts | {
        environment.activation_script: "# Use with: source activate.sh\n" + shell(whole) + prompt,
        hooks / "zz-gpu-wizard.sh": shell(setup),
    }


def shell(setup: Setup) -> str:
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in setup.values.items()]
    for name, folders in setup.paths.items():
        joined = shlex.quote(":".join(map(str, folders)))
        lines.append(f'export {name}={joined}"${{{name}:+:${name}}}"\n')
    return "".join(lines)


def _batch(setup: Setup, environment: Environment, up_to_envs: str) -> str:
    """Paths start from the script's own place, because cmd.exe reads it in the local code page."""
    values = setup.values | {
        name: ";".join([*map(str, folders), f"%{name}%"]) for name, folders in setup.paths.items()
    }
    lines = [f'@for %%i in ("%~dp0{up_to_envs}") do @set "GPU_WIZARD_ENVS=%%~fi"']
    for name, value in values.items():
        portable = value.replace(str(environment.home.envs), "%GPU_WIZARD_ENVS%")
        lines.append(f'@set "{name}={portable}"')
    return "".join(f"{line}\r\n" for line in lines)
