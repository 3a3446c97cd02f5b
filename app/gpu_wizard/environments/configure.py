"""The step that makes an environment pleasant and safe to use."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gpu_wizard.base.actions import Action, Edit, Write
from gpu_wizard.base.requirements import as_constraint, pinned_version
from gpu_wizard.catalog import Framework, Vendor
from gpu_wizard.engine.step import SimpleStep
from gpu_wizard.environments import shell_edits
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import Build
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.network import Network


@dataclass(frozen=True, kw_only=True)
class Configure(SimpleStep):
    """Pins the GPU build, and writes the variables and links that the framework needs."""

    kind: str = "configure"
    environment: Environment
    build: Build
    framework: Framework
    vendor: Vendor

    def activation(self) -> Activation:
        own = self.framework.activation(self.environment, self.build)
        if self.framework.importable:
            return own | self.vendor.activation(self.environment, self.build)
        return own

    def actions_on(self, network: Network) -> Iterator[Action]:
        activation = self.activation()
        yield from activation.files
        yield from self._activation_scripts(activation)
        yield from self._pins()

    def _activation_scripts(self, activation: Activation) -> Iterator[Action]:
        environment, site = self.environment, self.environment.site_packages
        in_python = Activation(paths={"PATH": environment.program_folders}) | activation
        in_shell = Activation({"CONDA_PREFIX": str(environment.prefix)}) | in_python
        startup = site / "gpu_wizard_environment.py"
        yield Edit(shell_edits.python_startup, [startup, *in_python.settings()])
        yield Write(startup.with_suffix(".pth"), f"import {startup.stem}\n")

        script = environment.activation_script
        # The hook serves "conda activate"; its name sorts after those of conda's own packages.
        hook = environment.prefix / f"etc/conda/activate.d/zz-gpu-wizard{script.suffix}"
        for path, prompt, variables in (
            (script, environment.name, in_shell),
            (hook, "", activation),
        ):
            words = [prompt, *variables.settings()]
            if environment.windows:
                yield Edit(shell_edits.batch_script, [path, environment.home.envs, *words])
            else:
                yield Edit(shell_edits.shell_script, [path, *words])

    def _pins(self) -> Iterator[Action]:
        prefix, recipe = self.environment.prefix, self.environment.recipe
        wanted = (*recipe.wheels, *self.framework.from_conda(self.build))
        pip_pins = [as_constraint(wheel) for wheel in wanted if pinned_version(wheel)]
        pip_pins += [*recipe.pins, *self.vendor.exclusions(self.build)]
        yield Write(prefix / "constraints.txt", _lines(dict.fromkeys(pip_pins)))
        settings = prefix / ("pip.ini" if self.environment.windows else "pip.conf")
        yield Edit(shell_edits.pip_settings, [settings, prefix / "constraints.txt"])
        conda_pins = [f"python {recipe.python}.*", *recipe.conda]
        conda_pins += [f"{name} <0.0a0" for name in recipe.conda_twins]  # nothing satisfies it
        yield Write(prefix / "conda-meta/pinned", _lines(conda_pins))


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
