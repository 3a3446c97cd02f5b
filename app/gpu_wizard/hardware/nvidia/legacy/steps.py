"""The old recipes' own steps, other than building TensorFlow."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base.i18n import _
from gpu_wizard.download import http
from gpu_wizard.elevated.nvidia.old_installers import InstallWebDriver
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.installers import Installer
from gpu_wizard.hardware.nvidia.driver_steps import InstallDriver
from gpu_wizard.model.environment import Environment

_RPATH_NAME = re.compile(rb"@rpath/((lib(?:cu|nv)\w+)\.(\d+)(?:\.\d+)?\.dylib)")
# The folder that is on each package's @rpath, and the binaries below it.
BINARIES = {"torch": ("torch/lib", "*.dylib"), "tensorflow": ("tensorflow", "**/*.so")}


@dataclass(frozen=True, kw_only=True)
class RunWebDriverInstaller(InstallDriver):
    installer: Installer
    version: str

    def operation(self) -> InstallWebDriver:
        return InstallWebDriver(version=self.version, **self.installer.arguments())


@dataclass(frozen=True, kw_only=True)
class InstallWheelFile(Step):
    """With the environment's own pip, which understands Python 3.6."""

    environment: Environment
    package: str
    wheel: Callable[[], Path]
    fetch_dependencies: bool = False
    companions: tuple[str, ...] = ()

    def is_done(self) -> bool:
        environment = self.environment
        return (
            bool(environment.stamp(self.package))
            and (environment.site_packages / self.package).is_dir()
        )

    def pip_options(self, index: str) -> list[str]:
        if self.fetch_dependencies or self.companions:
            return ["--prefer-binary", *(["--index-url", index] if index else [])]
        return ["--no-index", "--no-deps"]

    def run(self, context: Context) -> None:
        wheel, options = self.wheel(), self.pip_options(context.network.nearest("pypi"))
        variables = http.tool_variables(context.network)
        if "SSL_CERT_FILE" in variables:  # which an old pip does not read
            variables["PIP_CERT"] = variables["SSL_CERT_FILE"]
        context.run(
            [self.environment.python, "-m", "pip", "install", *options, wheel, *self.companions],
            _("The Python packages could not be installed."),
            variables=variables,
        )
        self.environment.set_stamp(self.package, wheel.name)


@dataclass(frozen=True, kw_only=True)
class RepairLibraryNames(Step):
    """Links CUDA's libraries into the package, where macOS finds them without activation.

    A wheel may ask for libcufft.10.0 where the toolkit has libcufft.10. Never across majors.
    """

    environment: Environment
    libraries: Path

    def run(self, context: Context) -> None:
        folder, pattern = BINARIES[self.environment.name]
        own = self.environment.site_packages / folder
        binaries = (path for path in own.glob(pattern) if not path.is_symlink())
        wanted = {found for path in binaries for found in _RPATH_NAME.findall(path.read_bytes())}
        for name, stem, major in (map(bytes.decode, each) for each in wanted):
            same_major = sorted(self.libraries.glob(f"{stem}.{major}.*dylib"))
            if same_major and not (own / name).exists():
                exact = self.libraries / name
                (own / name).unlink(missing_ok=True)
                (own / name).symlink_to(exact if exact.exists() else same_major[0])
                context.log(f"{name} -> {(own / name).readlink()}")
