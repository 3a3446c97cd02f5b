"""The part of the plan that reaches beyond the home: driver, system components and WSL."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import at_least, numbers
from gpu_wizard.catalog.catalog import Build, Catalog
from gpu_wizard.choose import Choice, Wish
from gpu_wizard.elevated import windows
from gpu_wizard.elevated.nvidia import linux_cuda
from gpu_wizard.elevated.nvidia.linux_driver import InstallLinuxDriver
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import archives
from gpu_wizard.environments.installers import (
    ByHand,
    DownloadInstaller,
    Elevate,
    Installer,
    installer_at,
)
from gpu_wizard.hardware.detect import describe
from gpu_wizard.hardware.nvidia import driver_steps, windows_driver
from gpu_wizard.hardware.nvidia.cards import identify
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.pack import Pack
from gpu_wizard.model.recipe import Listing

_PATH_LIMIT = 260
_DEEPEST_PATH = {"tensorflow": 200, "torch": 165}  # of a file inside the environment
_FIRST_GOOD_OPEN_BRANCH = 560


@dataclass(frozen=True)
class SystemPlan:
    machine: Machine
    catalog: Catalog
    choice: Choice
    wish: Wish
    home: Home
    network: Network
    pack: Pack | None = None

    def driver(self) -> Iterator[Step]:
        """Ends with the step after which the driver works, if the driver is to change."""
        driver, machine = self.choice.driver, self.machine
        if driver.wanted and not machine.container:
            yield self._note()
        if driver.action == "keep":
            return
        title = _("Install NVIDIA’s driver")
        if machine.os == "windows":
            installer = Installer(self.home, f"driver-{driver.lowest}-{driver.highest or 0}")
            yield DownloadInstaller(
                id="download:driver",
                title=_("Download NVIDIA’s driver"),
                installer=installer,
                locate=self._locate_driver,
            )
            yield driver_steps.RunDriverInstaller(
                id="driver", title=title, needs=("download:driver",), installer=installer
            )
        elif packages := self._linux_driver(driver.target):
            yield driver_steps.InstallDriverPackages(id="driver", title=title, packages=packages)
        else:
            check = partial(driver_steps.driver_works, driver)
            yield ByHand(
                id="restart", title=title, instructions=self._driver_instructions(), check=check
            )
            return
        yield driver_steps.Restart(
            id="restart", title=_("Start the new driver"), needs=("driver",), choice=driver
        )

    def components(self) -> Iterator[Step]:
        machine = self.machine
        room = _PATH_LIMIT - len(str(self.home.envs))
        deep = any(_DEEPEST_PATH.get(each.framework, 100) > room for each in self.choice.selections)
        if machine.long_paths is False and deep and machine.admin:
            yield enable_long_paths()
        toolkit = next((x.build for x in self.choice.selections if x.framework == "toolkit"), None)
        if self.wish.system_cuda and toolkit:
            # An environment brings its own C++ runtime; a system-wide nvcc does not.
            if machine.vc_runtime is False:
                yield from install_vc_runtime(self.home)
            install = self._windows_cuda if machine.os == "windows" else self._linux_cuda
            yield from install(toolkit)

    def system_cuda_folder(self, version: str) -> Path:
        if self.machine.os == "windows":
            return windows.cuda_folder(version)
        return Path(f"/usr/local/cuda-{version}")

    def _linux_driver(self, target: str | None) -> InstallLinuxDriver | None:
        machine, driver = self.machine, self.choice.driver
        distribution = self.catalog.distribution(machine)
        if not distribution or not target or machine.os != "linux":
            return None
        branch = int(target)
        if distribution.own_has(branch, driver.highest):
            repository = ""
        elif distribution.nvidia_has(branch):
            repository = distribution.nvidia
        else:
            return None
        release = numbers(machine.os_version)
        return InstallLinuxDriver(
            family=distribution.family,
            release=".".join(map(str, release[:2])),
            repository=repository,
            server=self.network.nvidia_host(),
            kernel=machine.kernel or "",
            target=branch,
            lowest=driver.lowest,
            highest=driver.highest or 0,
            open_module=driver.module == "open"
            or (driver.module == "either" and branch >= _FIRST_GOOD_OPEN_BRANCH),
            secure_boot=bool(machine.secure_boot),
            remove_runfile=machine.runfile_driver,
        )

    def _driver_instructions(self) -> str:
        machine, driver = self.machine, self.choice.driver
        distribution = self.catalog.distribution(machine)
        if machine.os == "wsl":
            message = _(
                "In Windows, not here, update NVIDIA’s driver to {target} "
                "or newer, and run “wsl --shutdown”."
            )
        elif distribution and distribution.family == "arch":
            message = _(
                "Replace the nvidia packages with nvidia-{target}xx-dkms and "
                "nvidia-{target}xx-utils from the AUR, and restart."
            )
        else:
            message = _(
                "Install NVIDIA’s driver {target} in the way that {system} documents, and restart."
            )
        return message.format(target=driver.target, system=machine.system_name)

    def _note(self) -> Step:
        driver = self.choice.driver
        packages = self._linux_driver(driver.wanted)
        card = identify(self.machine, self.catalog)[0].name
        commands = packages.installing() if packages else []
        return driver_steps.WriteNote(
            id="note",
            title=_("Write a note for the administrator: {path}").format(path=self.home.note),
            path=self.home.note,
            text=driver_steps.note_text(self.machine.system_name, card, driver, list(commands)),
        )

    def _locate_driver(self, context: Context) -> Artifact:
        newest = identify(self.machine, self.catalog)[0]
        # The oldest card that is served limits the branch, so it is the one to ask about.
        pci_ids = filter(None, (gpu.pci_id for gpu in self.machine.nvidia_gpus))
        pci_id = min((x for x in pci_ids if self._is_served(x, newest.cc)), default=None)
        version, listing = windows_driver.look_up(self.machine, pci_id, context)
        if not self.choice.driver.is_met_by(version):
            raise windows_driver.not_offered(f"it offers {version}")
        return installer_at(listing, version, context)

    def _is_served(self, pci_id: str, otherwise: str) -> bool:
        generation = self.catalog.generation(self.catalog.cc_of(pci_id) or otherwise)
        last = generation and generation.last_branch
        return not last or last >= self.choice.driver.lowest

    def _linux_cuda(self, build: Build) -> Iterator[Step]:
        title = _("Install CUDA {version} for the whole system").format(version=build.version)
        folder = self.system_cuda_folder(build.version)
        distribution = self.catalog.distribution(self.machine)
        has_nvcc = (folder / "bin/nvcc").exists
        if not distribution or not distribution.nvidia:
            message = _(
                "The wizard knows no NVIDIA repository for {system}. Install CUDA into {path} by "
                "hand, or skip this step."
            )
            instructions = message.format(system=self.machine.system_name, path=folder)
            yield ByHand(id="system-cuda", title=title, instructions=instructions, check=has_nvcc)
            return
        old_card = not all(
            at_least(card.cc, "7.5") for card in identify(self.machine, self.catalog)
        )
        driver = self._linux_driver(self.choice.driver.target)
        install = linux_cuda.InstallLinuxCuda(
            repository=distribution.nvidia,
            server=self.network.nvidia_host(),
            version=build.version,
            cudnn=next(x.last for x in self.catalog.cudnn if x.last) if old_card else "",
            keep_driver=not (driver and driver.repository),
        )
        has_cudnn = partial(_has_cudnn_header, Path("/usr/include"))
        yield Elevate(
            id="system-cuda",
            title=title,
            make=lambda: install,
            check=lambda: has_nvcc() and has_cudnn(),
        )
        yield register_libraries(build.version, needs=("system-cuda",))

    def _windows_cuda(self, build: Build) -> Iterator[Step]:
        label = build.manifests[0]
        version = build.version
        folder = self.system_cuda_folder(build.version)
        recipe = self.choice["toolkit"].recipe
        assert recipe
        platform, cudnn_list = recipe.platform, recipe.archives[-1]
        cuda = Installer(self.home, f"cuda-{label}")
        cudnn = Installer(self.home, f"cudnn-{version}")
        listing = Listing(
            "nvidia", f"cuda/{label}/network_installers/cuda_{label}_windows_network.exe"
        )
        yield DownloadInstaller(
            id="download:system-cuda",
            title=_("Download {name}").format(name=f"CUDA {label}"),
            installer=cuda,
            locate=partial(installer_at, listing, label),
        )
        yield DownloadInstaller(
            id="download:system-cudnn",
            title=_("Download {name}").format(name="cuDNN"),
            installer=cudnn,
            locate=lambda context: archives.resolve(cudnn_list, platform, context)[0],
        )
        yield Elevate(
            id="system-cuda",
            title=_("Install CUDA {version} for the whole system").format(version=version),
            needs=("download:system-cuda",),
            make=lambda: windows.InstallWindowsCuda(version=version, **cuda.arguments()),
            check=(folder / "bin/nvcc.exe").exists,
        )
        yield Elevate(
            id="system-cudnn",
            title=_("Add cuDNN to it"),
            needs=("system-cuda", "download:system-cudnn"),
            make=lambda: windows.AddWindowsCudnn(version=version, **cudnn.arguments()),
            check=partial(_has_cudnn_header, folder / "include"),
        )


def register_libraries(version: str, needs: tuple[str, ...] = ()) -> Step:
    return Elevate(
        id="ldconfig",
        title=_("Tell the system where CUDA’s libraries are"),
        needs=needs,
        make=lambda: linux_cuda.RegisterLibraries(version=version),
        check=partial(linux_cuda.is_registered, version),
    )


def enable_long_paths() -> Step:
    return Elevate(
        id="long-paths",
        title=_("Allow long paths in Windows"),
        make=windows.EnableLongPaths,
        check=lambda: bool(describe().long_paths),
    )


def install_vc_runtime(home: Home) -> Iterator[Step]:
    installer, name = Installer(home, "vc-runtime"), "Microsoft Visual C++ Redistributable"
    yield DownloadInstaller(
        id="download:vc-runtime",
        title=_("Download {name}").format(name=name),
        installer=installer,
        locate=partial(installer_at, Listing("microsoft", "vc14/vc_redist.x64.exe"), "14"),
    )
    yield Elevate(
        id="vc-runtime",
        title=_("Install {name}").format(name=name),
        needs=("download:vc-runtime",),
        make=lambda: windows.InstallVcRuntime(**installer.arguments()),
    )


def _has_cudnn_header(folder: Path) -> bool:
    return any(folder.glob("cudnn*.h")) or any(folder.glob("*/cudnn*.h"))
