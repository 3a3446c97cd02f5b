"""Arch Linux, and those that use its packages."""

import re
from collections.abc import Mapping

from gpu_wizard.base import N_
from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.family import BUILD_MODULES, Family, Phases, WantedDriver
from gpu_wizard.elevated.kernel.modules import installed_kernels, kernel_package
from gpu_wizard.elevated.operation import Host

_EACH_KERNEL = "<each installed kernel>"
_REPLACE_CONFLICTS = "--ask=4"  # --noconfirm alone declines to replace nvidia-open, and fails


class Arch(Family):
    name = "arch"
    ids = ("arch",)
    # No -y: refreshing without upgrading everything is what breaks an Arch system.
    installer = ("pacman", "-S", "--needed", "--noconfirm")
    reinstaller = ("pacman", "-S", "--noconfirm")
    remover = ("pacman", "-R", "--noconfirm")
    despite_dependents = ("-dd",)
    lister = ("pacman", "-Qq")
    initramfs = ("mkinitcpio", "-P")
    sets_modes = True
    enforces_signatures = False
    boot_menu = N_(
        "If no login appears, hold Space or tap Esc as the computer starts, press E in the boot "
        "menu, add “nomodeset 3” to the kernel’s options, and start that entry. "
        "Then run the same command."
    )
    older_drivers = N_(
        "Replace the nvidia packages with nvidia-{target}xx-dkms and "
        "nvidia-{target}xx-utils from the AUR, and restart."
    )

    def base(self, release: Mapping[str, str]) -> str | None:
        return "arch"

    def driver(self, wanted: WantedDriver) -> Phases:
        packages = self.install(_REPLACE_CONFLICTS, "nvidia-open-dkms", "nvidia-utils")
        return [self.install(f"{_EACH_KERNEL}-headers")], [packages]

    def boot_kernels(self, host: Host, running: str) -> list[str]:
        """They stand side by side, and the kind that runs now is the likeliest to start again."""
        kernels = installed_kernels(host.root)[::-1]
        newest: dict[str, str] = {}  # of each package, since a hook may keep replaced ones
        for kernel in kernels:
            if package := kernel_package(host.root, kernel):
                newest.setdefault(package, kernel)
        packaged = list(newest.values()) or kernels[:1]
        return sorted(packaged, key=lambda kernel: _kind(kernel) != _kind(running))

    def complete_kernel(self) -> list[Command]:
        return [BUILD_MODULES, Command(self.initramfs, may_fail=True)]

    def fill(self, blank: str, host: Host, kernel: str) -> list[str]:
        if blank != _EACH_KERNEL:
            return super().fill(blank, host, kernel)
        # Not those that have them: pacman would not find the headers of a kernel from the AUR.
        kernels = self.boot_kernels(host, kernel)
        bare = (name for name in kernels if not host.path(f"/lib/modules/{name}/build").exists())
        return sorted({kernel_package(host.root, name) or "linux" for name in bare})


def _kind(kernel: str) -> list[str]:
    return re.findall("[a-z]+", kernel)
