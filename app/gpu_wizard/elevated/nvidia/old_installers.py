"""NVIDIA's old installers: macOS's drivers and toolkit, Linux's runfile, and cuDNN's archive."""

import posixpath
import re
import shutil
import sys
import tarfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.elevated.nvidia import old_recipes as data
from gpu_wizard.elevated.operation import Command, Failure, FileOperation, Host, Outcome, matching
from gpu_wizard.elevated.packages import APT, APT_UPDATE

_CUDA = r"(8|9|10)\.[0-2]"
_CUDNN_PART = re.compile(r"cudnn\w*\.h|libcudnn\w*(\.\d+)*\.(so(\.\d+)*|dylib|a)")
_PREREQUISITES = ("build-essential", "libglu1-mesa", "libglu1-mesa-dev", "libxi-dev", "libxmu-dev")


@dataclass(frozen=True, kw_only=True)
class _OldInstaller(FileOperation):
    def staged(self, host: Host, name: str, suffix: str) -> AbstractContextManager[Path]:
        """The catalog's hash outranks the caller's."""
        if name not in data.files():
            raise Failure("refused", f"the catalog has no {name}")
        return host.staged(self.file, data.files()[name].sha256 or self.sha256, name + suffix)


@dataclass(frozen=True, kw_only=True)
class InstallWebDriver(_OldInstaller):
    version: str = matching(r"3[0-9]{2}(\.[0-9]{1,3}){5}")

    system = "darwin"

    def commands(self, package: str = "WebDriver.pkg") -> list[Command]:
        return [_install_package(package), ["nvram", "nvda_drv=1"]]

    def perform(self, host: Host) -> Outcome:
        name = f"web-driver-{self.version}"
        with self.staged(host, name, ".pkg") as package:
            if not data.files()[name].sha256:
                _require_nvidias_signature(host, package)
            for argv in self.commands(str(package)):
                host.run(argv)
        return {"restart": "yes"}


@dataclass(frozen=True, kw_only=True)
class InstallMacCudaDriver(_OldInstaller):
    system = "darwin"

    def commands(self) -> list[Command]:
        return [_install_package("CUDADriver.pkg")]

    def perform(self, host: Host) -> Outcome:
        with self.staged(host, "cuda-driver", ".dmg") as image, _mounted(host, image) as volume:
            package = next(volume.glob("*.pkg"), volume / "CUDADriver.pkg")
            _require_nvidias_signature(host, package)
            host.run(_install_package(str(package)))
        return {}


@dataclass(frozen=True, kw_only=True)
class InstallMacToolkit(_OldInstaller):
    cuda: str = matching(_CUDA)

    system = "darwin"

    def commands(self, volume: str = "CUDA") -> list[Command]:
        program = f"{volume}/CUDAMacOSXInstaller.app/Contents/MacOS/CUDAMacOSXInstaller"
        return [[program, "--accept-eula", "--silent"]]

    def perform(self, host: Host) -> Outcome:
        name = f"cuda-{self.cuda}-macos"
        with self.staged(host, name, ".dmg") as image, _mounted(host, image) as volume:
            host.run(self.commands(str(volume))[0])
        return {}


@dataclass(frozen=True, kw_only=True)
class RunToolkitRunfile(_OldInstaller):
    """Only the toolkit: the runfile's own driver would fight the one from packages."""

    cuda: str = matching(_CUDA)

    system = "linux"

    def commands(self) -> list[Command]:
        return [APT_UPDATE, [*APT.install, *_PREREQUISITES], self._installing("cuda.run", "TEMP")]

    def perform(self, host: Host) -> Outcome:
        with self.staged(host, f"cuda-{self.cuda}-linux", ".run") as runfile:
            if host.path("/etc/debian_version").exists():
                for argv in self.commands()[:-1]:
                    host.run(argv, must_succeed=argv != APT_UPDATE)
            host.run(self._installing(str(runfile), str(runfile.parent)))
        return {}

    def _installing(self, runfile: str, scratch: str) -> Command:
        flag = "--installpath" if self.cuda in ("10.1", "10.2") else "--toolkitpath"
        place = f"{flag}={data.toolkit_folder('linux', self.cuda)}"
        return ["sh", runfile, "--silent", "--toolkit", "--override", place, f"--tmpdir={scratch}"]


@dataclass(frozen=True, kw_only=True)
class AddOldCudnn(_OldInstaller):
    """Takes only cuDNN's own headers and libraries, by their bare names, and runs nothing."""

    cuda: str = matching(_CUDA)
    target: str = matching("linux|macos")

    system = sys.platform

    def commands(self) -> list[Command]:
        return [["copy", "cudnn.h", "libcudnn*", data.toolkit_folder(self.target, self.cuda)]]

    def perform(self, host: Host) -> Outcome:
        headers = host.path(data.toolkit_folder(self.target, self.cuda) + "/include")
        libraries = host.path(data.library_folder(self.target, self.cuda))
        with (
            self.staged(host, f"cudnn-{self.cuda}-{self.target}", ".tgz") as archive,
            tarfile.open(archive) as tarred,
        ):
            # The header goes last, because its presence is what says that cuDNN is there.
            for member in sorted(tarred, key=lambda each: each.name.endswith(".h")):
                name = posixpath.basename(member.name)
                if _CUDNN_PART.fullmatch(name):
                    _copy(tarred, member, (headers if name.endswith(".h") else libraries) / name)
                    host.log(name)
        return {}


def _copy(tarred: tarfile.TarFile, member: tarfile.TarInfo, target: Path) -> None:
    if member.issym() and _CUDNN_PART.fullmatch(member.linkname):
        target.unlink(missing_ok=True)
        target.symlink_to(member.linkname)
    elif member.isfile() and (content := tarred.extractfile(member)):
        target.unlink(missing_ok=True)
        with target.open("xb") as copy:
            shutil.copyfileobj(content, copy)
        target.chmod(0o644)


def _install_package(package: str) -> Command:
    return ["installer", "-pkg", package, "-target", "/"]


def _require_nvidias_signature(host: Host, package: Path) -> None:
    checked = host.ask("pkgutil", "--check-signature", str(package))
    signer = r"^\s*1\. Developer ID Installer: NVIDIA Corporation\b"
    if not checked.ok or not re.search(signer, checked.stdout, re.MULTILINE):
        raise Failure("bad-signature", checked.output)


@contextmanager
def _mounted(host: Host, image: Path) -> Iterator[Path]:
    volume = image.with_name("volume")
    volume.mkdir()
    host.run(
        ["hdiutil", "attach", "-readonly", "-nobrowse", "-mountpoint", str(volume), str(image)]
    )
    try:
        yield volume
    finally:
        host.run(["hdiutil", "detach", str(volume)], must_succeed=False)
