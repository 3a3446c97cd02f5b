"""The steps that an old recipe adds around its ordinary environment."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from gpu_wizard.base import _, numbers
from gpu_wizard.base.actions import Contains, Edit, Exists, Glob
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.elevated.nvidia import old_installers, old_recipes
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.privileged import Elevate
from gpu_wizard.engine.step import ByHand, Step
from gpu_wizard.environments.installers import DownloadInstaller, SupplyFile, file_at
from gpu_wizard.hardware.nvidia import system_cuda
from gpu_wizard.hardware.nvidia.cards import identify
from gpu_wizard.hardware.nvidia.driver_steps import InstallDriver, Restart, driver_check
from gpu_wizard.hardware.nvidia.legacy import by_hand, library_edits, places, tensorflow
from gpu_wizard.hardware.nvidia.legacy.steps import InstallWheelFile, LinkLibraries
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.lock import Artifact


def web_driver(inputs: PlanInputs) -> Iterator[Step]:
    driver, works = inputs.choice.driver, driver_check(inputs)
    title = _("Install the NVIDIA driver")
    if driver.action != "keep" and driver.target:
        installer = Installer(inputs.home, f"web-driver-{driver.target}")
        make = partial(old_installers.InstallWebDriver, version=driver.target)
        download = _download(installer, f"WebDriver {driver.target}")
        yield download
        yield InstallDriver(
            title=title, needs=(download.id,), make=make, installer=installer, works=works
        )
        yield Restart(title=_("Start the new driver"), works=works)
    elif driver.action != "keep":
        instructions = _("Install the NVIDIA web driver for this build of macOS, then restart.")
        yield ByHand(kind="restart", title=title, instructions=instructions, until=[works])
    if any(build and build.source == old_recipes.SOURCE for build in inputs.choice.builds):
        yield by_hand.boot_loader(needs=() if driver.action == "keep" else ("restart",))


@dataclass(frozen=True)
class Planner:
    inputs: PlanInputs
    environment: Environment
    old: OldRecipe
    ready: str  # the id of the step after which the ordinary environment is there

    def steps(self) -> Iterator[Step]:
        old = self.old
        if old.xcode:
            yield by_hand.xcode(old)
        if old.framework == "tensorflow":
            yield from by_hand.before_compiling(old, self.inputs.home)
        yield from self._cuda()
        yield from self._cudnn()
        if old.framework == "tensorflow":
            yield from self._tensorflow()
        elif old.wheel:
            yield from self._torch()
        if old.system == "linux":
            needs = ("system-cudnn", self.ready, *(["install:torch-wheel"] if old.wheel else []))
            yield system_cuda.register_libraries(old.cuda, needs, places.ROOT)

    def _cuda(self) -> Iterator[Step]:
        old, toolkit = self.old, self._file(f"cuda-{self.old.cuda}-{self.old.system}")
        on_mac = old.system == "macos"
        kind = old_installers.InstallMacToolkit if on_mac else old_installers.RunToolkitRunfile
        download = _download(toolkit, f"CUDA {old.cuda}")
        yield download
        yield Elevate(
            kind="system-cuda",
            title=system_cuda.title_for(old.cuda),
            needs=(download.id,),
            make=partial(kind, cuda=old.cuda),
            installer=toolkit,
            checks=[Exists(places.toolkit(old) / "bin/nvcc")],
            script_scratch=Path("cache" if on_mac else "/var/tmp"),  # a runfile takes no spaces
        )
        if on_mac:  # after the toolkit, whose installer brings an older one
            driver = self._file("cuda-driver")
            download = _download(driver, "CUDA Driver")
            yield download
            yield Elevate(
                kind="cuda-driver",
                title=_("Install {name}").format(name="CUDA Driver"),
                needs=(download.id, "system-cuda"),
                make=old_installers.InstallMacCudaDriver,
                installer=driver,
            )

    def _cudnn(self) -> Iterator[Step]:
        old, archive = self.old, self._file(f"cudnn-{self.old.cuda}-{self.old.system}")
        what = f"cuDNN {old.cudnn} (CUDA {old.cuda})"
        obtain = self._obtain(archive, what, by_hand.cudnn_archive)
        yield obtain
        needs = [obtain.id, "cuda-driver" if old.system == "macos" else "system-cuda"]
        if old.framework == "toolkit":
            needs.append(self.ready)
        header = places.toolkit(old) / "include/cudnn.h"
        version = zip(("MAJOR", "MINOR"), numbers(old.cudnn), strict=False)
        yield Elevate(
            kind="system-cudnn",
            title=_("Add cuDNN to CUDA"),
            needs=tuple(needs),
            make=partial(old_installers.AddOldCudnn, cuda=old.cuda, target=old.system),
            installer=archive,
            checks=[Contains(header, f"#define CUDNN_{part} +{value}") for part, value in version],
        )

    def _torch(self) -> Iterator[Step]:
        wheel, what = self._file(self.old.wheel), f"PyTorch (Python {self.old.python})"
        obtain = self._obtain(wheel, what, by_hand.torch_wheel)
        yield obtain
        yield InstallWheelFile(
            id="install:torch-wheel",
            title=_("Install {name}").format(name="PyTorch"),
            needs=(obtain.id, self.ready),
            environment=self.environment,
            package="torch",
            wheel=lambda: wheel.file,
            companions=tuple(self.old.companions),
        )
        if self.old.system == "macos":
            yield self._link_libraries("PyTorch", "install:torch-wheel", "torch/lib", "*.dylib")

    def _tensorflow(self) -> Iterator[Step]:
        environment, names = self.environment, ("TensorFlow", "NCCL", "Bazel")
        downloads = [_download(self._file(name.lower()), name) for name in names]
        patching = tensorflow.PrepareSource(
            kind="patch",
            title=_("Patch the TensorFlow source code"),
            needs=("plain-path", *(download.id for download in downloads)),
            environment=environment,
        )
        compiling = tensorflow.Compile(
            kind="compile",
            title=_("Compile TensorFlow"),
            needs=(patching.id, "xcode-select", "sip", "homebrew", "system-cudnn", self.ready),
            environment=environment,
            old=self.old,
            capability=identify(self.inputs.machine, self.inputs.catalog)[0].cc,
        )
        installing = InstallWheelFile(
            id="install:tensorflow-wheel",
            title=_("Install {name}").format(name="TensorFlow"),
            needs=(compiling.id,),
            environment=environment,
            package="tensorflow",
            wheel=lambda: Glob(tensorflow.workshop(environment) / "wheel", "*.whl"),
            fetch_dependencies=True,
        )
        yield from (*downloads, patching, compiling, installing)
        yield self._link_libraries("TensorFlow", installing.id, "tensorflow", "**/*.so")

    def _link_libraries(self, name: str, after: str, on_rpath: str, binaries: str) -> Step:
        words = (self.environment.site_packages / on_rpath, binaries, places.libraries(self.old))
        title = _("Link the CUDA libraries under the names that {name} expects")
        title, needs = title.format(name=name), (after, "system-cudnn")
        actions = [Edit(library_edits.link_libraries, words)]
        return LinkLibraries(kind="library-names", title=title, needs=needs, actions=actions)

    def _file(self, name: str) -> Installer:
        return Installer(self.inputs.home, name)

    def _obtain(
        self, installer: Installer, what: str, recognise: Callable[[OldRecipe, Path], str | None]
    ) -> Step:
        if not (page := old_recipes.files()[installer.name].page):
            return _download(installer, what)
        return SupplyFile(
            id=f"file:{installer.name}",
            title=_("Download {name}").format(name=what),
            installer=installer,
            page=page,
            what=what,
            recognise=partial(recognise, self.old),
        )


def _download(installer: Installer, what: str) -> Step:
    def locate(context: Context) -> Artifact:
        file = old_recipes.files()[installer.name]
        found = file_at(file.url, context)
        return replace(found, package=installer.name, sha256=file.sha256 or None)

    title = _("Download {name}").format(name=what)
    step_id = f"file:{installer.name}"
    return DownloadInstaller(id=step_id, title=title, installer=installer, locate=locate)
