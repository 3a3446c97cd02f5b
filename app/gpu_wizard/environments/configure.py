"""The step that makes an environment pleasant and safe to use."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import edits, resource
from gpu_wizard.base.actions import Action, Edit, Word, Write
from gpu_wizard.base.edits import Changes
from gpu_wizard.base.requirements import as_constraint, pinned_version
from gpu_wizard.catalog import Catalog
from gpu_wizard.engine.step import SimpleStep
from gpu_wizard.environments import history_edits, settings_edits, shell_edits
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.network import Network

_ABOUT_PINS = (
    "# These keep pip and uv from replacing the build that suits this computer. For other",
    "# versions, make a second environment: gpu-wizard install NAME==VERSION --name ANOTHER",
)
_LOOKED_UP = r"TEMP TMP VCToolsVersion?=Lib\site-packages\gpu_wizard_windows.py"
# Otherwise the framework loads the system's first, which may be too old for what conda has built.
_LOAD_CPP_LIBRARY = (
    "import ctypes, os, sys; library = os.path.join(sys.prefix, 'lib', 'libstdc++.so.6'); "
    "os.path.exists(library) and ctypes.CDLL(library)\n"
)


@dataclass(frozen=True, kw_only=True)
class Configure(SimpleStep):
    """Pins the GPU builds, and writes the variables and links that the frameworks need."""

    kind: str = "configure"
    environment: Environment
    catalog: Catalog

    def is_done(self) -> bool | None:
        receipt = self.environment.receipt()
        if receipt and not receipt.members and receipt.recipe == self.environment.recipe:
            return self.environment.has_been_ready  # the first release's, which upkeep renews
        return super().is_done()

    def activation(self) -> Activation:
        environment, found = self.environment, Activation()
        for member in environment.members:
            framework = self.catalog.installer_of(member.framework, member.build)
            found |= framework.activation(environment, member.build)
            if framework.importable:
                vendor = self.catalog.vendor(member.build.device)
                found |= vendor.activation(environment, member.build)
        return found

    def actions_on(self, network: Network) -> Iterator[Action]:
        activation = self.activation()
        yield from activation.files
        if (project := self.environment.recipe.project) and project.conda:
            # Its own gcc splits the paths in its specs at spaces.
            yield Edit(edits.escape_prefix, [self.environment.prefix, "lib/gcc/*/*/*specs", " "])
        if (project and project.conda) or self.environment.recipe.conda_extras:
            yield Write(self.environment.site_packages / "gpu_wizard_cpp.pth", _LOAD_CPP_LIBRARY)
        yield Edit(history_edits.created_by_path, [self.environment.prefix])
        yield from self._pins()
        yield from self._activation_scripts(activation)

    @property
    def _constraints(self) -> Path:
        return self.environment.prefix / "constraints.txt"

    def _activation_scripts(self, activation: Activation) -> Iterator[Action]:
        environment, prefix = self.environment, self.environment.prefix
        in_python = Activation(paths={"PATH": environment.program_folders}) | activation
        # uv installs into CONDA_PREFIX, unless the other variable says that it is conda's base.
        as_conda = {"CONDA_PREFIX": str(prefix), "CONDA_DEFAULT_ENV": environment.name}
        for_uv = f"UV_CONSTRAINT@={self._constraints}"  # it reads no settings of an environment
        lookups = [_LOOKED_UP] if environment.windows else []
        in_shell = [*(Activation(as_conda) | in_python).settings(), for_uv, *lookups]

        startup = environment.site_packages / "gpu_wizard_environment.py"
        yield Edit(shell_edits.python_startup, [startup, *in_python.settings(), for_uv])
        yield Write(startup.with_suffix(".pth"), f"import {startup.stem}\n")
        if environment.windows:  # its name sorts after the other's, whose variables it reads
            module = environment.site_packages / "gpu_wizard_windows.py"
            yield Write(module, resource("windows_lookups.py").read_text("utf-8"))
            yield Write(
                module.with_suffix(".pth"), f"import {module.stem}; {module.stem}.apply()\n"
            )
        hooks = shell_edits.batch_hooks if environment.windows else shell_edits.shell_hooks
        yield Edit(hooks, [prefix / "etc/conda", *activation.settings(), for_uv, *lookups])

        def writing(script: Callable[..., Changes], first: Word) -> Callable[[Path], Action]:
            return lambda path: Edit(script, [path, first, *in_shell])

        name, script = environment.name, environment.activation_script.name
        yield from self._editable("Activate.ps1", writing(shell_edits.powershell_script, name))
        if environment.windows:
            yield from self._editable(script, writing(shell_edits.batch_script, prefix))
        else:
            yield from self._editable(script, writing(shell_edits.shell_script, name))

    def _pins(self) -> Iterator[Action]:
        environment, recipe = self.environment, self.environment.recipe
        wanted, limits = list(recipe.wheels), list(recipe.pins)
        for member in environment.members:
            framework = self.catalog.installer_of(member.framework, member.build)
            wanted += framework.from_conda(member.build)
            limits += self.catalog.vendor(member.build.device).exclusions(member.build)
        pip_pins = [*(as_constraint(wheel) for wheel in wanted if pinned_version(wheel)), *limits]
        yield from self._editable(self._constraints.name, _writing([*_ABOUT_PINS, *pip_pins]))
        yield Edit(settings_edits.pip_settings, [environment.pip_settings, self._constraints])
        conda_pins = [f"python {recipe.python}.*", *recipe.conda]
        conda_pins += [f"{name} <0.0a0" for name in recipe.conda_twins]  # nothing satisfies it
        # With no word of explanation, as mamba takes no comments.
        yield from self._editable("conda-meta/pinned", _writing(conda_pins))

    def _editable(self, name: str, write: Callable[[Path], Action]) -> Iterator[Action]:
        prefix = self.environment.prefix
        yield write(prefix / settings_edits.WANTED / name)
        yield Edit(settings_edits.merge, [prefix / name, prefix])


def _writing(lines: Iterable[str]) -> Callable[[Path], Action]:
    return lambda path: Write(path, "".join(f"{line}\n" for line in dict.fromkeys(lines)))
