"""What Debian and Ubuntu share."""

from collections.abc import Mapping
from typing import ClassVar

from gpu_wizard.base.actions import Action, Command, Exists, Unless, Write
from gpu_wizard.elevated.distributions.family import NEXT_KERNEL, Family, Phases, WantedDriver
from gpu_wizard.elevated.kernel.modules import installed_kernels
from gpu_wizard.elevated.operation import Host, Places

APT_UPDATE = Command(["apt-get", "update"], may_fail=True)  # one dead source fails it

_APT = ("apt-get", "-y", "-o", "DPkg::Options::=--force-confold")
_KEYRING = "/var/cache/apt/archives/cuda-keyring.deb"
_FIRST_WITH_PINNING = 580
_DRIVER_PIN = """\
Package: nvidia-* libnvidia-* cuda-drivers* xserver-xorg-video-nvidia* libcuda1
Pin: release o=NVIDIA
Pin-Priority: -1
"""


class Apt(Family):
    installer = (*_APT, "install")
    reinstaller = (*installer, "--reinstall")
    remover = (*_APT, "purge")
    lister = ("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\\n")
    download_only = "--download-only"
    initramfs = ("update-initramfs", "-u")
    finish_interrupted = (Command(["dpkg", "--configure", "-a"]),)
    refresh = (APT_UPDATE,)
    codenames: ClassVar[dict[str, str]]

    def base(self, release: Mapping[str, str]) -> str | None:
        """A derivative has version numbers of its own, and names its base by the codename."""
        codename = release.get(f"{self.name.upper()}_CODENAME") or release.get("VERSION_CODENAME")
        is_original = release.get("ID") == self.name
        version = release.get("VERSION_ID") if is_original else self.codenames.get(codename or "")
        return version and f"{self.name} {version}"

    def boot_kernels(self, host: Host, running: str) -> list[str]:
        return installed_kernels(host.root)[-1:]

    def complete_kernel(self) -> list[Command]:
        # The kernel's own hooks build the DKMS modules, the initramfs and the boot menu.
        hooks = Command(["dpkg-reconfigure", f"linux-image-{NEXT_KERNEL}"], may_fail=True)
        return [self.next_headers(), hooks]

    def repairs(self, wanted: WantedDriver) -> list[list[Command]]:
        return [[self.next_headers()], *super().repairs(wanted)]

    def next_headers(self) -> Command:
        return self.install(f"linux-headers-{NEXT_KERNEL}", may_fail=True)

    def add_nvidia_repository(self, name: str, address: str) -> list[Command]:
        """apt's own helper fetches the key, so that apt's proxy settings apply."""
        keyring = f"{address}/cuda-keyring_{'1.0' if name == 'ubuntu1604' else '1.1'}-1_all.deb"
        return [
            self.install("ca-certificates"),
            Command(["/usr/lib/apt/apt-helper", "download-file", keyring, _KEYRING]),
            Command(["dpkg", "--install", _KEYRING]),
            APT_UPDATE,
        ]

    def keep_driver(self, at: Places) -> list[Action]:
        # Whoever has added the repository before has also decided where the driver comes from.
        known = Exists(at.path("/etc/apt/sources.list.d"), ["cuda*"])
        pin = Write(at.path("/etc/apt/preferences.d/gpu-wizard-keep-driver"), _DRIVER_PIN)
        return [Unless([known], [pin])]

    def cuda(self, toolkit: str, major: str, cudnn: str) -> list[Command]:
        parts = [f"libcudnn9{part}-cuda-{major}" for part in ("", "-dev", "-headers")]
        if not cudnn:
            return [self.install(toolkit, *parts)]
        exact = (f"{part}={cudnn}-1" for part in parts)
        return [self.install(toolkit, *exact), Command(["apt-mark", "hold", *parts])]

    def from_nvidia(self, wanted: WantedDriver, *kernel: str) -> Phases:
        prepare = self.headers(wanted, *kernel)
        package = "nvidia-open" if wanted.open_module else "cuda-drivers"
        if wanted.target < _FIRST_WITH_PINNING:
            package += f"-{wanted.target}"
        else:  # the pin only counts once it is installed, so it needs a run of its own
            prepare.append(self.install(f"nvidia-driver-pinning-{wanted.target}"))
        return prepare, [self.install("--allow-downgrades", package)]

    def headers(self, wanted: WantedDriver, *kernel: str) -> list[Command]:
        signing = ["mokutil"] if wanted.secure_boot else []
        commands = [self.install(*kernel, *signing)]
        if wanted.kernel:  # the running one, whose headers may have been withdrawn
            commands.append(self.install(f"linux-headers-{wanted.kernel}", may_fail=True))
        return commands
