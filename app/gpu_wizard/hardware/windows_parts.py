"""The steps that add what Windows itself lacks."""

from collections.abc import Iterator
from functools import partial

from gpu_wizard.base import _
from gpu_wizard.base.actions import Computed, Prints
from gpu_wizard.catalog import Catalog
from gpu_wizard.elevated.windows import FILE_SYSTEM_KEY, EnableLongPaths, InstallVcRuntime
from gpu_wizard.engine.privileged import Elevate
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.installers import DownloadInstaller, installer_at
from gpu_wizard.hardware.detect import describe
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.home import Home
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.recipe import Listing

_PATH_LIMIT = 260


def needs_long_paths(choice: Choice, machine: Machine, home: Home, catalog: Catalog) -> bool:
    depths = (catalog.frameworks[chosen.framework].deepest_path for chosen in choice.selections)
    is_too_deep = len(str(home.envs)) + max(depths, default=0) > _PATH_LIMIT
    return machine.long_paths is False and machine.admin and is_too_deep


def enable_long_paths() -> Step:
    query = ["reg", "query", FILE_SYSTEM_KEY, "/v", "LongPathsEnabled"]
    enabled = Computed(lambda: bool(describe().long_paths), Prints("0x1", query))
    title = _("Allow long paths in Windows")
    return Elevate(kind="long-paths", title=title, make=EnableLongPaths, checks=[enabled])


def install_vc_runtime(home: Home) -> Iterator[Step]:
    installer, name = Installer(home, "vc-runtime"), "Microsoft Visual C++ Redistributable"
    locate = partial(installer_at, Listing("microsoft", "vc14/vc_redist.x64.exe"), "14")
    title, step_id = _("Download {name}").format(name=name), "download:vc-runtime"
    yield DownloadInstaller(id=step_id, title=title, installer=installer, locate=locate)
    title = _("Install {name}").format(name=name)
    yield Elevate(
        kind="vc-runtime", title=title, needs=(step_id,), make=InstallVcRuntime, installer=installer
    )
