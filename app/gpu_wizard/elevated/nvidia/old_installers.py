"""NVIDIA's old installers: macOS's drivers and toolkit, Linux's runfile, and cuDNN's archive."""

import sys
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from gpu_wizard.base.actions import (
    Action,
    Command,
    Edit,
    Exists,
    Fail,
    Finally,
    Glob,
    Not,
    Prints,
    Unless,
    Word,
    as_text,
)
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.elevated.distributions.apt import APT_UPDATE
from gpu_wizard.elevated.nvidia import cudnn_edits, old_recipes
from gpu_wizard.elevated.nvidia.folders import library_folder, toolkit_folder
from gpu_wizard.elevated.operation import Failure, FileOperation, Host, Outcome, Places, matching

_CUDA = r"(8|9|10)\.[0-2]"
_PREREQUISITES = ("build-essential", "libglu1-mesa", "libglu1-mesa-dev", "libxi-dev", "libxmu-dev")


@dataclass(frozen=True, kw_only=True)
class _OldInstaller(FileOperation):
    @abstractmethod
    def listed_as(self) -> str:
        """Its name among the catalog's files."""

    def trusted_sha256(self) -> str:
        """The catalog's hash outranks the caller's."""
        if self.listed_as() not in old_recipes.files():
            raise Failure("refused", f"the catalog has no {self.listed_as()}")
        return old_recipes.files()[self.listed_as()].sha256 or self.sha256


@dataclass(frozen=True, kw_only=True)
class InstallWebDriver(_OldInstaller):
    version: str = matching(r"3[0-9]{2}(\.[0-9]{1,3}){5}")

    system = "darwin"
    file_name = "WebDriver.pkg"

    def listed_as(self) -> str:
        return f"web-driver-{self.version}"

    def actions(self, at: Places) -> Iterator[Action]:
        if not old_recipes.files()[self.listed_as()].sha256:
            yield _require_signature(at.file)
        yield _install_package(at.file)
        yield Command(["nvram", "nvda_drv=1"])

    def perform(self, host: Host) -> Outcome:
        return super().perform(host) | {"restart": "yes"}


@dataclass(frozen=True, kw_only=True)
class InstallMacCudaDriver(_OldInstaller):
    system = "darwin"
    file_name = "cuda-driver.dmg"

    def listed_as(self) -> str:
        return "cuda-driver"

    def actions(self, at: Places) -> Iterator[Action]:
        package = Glob(at.scratch / "volume", "*.pkg")
        return _while_mounted(at, _require_signature(package), _install_package(package))


@dataclass(frozen=True, kw_only=True)
class InstallMacToolkit(_OldInstaller):
    cuda: str = matching(_CUDA)

    system = "darwin"
    file_name = "cuda.dmg"

    def listed_as(self) -> str:
        return f"cuda-{self.cuda}-macos"

    def actions(self, at: Places) -> Iterator[Action]:
        program = at.scratch / "volume/CUDAMacOSXInstaller.app/Contents/MacOS/CUDAMacOSXInstaller"
        return _while_mounted(at, Command([program, "--accept-eula", "--silent"]))


@dataclass(frozen=True, kw_only=True)
class RunToolkitRunfile(_OldInstaller):
    """Only the toolkit: the runfile's own driver would fight the one from packages."""

    cuda: str = matching(_CUDA)

    system = "linux"
    file_name = "cuda.run"

    def listed_as(self) -> str:
        return f"cuda-{self.cuda}-linux"

    def actions(self, at: Places) -> Iterator[Action]:
        no_apt = Not(Exists(at.path("/etc/debian_version")))
        yield Unless([no_apt], [APT_UPDATE, FAMILIES["debian"].install(*_PREREQUISITES)])
        flag = "--installpath" if self.cuda in ("10.1", "10.2") else "--toolkitpath"
        places = [f"{flag}={toolkit_folder('linux', self.cuda)}", f"--tmpdir={as_text(at.scratch)}"]
        yield Command(["sh", at.file, "--silent", "--toolkit", "--override", *places])


@dataclass(frozen=True, kw_only=True)
class AddOldCudnn(_OldInstaller):
    cuda: str = matching(_CUDA)
    target: str = matching("linux|macos")

    system = sys.platform
    file_name = "cudnn.tgz"

    def listed_as(self) -> str:
        return f"cudnn-{self.cuda}-{self.target}"

    def actions(self, at: Places) -> Iterator[Action]:
        folders = (toolkit_folder(self.target, self.cuda), library_folder(self.target, self.cuda))
        yield Edit(cudnn_edits.add_cudnn_from_tar, [*map(at.path, folders), at.file])


def _install_package(package: Word) -> Action:
    return Command(["installer", "-pkg", package, "-target", "/"])


def _require_signature(package: Word) -> Action:
    signer = r"^ *1\. Developer ID Installer: NVIDIA Corporation( |$)"
    signed = Prints(signer, ["pkgutil", "--check-signature", package])
    return Unless([signed], [Fail("bad-signature", package)])


def _while_mounted(at: Places, *actions: Action) -> Iterator[Action]:
    image, volume = at.scratch / "image.dmg", at.scratch / "volume"
    yield Command(["ln", "-f", at.file, image])  # hdiutil goes by the extension; NVIDIA's have none
    yield Command(["mkdir", "-p", volume])
    attach = Command(["hdiutil", "attach", "-readonly", "-nobrowse", "-mountpoint", volume, image])
    yield Finally([attach, *actions], Command(["hdiutil", "detach", volume], may_fail=True))
