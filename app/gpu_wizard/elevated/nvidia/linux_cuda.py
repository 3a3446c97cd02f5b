"""A system-wide CUDA and cuDNN on Linux, from NVIDIA's signed repository, without its driver."""

from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.elevated import packages
from gpu_wizard.elevated.operation import Command, Failure, Host, Operation, Outcome, matching
from gpu_wizard.elevated.packages import APT, APT_REPAIR, APT_UPDATE, DNF

_VERSION = r"[0-9]{1,2}\.[0-9]"
_DRIVER_NAMES = (
    "nvidia-*",
    "libnvidia-*",
    "cuda-drivers*",
    "xserver-xorg-video-nvidia*",
    "libcuda1",
)
_PIN_FILE = "/etc/apt/preferences.d/gpu-wizard-keep-driver"
_LOADER_FILE = "/etc/ld.so.conf.d/gpu-wizard-cuda.conf"


@dataclass(frozen=True, kw_only=True)
class InstallLinuxCuda(Operation):
    repository: str = matching(packages.REPOSITORY.removesuffix("?"))
    server: str = matching(packages.NVIDIA_HOST, "developer.download.nvidia.com")
    version: str = matching(_VERSION)
    cudnn: str = matching(r"([0-9]{1,3}(\.[0-9]{1,3}){3})?")  # empty: the newest
    keep_driver: bool = True  # False where the driver comes from the same repository

    system = "linux"

    @property
    def _uses_apt(self) -> bool:
        return not self.repository.startswith("rhel")

    def commands(self) -> list[Command]:
        return [
            *([["write", _PIN_FILE]] * (self._uses_apt and self.keep_driver)),
            *self._installing(),
        ]

    def perform(self, host: Host) -> Outcome:
        # Whoever has added the repository before has also decided where the driver comes from.
        known = any(host.path("/etc/apt/sources.list.d").glob("cuda*"))
        if self._uses_apt and self.keep_driver and not known:
            # The repository outranks the distribution's, and would swap the driver at next upgrade.
            pin = f"Package: {' '.join(_DRIVER_NAMES)}\nPin: release o=NVIDIA\nPin-Priority: -1\n"
            host.write(_PIN_FILE, pin)
        for argv in self._installing():
            host.run(argv, must_succeed=argv != APT_UPDATE)
        return {}

    def _installing(self) -> list[Command]:
        major = self.version.partition(".")[0]
        toolkit = "cuda-toolkit-" + self.version.replace(".", "-")
        commands = packages.add_nvidia_repository(self.repository, self.server)
        if self._uses_apt:
            release = f"={self.cudnn}-1" if self.cudnn else ""
            cudnn = [f"libcudnn9{x}-cuda-{major}{release}" for x in ("", "-dev", "-headers")]
            commands = [APT_REPAIR, APT_UPDATE, *commands, [*APT.install, toolkit, *cudnn]]
            held = ["apt-mark", "hold", *(name.partition("=")[0] for name in cudnn)]
            return [*commands, held] if self.cudnn else commands
        release = f"-{self.cudnn}" if self.cudnn else ""
        cudnn = [f"libcudnn9{x}-cuda-{major}{release}" for x in ("", "-devel")]
        return [*commands, [*DNF.install, toolkit, *cudnn]]


@dataclass(frozen=True, kw_only=True)
class RegisterLibraries(Operation):
    """Points /usr/local/cuda at a toolkit, and tells the loader about its libraries."""

    version: str = matching(_VERSION)

    system = "linux"

    def commands(self) -> list[Command]:
        return [
            ["ln", "-s", f"cuda-{self.version}", "/usr/local/cuda"],
            ["write", _LOADER_FILE],
            ["ldconfig"],
        ]

    def perform(self, host: Host) -> Outcome:
        folder, link = f"/usr/local/cuda-{self.version}", host.path("/usr/local/cuda")
        if not host.path(folder).is_dir():
            raise Failure("step-failed", f"{folder} does not exist")
        if not link.exists() and not link.is_symlink():  # one that is there is someone's choice
            link.symlink_to(f"cuda-{self.version}")
        host.write(_LOADER_FILE, f"{folder}/lib64\n")
        host.run(["ldconfig"])
        return {}


def is_registered(version: str) -> bool:
    path = Path(_LOADER_FILE)
    return path.exists() and f"/cuda-{version}/" in path.read_text("utf-8")
