"""NVIDIA's installers for Windows, and cuDNN's archive."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import at_least, registry
from gpu_wizard.base.actions import Action, Command, Edit
from gpu_wizard.elevated.nvidia import cudnn_edits
from gpu_wizard.elevated.nvidia.folders import toolkit_folder
from gpu_wizard.elevated.operation import Failure, FileOperation, Host, Outcome, Places, matching
from gpu_wizard.elevated.windows import SignedInstaller, require_signature

_VERSION = r"[0-9]{2}\.[0-9]"
_CUDA_PARTS = ("nvcc", "cudart", "thrust", "cupti", "cuobjdump", "nvml_dev")
_CUDA_LIBRARIES = ("cublas", "cufft", "curand", "cusolver", "cusparse", "npp", "nvrtc")
_SIGNER = "NVIDIA Corporation"
_SILENT_WITHOUT_RESTART = ("-s", "-n")


@dataclass(frozen=True, kw_only=True)
class InstallWindowsDriver(SignedInstaller):
    file_name = "nvidia-driver.exe"
    signer = _SIGNER
    successes = {}

    def arguments(self) -> list[str]:
        """Naming the parts leaves out NVIDIA's App. Without the second, HDMI loses its sound."""
        return [*_SILENT_WITHOUT_RESTART, "Display.Driver", "HDAudio.Driver"]

    def precautions(self) -> list[Command]:
        """By cmdlet, since SRSetRestorePoint needs COM security set up for the whole process."""
        powershell = rf"{registry.system_root()}\System32\WindowsPowerShell\v1.0\powershell.exe"
        restore_point = (
            "Checkpoint-Computer -RestorePointType DEVICE_DRIVER_INSTALL"
            " -Description 'Before NVIDIA driver (GPU Wizard)'"
        )
        argv = [powershell, "-NoProfile", "-NonInteractive", "-Command", restore_point]
        return [Command(argv, may_fail=True)]

    def outcome(self, code: int) -> Outcome:
        """Its exit code can say "failed" after a good install, so the caller reads the version."""
        return {"exit_status": f"{code:#x}"} | ({"restart": "yes"} if code == 1 else {})


@dataclass(frozen=True, kw_only=True)
class InstallWindowsCuda(SignedInstaller):
    version: str = matching(_VERSION)

    file_name = "cuda-toolkit.exe"
    signer = _SIGNER
    successes = {0: False, 1: True}

    def arguments(self) -> list[str]:
        """Naming the parts leaves out the bundled driver."""
        parts = [*_CUDA_PARTS, "visual_studio_integration"]
        parts += [name + suffix for name in _CUDA_LIBRARIES for suffix in ("", "_dev")]
        if at_least(self.version, "12"):
            parts.append("nvjitlink")
        if at_least(self.version, "13"):
            parts += ["crt", "nvvm"]
        return [*_SILENT_WITHOUT_RESTART, *(f"{part}_{self.version}" for part in parts)]


@dataclass(frozen=True, kw_only=True)
class AddWindowsCudnn(FileOperation):
    version: str = matching(_VERSION)

    system = "win32"
    file_name = "cudnn.zip"

    def actions(self, at: Places) -> Iterator[Action]:
        toolkit = toolkit_folder("windows", self.version)
        yield Edit(cudnn_edits.add_cudnn_from_zip, [toolkit, at.file])

    def perform_on(self, copy: Path, host: Host) -> Outcome:
        """The hash is only the caller's word, so each DLL must also have NVIDIA's signature."""
        host.perform([Edit(cudnn_edits.add_cudnn_from_zip, [copy.parent, copy])])
        libraries = list(copy.parent.glob("bin/*.dll"))
        if not libraries:
            raise Failure("bad-signature", "the archive holds no DLL of cuDNN")
        for library in libraries:
            require_signature(library, _SIGNER)
        return super().perform_on(copy, host)
