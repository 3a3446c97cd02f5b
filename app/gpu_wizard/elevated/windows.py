"""Windows: NVIDIA's and Microsoft's installers, each run only with its maker's signature on it."""

import shutil
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import ClassVar

from gpu_wizard.base import registry
from gpu_wizard.elevated.operation import (
    Command,
    Failure,
    FileOperation,
    Host,
    Operation,
    Outcome,
    matching,
)

_VERSION = r"[0-9]{2}\.[0-9]"
_CUDA_LIBRARIES = ("cublas", "cufft", "curand", "cusolver", "cusparse", "npp", "nvrtc")
_NVIDIA = "NVIDIA Corporation"
_CUDNN_PLACES = {".dll": "bin", ".h": "include", ".lib": "lib/x64"}


def cuda_folder(version: str) -> Path:
    return Path(registry.program_files(), "NVIDIA GPU Computing Toolkit", "CUDA", f"v{version}")


def _require_signature(path: Path, maker: str) -> None:
    if sys.platform == "win32":
        from gpu_wizard.elevated import win32

        if (found := win32.signer(path)) != maker:
            raise Failure("bad-signature", f"{path.name}: expected {maker}, found: {found}")
    else:
        raise Failure("refused", "only Windows can check these signatures")


@dataclass(frozen=True, kw_only=True)
class _Installer(FileOperation):
    system = "win32"
    signer: ClassVar[str] = _NVIDIA
    name: ClassVar[str]
    successes: ClassVar[dict[int, bool]] = {0: False, 1: True}  # exit code: asks for a restart

    def arguments(self) -> list[str]:
        return ["-s", "-n"]  # silent, and no restart

    def precautions(self) -> list[Command]:
        """Run just before the installer, which goes ahead even if they fail."""
        return []

    def commands(self) -> list[Command]:
        return [*self.precautions(), [self.name, *self.arguments()]]

    def perform(self, host: Host) -> Outcome:
        code = self._run(host)
        if code not in self.successes:
            raise Failure("installer-failed", f"exit status {code:#x}")
        return {"restart": "yes"} if self.successes[code] else {}

    def _run(self, host: Host) -> int:
        with host.staged(self.file, self.sha256, self.name) as copy:
            _require_signature(copy, self.signer)
            for argv in self.precautions():
                host.run(argv, must_succeed=False)
            return host.run([str(copy), *self.arguments()], must_succeed=False).exit_code % 2**32


@dataclass(frozen=True, kw_only=True)
class InstallWindowsDriver(_Installer):
    name = "nvidia-driver.exe"

    def precautions(self) -> list[Command]:
        """By cmdlet, since SRSetRestorePoint needs COM security set up for the whole process."""
        powershell = rf"{registry.system_root()}\System32\WindowsPowerShell\v1.0\powershell.exe"
        restore_point = (
            "Checkpoint-Computer -RestorePointType DEVICE_DRIVER_INSTALL"
            " -Description 'Before NVIDIA driver (GPU Wizard)'"
        )
        return [[powershell, "-NoProfile", "-NonInteractive", "-Command", restore_point]]

    def perform(self, host: Host) -> Outcome:
        """Its exit code can say "failed" after a good install, so the caller reads the version."""
        code = self._run(host)
        return {"exit_status": f"{code:#x}"} | ({"restart": "yes"} if code == 1 else {})


@dataclass(frozen=True, kw_only=True)
class InstallWindowsCuda(_Installer):
    version: str = matching(_VERSION)
    name = "cuda-toolkit.exe"

    def arguments(self) -> list[str]:
        """Naming the parts leaves out the bundled driver."""
        parts = ["nvcc", "cudart", "thrust", "cupti", "cuobjdump", "nvml_dev"]
        parts += ["visual_studio_integration"]
        parts += [name + suffix for name in _CUDA_LIBRARIES for suffix in ("", "_dev")]
        major = int(self.version[:2])
        parts += ["nvjitlink"] * (major >= 12) + ["crt", "nvvm"] * (major >= 13)
        return [*super().arguments(), *(f"{part}_{self.version}" for part in parts)]


@dataclass(frozen=True, kw_only=True)
class InstallVcRuntime(_Installer):
    name = "vc_redist.x64.exe"
    signer = "Microsoft Corporation"
    successes: ClassVar[dict[int, bool]] = {0: False, 1638: False, 3010: True}  # 1638: has a newer

    def arguments(self) -> list[str]:
        return ["/install", "/quiet", "/norestart"]


@dataclass(frozen=True, kw_only=True)
class AddWindowsCudnn(FileOperation):
    version: str = matching(_VERSION)

    system = "win32"

    def commands(self) -> list[Command]:
        return [["unzip", "cudnn.zip", "-d", str(cuda_folder(self.version))]]

    def perform(self, host: Host) -> Outcome:
        """The hash is only the caller's word, so each DLL must also have NVIDIA's signature."""
        with host.staged(self.file, self.sha256, "cudnn.zip") as copy:
            found = _unpack_cudnn(copy)
            libraries = [path for path in found if path.suffix == ".dll"]
            if not libraries:
                raise Failure("bad-signature", "the archive holds no DLL of cuDNN")
            for library in libraries:
                _require_signature(library, _NVIDIA)
            # Headers last, because they are what marks this step as done.
            for path in sorted(found, key=lambda path: path.suffix == ".h"):
                folder = cuda_folder(self.version) / _CUDNN_PLACES[path.suffix]
                folder.mkdir(parents=True, exist_ok=True)
                # Not moved: it would keep the private folder's permissions.
                host.log(str(shutil.copyfile(path, folder / path.name)))
        return {}


def _unpack_cudnn(zipped: Path) -> set[Path]:
    """Only cuDNN's own files, beside the archive and by bare names: the archive picks no path."""
    found = set()
    with zipfile.ZipFile(zipped) as archive:
        for entry in archive.infolist():
            name = PurePosixPath(entry.filename.replace("\\", "/"))
            is_cudnn = name.stem.startswith("cudnn") and name.stem.isidentifier()
            if is_cudnn and name.suffix in _CUDNN_PLACES:
                entry.filename = name.name
                found.add(Path(archive.extract(entry, zipped.parent)))
    return found


@dataclass(frozen=True, kw_only=True)
class EnableLongPaths(Operation):
    system = "win32"
    key: ClassVar[str] = r"HKLM\SYSTEM\CurrentControlSet\Control\FileSystem"

    def commands(self) -> list[Command]:
        return [["reg", "add", self.key, "/v", "LongPathsEnabled", "/t", "REG_DWORD", "/d", "1"]]

    def perform(self, host: Host) -> Outcome:
        registry.write(self.key, "LongPathsEnabled", 1)
        return {}
