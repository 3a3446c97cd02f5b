"""The steps that install the toolkit and cuDNN for the whole system."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gpu_wizard.base import _, at_least
from gpu_wizard.base.actions import Check, Contains, Exists
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.elevated.nvidia import old_recipes
from gpu_wizard.elevated.nvidia.folders import toolkit_folder
from gpu_wizard.elevated.nvidia.linux_cuda import LOADER_FILE, InstallLinuxCuda, RegisterLibraries
from gpu_wizard.elevated.nvidia.windows import AddWindowsCudnn, InstallWindowsCuda
from gpu_wizard.elevated.operation import Places
from gpu_wizard.engine.privileged import Elevate
from gpu_wizard.engine.step import ByHand, Step
from gpu_wizard.environments import archives
from gpu_wizard.environments.installers import DownloadInstaller, installer_at
from gpu_wizard.hardware.nvidia import driver_plan, tables
from gpu_wizard.hardware.nvidia.cards import identify
from gpu_wizard.hardware.nvidia.toolkit import Toolkit
from gpu_wizard.hardware.windows_parts import install_vc_runtime
from gpu_wizard.model.build import Build
from gpu_wizard.model.home import Home
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.recipe import Listing, Recipe


def steps(inputs: PlanInputs) -> Iterator[Step]:
    chosen = (chosen for chosen in inputs.choice.selections if chosen.framework == Toolkit.name)
    toolkit = next(chosen, None)
    if not (inputs.spec.system_cuda and toolkit and toolkit.build and toolkit.recipe):
        return
    if toolkit.build.source == old_recipes.SOURCE:  # which is system-wide in any case
        return
    # An environment brings its own C++ runtime; a system-wide nvcc does not.
    if inputs.machine.vc_runtime is False:
        yield from install_vc_runtime(inputs.home)
    if inputs.machine.os == "windows":
        yield from _on_windows(toolkit.build, toolkit.recipe, inputs.home)
    else:
        yield from _on_linux(toolkit.build.version, inputs)


def title_for(version: str) -> str:
    return _("Install CUDA {version} for the whole system").format(version=version)


def register_libraries(version: str, needs: tuple[str, ...] = (), root: Path = Path("/")) -> Step:
    title = _("Tell the system where the CUDA libraries are")
    make = partial(RegisterLibraries, version=version)
    listed = Contains(Places(root).path(LOADER_FILE), f"/cuda-{version}/")
    return Elevate(kind="ldconfig", title=title, needs=needs, make=make, checks=[listed])


def _on_linux(version: str, inputs: PlanInputs) -> Iterator[Step]:
    title, folder = title_for(version), Path(toolkit_folder("linux", version))
    distribution = tables.distribution(inputs.catalog, inputs.machine)
    has_nvcc = Exists(folder / "bin/nvcc")
    if not distribution or not distribution.nvidia:
        message = _(
            "The wizard does not know of an NVIDIA package source for {system}. "
            "Install CUDA into {path} yourself, or skip this step."
        )
        instructions = message.format(system=inputs.machine.system_name, path=folder)
        yield ByHand(kind="system-cuda", title=title, instructions=instructions, until=[has_nvcc])
        return
    cudnn = ""
    if not all(at_least(card.cc, "7.5") for card in identify(inputs.machine, inputs.catalog)):
        cudnn = next((row.last for row in inputs.catalog.table(tables.CUDNN) if row.last), "")
    driver = driver_plan.linux_driver(inputs, inputs.choice.driver.target)
    install = InstallLinuxCuda(
        repository=distribution.nvidia,
        server=driver_plan.server(inputs.network),
        version=version,
        cudnn=cudnn,
        keep_driver=not (driver and driver.repository),
    )
    checks = [has_nvcc, _has_cudnn(Path("/usr/include"))]
    yield Elevate(kind="system-cuda", title=title, make=lambda: install, checks=checks)
    yield register_libraries(version, needs=("system-cuda",))


def _on_windows(build: Build, recipe: Recipe, home: Home) -> Iterator[Step]:
    label, version = build.manifests[0], build.version
    folder = Path(toolkit_folder("windows", version))
    cuda, cudnn = Installer(home, f"cuda-{label}"), Installer(home, f"cudnn-{version}")
    program = Listing("nvidia", f"cuda/{label}/network_installers/cuda_{label}_windows_network.exe")
    find_cudnn = partial(archives.resolve, recipe.archives[-1], recipe.platform, Toolkit())
    yield DownloadInstaller(
        id="download:system-cuda",
        title=_("Download {name}").format(name=f"CUDA {label}"),
        installer=cuda,
        locate=partial(installer_at, program, label),
    )
    yield DownloadInstaller(
        id="download:system-cudnn",
        title=_("Download {name}").format(name="cuDNN"),
        installer=cudnn,
        locate=lambda context: find_cudnn(context)[0],
        page="nvidia.com",
    )
    yield Elevate(
        kind="system-cuda",
        title=title_for(version),
        needs=("download:system-cuda",),
        make=partial(InstallWindowsCuda, version=version),
        installer=cuda,
        checks=[Exists(folder / "bin/nvcc.exe")],
    )
    yield Elevate(
        kind="system-cudnn",
        title=_("Add cuDNN to CUDA"),
        needs=("system-cuda", "download:system-cudnn"),
        make=partial(AddWindowsCudnn, version=version),
        installer=cudnn,
        checks=[_has_cudnn(folder / "include")],
    )


def _has_cudnn(headers: Path) -> Check:
    return Exists(headers, ["cudnn*.h", "*/cudnn*.h"])
