"""What a family of distributions must say: how to know it, and how it installs NVIDIA's driver."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from gpu_wizard.base import N_
from gpu_wizard.base.actions import Action, Command
from gpu_wizard.elevated.kernel.modules import installed_kernels
from gpu_wizard.elevated.operation import Host, Operation, Places, matching

Phases = tuple[list[Command], list[Command]]  # getting ready, and installing

REPOSITORY = r"(ubuntu|debian|rhel)[0-9]{1,4}"
SERVER = r"developer\.download\.nvidia\.(com|cn)"

# Blanks in a command, which `Family.fill` fills once the earlier commands have run.
NEXT_KERNEL = "<next kernel>"
MODULE_PACKAGES = "<packages of the driver’s module>"

BUILD_MODULES = Command(["dkms", "autoinstall", "-k", NEXT_KERNEL], may_fail=True)
BUILD_INITRAMFS = Command(["dracut", "--force", "--kver", NEXT_KERNEL], may_fail=True)

_MODULE_PACKAGE = re.compile(r"nvidia.*-(dkms|kmp-(?!meta))|^linux-modules-nvidia-\d")


@dataclass(frozen=True, kw_only=True)
class WantedDriver(Operation):
    release: str = matching(r"[0-9.]{0,10}")
    repository: str = matching(f"({REPOSITORY})?")  # NVIDIA's, where the distribution's is too old
    server: str = matching(SERVER, "developer.download.nvidia.com")
    kernel: str = matching(r"([0-9][A-Za-z0-9._+-]{0,63})?")
    target: int
    lowest: int
    highest: int  # 0: no limit
    open_module: bool
    secure_boot: bool = False
    remove_runfile: bool = False


class Family(ABC):
    """The defaults are those of dnf and rpm."""

    name: str
    ids: tuple[str, ...]  # values of os-release's ID and ID_LIKE
    installer: tuple[str, ...] = ("dnf", "-y", "install")
    reinstaller: tuple[str, ...] = ("dnf", "-y", "reinstall")
    remover: tuple[str, ...] = ("dnf", "-y", "remove")
    despite_dependents: tuple[str, ...] = ()  # for a remover that would otherwise refuse
    # It prints the name of each installed package, alone or before a space.
    lister: tuple[str, ...] = ("rpm", "--query", "--all", "--queryformat", "%{NAME}\\n")
    download_only = "--downloadonly"
    # Empty where the driver's own package keeps nouveau out.
    initramfs: tuple[str, ...] = ("dracut", "--force", "--regenerate-all")
    sets_modes = False  # whether its packages turn on the mode setting that Wayland needs
    enforces_signatures = True  # under Secure Boot, for when the kernel does not say
    signing_key = ""  # a file that getting ready must make, where modules have to be signed
    finish_interrupted: tuple[Command, ...] = ()
    refresh: tuple[Command, ...] = ()
    boot_menu = N_(
        "If no login appears, tap Esc as the computer starts, press E in the boot menu, "
        "add “nomodeset 3” to the line that begins with “linux”, and press Ctrl+X. "
        "Then run the same command."
    )
    older_drivers = ""  # instructions for a branch that the wizard cannot install
    failure_mark = ""  # a pattern for output that means failure, whatever the exit status

    @abstractmethod
    def base(self, release: Mapping[str, str]) -> str | None:
        """Its name and version, as distributions.toml matches them. None if that is unclear."""

    @abstractmethod
    def driver(self, wanted: WantedDriver) -> Phases: ...

    def boot_kernels(self, host: Host, running: str) -> list[str]:
        """Those that must have the driver. The first is the one that starts next."""
        kernels = installed_kernels(host.root)
        default = host.ask("grubby", "--default-kernel").stdout.strip().partition("vmlinuz-")[2]
        return [default] if default in kernels else kernels[-1:]

    def complete_kernel(self) -> list[Command]:
        """Tried when the next kernel lacks a module for the network or the disks."""
        parts = ("modules", "modules-extra", "devel")
        adding = (self.install(f"kernel-{part}-{NEXT_KERNEL}", may_fail=True) for part in parts)
        return [*adding, BUILD_MODULES, BUILD_INITRAMFS]

    def repairs(self, wanted: WantedDriver) -> list[list[Command]]:
        """Tried one after the other, while the driver is installed and has no module."""
        return [[BUILD_MODULES], [Command([*self.reinstaller, MODULE_PACKAGES], may_fail=True)]]

    def fill(self, blank: str, host: Host, kernel: str) -> list[str]:
        if blank == MODULE_PACKAGES:
            return sorted(filter(_MODULE_PACKAGE.search, self.installed(host)))
        return [kernel]

    def source_files(self, wanted: WantedDriver) -> list[str]:
        """The files that `add_sources` may write."""
        return []

    def add_sources(self, wanted: WantedDriver, host: Host) -> None:
        return

    def add_nvidia_repository(self, name: str, address: str) -> list[Command]:
        adding = ["dnf", "config-manager", "--add-repo", f"{address}/cuda-{name}.repo"]
        return [self.install("dnf-plugins-core"), Command(adding)]

    def keep_driver(self, at: Places) -> list[Action]:
        """Keeps NVIDIA's repository from replacing a driver that came from elsewhere."""
        return []

    def cuda(self, toolkit: str, major: str, cudnn: str) -> list[Command]:
        """From NVIDIA's repository. With no version, cuDNN is the newest."""
        release = f"-{cudnn}" if cudnn else ""
        parts = (f"libcudnn9{part}-cuda-{major}{release}" for part in ("", "-devel"))
        return [self.install(toolkit, *parts)]

    def install(self, *packages: str, may_fail: bool = False) -> Command:
        return Command([*self.installer, *packages], may_fail=may_fail)

    def whole_kernel(self, *headers: str) -> list[Command]:
        """New headers bring only kernel-core, which has next to no network drivers."""
        # Without --best, dnf takes an older kernel that is installed to be enough.
        newest = self.install("--best", "kernel", "kernel-modules", *headers)
        # It fails where that package is not installed.
        return [newest, Command(["dnf", "-y", "upgrade", "kernel-modules-extra"], may_fail=True)]

    def download(self, installing: Command) -> Command:
        packages = installing.argv[len(self.installer) :]
        return Command([*self.installer, self.download_only, *packages])

    def installed(self, host: Host) -> set[str]:
        rows = (line.split() for line in host.ask(*self.lister).stdout.splitlines())
        return {row[0] for row in rows if row and row[-1] not in ("config-files", "not-installed")}
