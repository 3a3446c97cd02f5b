"""The steps that an old recipe adds around its ordinary environment."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import minor
from gpu_wizard.download import http
from gpu_wizard.elevated.nvidia import old_installers as operations
from gpu_wizard.elevated.nvidia import old_recipes as data
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.elevated.operation import Operation
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.installers import ByHand, DownloadInstaller, Elevate, Installer
from gpu_wizard.environments.prove import Probe
from gpu_wizard.hardware.nvidia.cards import identify
from gpu_wizard.hardware.nvidia.driver_steps import Restart, driver_works
from gpu_wizard.hardware.nvidia.legacy import by_hand, places, supplied, tensorflow
from gpu_wizard.hardware.nvidia.legacy.choose import recipe_of
from gpu_wizard.hardware.nvidia.legacy.steps import (
    InstallWheelFile,
    RepairLibraryNames,
    RunWebDriverInstaller,
)
from gpu_wizard.hardware.nvidia.plan import SystemPlan, register_libraries
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Artifact


def web_driver(system: SystemPlan) -> Iterator[Step]:
    steps = list(_installing_web_driver(system))
    yield from steps
    if any(x.build and x.build.is_old for x in system.choice.selections):
        yield by_hand.boot_loader(needs=tuple(step.id for step in steps[-1:]))


def _installing_web_driver(system: SystemPlan) -> Iterator[Step]:
    driver, title = system.choice.driver, _("Install NVIDIA’s driver")
    if driver.action == "keep":
        return
    if not driver.target:
        instructions = _("Install NVIDIA’s web driver for this build of macOS, and restart.")
        check = partial(driver_works, driver)
        yield ByHand(id="restart", title=title, instructions=instructions, check=check)
        return
    installer = Installer(system.home, f"web-driver-{driver.target}")
    yield (download := _download(installer, f"WebDriver {driver.target}"))
    yield RunWebDriverInstaller(
        id="driver", title=title, needs=(download.id,), installer=installer, version=driver.target
    )
    yield Restart(id="restart", title=_("Start the new driver"), needs=("driver",), choice=driver)


def old_steps(system: SystemPlan, environment: Environment, ready: str) -> list[Step]:
    """The last of them makes the framework ready."""
    build = system.choice[environment.name].build
    assert build
    return list(_Planner(system, environment, recipe_of(environment.name, build), ready).steps())


def extra_proofs(system: SystemPlan, environment: Environment, *needs: str) -> Iterator[Step]:
    if system.machine.os == "linux":
        yield Probe(
            id="verify:matching-torch",
            title=_("Compute with {name}").format(name="PyTorch"),
            needs=needs,
            framework="torch",
            python=environment.python,
            device="cuda",
        )


@dataclass(frozen=True)
class _Planner:
    system: SystemPlan
    environment: Environment
    old: OldRecipe
    ready: str

    def steps(self) -> Iterator[Step]:
        old = self.old
        if old.xcode:
            yield by_hand.xcode(old)
        if old.framework == "tensorflow":
            yield from by_hand.before_compiling(old, self.system.home)
        yield from self._cuda()
        if old.framework == "tensorflow":
            yield from self._tensorflow()
        elif old.wheel:
            yield from self._torch()
        if old.system == "linux":
            torch = ("install:torch-wheel",) if old.wheel else ()
            yield register_libraries(old.cuda, needs=("system-cudnn", self.ready, *torch))

    def _cuda(self) -> Iterator[Step]:
        old, root = self.old, places.toolkit(self.old)
        toolkit, cudnn = (self._file(f"{x}-{old.cuda}-{old.system}") for x in ("cuda", "cudnn"))
        kind = operations.InstallMacToolkit if old.xcode else operations.RunToolkitRunfile
        yield from _elevated(
            _download(toolkit, f"CUDA {old.cuda}"),
            "system-cuda",
            _("Install CUDA {version} for the whole system").format(version=old.cuda),
            lambda: kind(cuda=old.cuda, **toolkit.arguments()),
            (root / "bin/nvcc").exists,
        )
        if old.system == "macos":  # after the toolkit, whose installer brings an older one
            driver = self._file("cuda-driver")
            yield from _elevated(
                _download(driver, "CUDA Driver"),
                "cuda-driver",
                _("Install {name}").format(name="CUDA Driver"),
                lambda: operations.InstallMacCudaDriver(**driver.arguments()),
                None,
                "system-cuda",
            )
        header = root / "include/cudnn.h"
        yield from _elevated(
            self._obtain(cudnn, f"cuDNN {old.cudnn} (CUDA {old.cuda})", supplied.cudnn_archive),
            "system-cudnn",
            _("Add cuDNN to it"),
            lambda: operations.AddOldCudnn(cuda=old.cuda, target=old.system, **cudnn.arguments()),
            lambda: (
                header.exists() and supplied.cudnn_version(header.read_bytes()) == minor(old.cudnn)
            ),
            "cuda-driver" if old.system == "macos" else "system-cuda",
            *([self.ready] if old.framework == "toolkit" else []),
        )

    def _torch(self) -> Iterator[Step]:
        wheel = self._file(self.old.wheel)
        obtain = self._obtain(wheel, f"PyTorch (Python {self.old.python})", supplied.torch_wheel)
        yield obtain
        yield InstallWheelFile(
            id="install:torch-wheel",
            title=_("Install {name}").format(name="PyTorch"),
            needs=(obtain.id, self.ready),
            environment=self.environment,
            package="torch",
            wheel=lambda: wheel.path,
            companions=tuple(self.old.companions),
        )
        if self.old.system == "macos":
            yield self._library_names("PyTorch", "install:torch-wheel")

    def _library_names(self, name: str, installed: str) -> Step:
        title = _("Link CUDA’s libraries under the names that {name} asks for")
        return RepairLibraryNames(
            id="library-names",
            title=title.format(name=name),
            needs=(installed, "system-cudnn"),
            environment=self.environment,
            libraries=places.libraries(self.old),
        )

    def _tensorflow(self) -> Iterator[Step]:
        environment, names = self.environment, ("TensorFlow", "NCCL", "Bazel")
        yield from (downloads := [_download(self._file(x.lower()), x) for x in names])
        prepare = tensorflow.PrepareSource(
            id="patch:tensorflow",
            title=_("Patch TensorFlow’s source"),
            needs=("plain-path", *(each.id for each in downloads)),
            environment=environment,
        )
        yield prepare
        yield tensorflow.Compile(
            id="compile:tensorflow",
            title=_("Compile TensorFlow"),
            needs=(prepare.id, "xcode-select", "sip", "homebrew", "system-cudnn", self.ready),
            environment=environment,
            toolkit=places.toolkit(self.old),
            capability=identify(self.system.machine, self.system.catalog)[0].cc,
            xcode=partial(places.xcode, self.old),
        )
        yield InstallWheelFile(
            id="install:tensorflow-wheel",
            title=_("Install {name}").format(name="TensorFlow"),
            needs=("compile:tensorflow",),
            environment=environment,
            package="tensorflow",
            wheel=partial(tensorflow.wheel_to_install, environment),
            fetch_dependencies=True,
        )
        yield self._library_names("TensorFlow", "install:tensorflow-wheel")

    def _file(self, name: str) -> Installer:
        return Installer(self.system.home, name)

    def _obtain(self, installer: Installer, what: str, recognise: supplied.Recogniser) -> Step:
        if not (page := data.files()[installer.name].page):
            return _download(installer, what)
        return supplied.SupplyFile(
            id=f"file:{installer.name}",
            title=_("Download {name}").format(name=what),
            installer=installer,
            page=page,
            what=what,
            recognise=partial(recognise, self.old),
        )


def _elevated(
    obtain: Step,
    step_id: str,
    title: str,
    make: Callable[[], Operation],
    check: Callable[[], bool] | None,
    *needs: str,
) -> Iterator[Step]:
    yield obtain
    yield Elevate(id=step_id, title=title, needs=(obtain.id, *needs), make=make, check=check)


def _download(installer: Installer, what: str) -> Step:
    def locate(context: Context) -> Artifact:
        file = data.files()[installer.name]
        return Artifact(
            kind="archive",
            package=installer.name,
            version="0",
            file_name=posixpath.basename(file.url),
            url=file.url,
            size_bytes=http.size_of(file.url, context.network),
            sha256=file.sha256 or None,
        )

    title = _("Download {name}").format(name=what)
    return DownloadInstaller(
        id=f"file:{installer.name}", title=title, installer=installer, locate=locate
    )
