"""openSUSE Leap and Tumbleweed."""

from collections.abc import Mapping

from gpu_wizard.base import N_
from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.family import (
    BUILD_INITRAMFS,
    BUILD_MODULES,
    MODULE_PACKAGES,
    Family,
    Phases,
    WantedDriver,
)

_ZYPPER = ("zypper", "--non-interactive", "--gpg-auto-import-keys")


class Suse(Family):
    name = "suse"
    ids = ("opensuse-leap", "opensuse-tumbleweed")  # the others install only by snapshots
    installer = (*_ZYPPER, "install", "--auto-agree-with-licenses")
    reinstaller = (*installer, "--force")
    remover = (*_ZYPPER, "remove")
    download_only = "--download-only"
    boot_menu = N_(
        "If no login appears, choose “Start bootloader from a read-only snapshot” in the boot "
        "menu, start one from before the install, and run “sudo snapper rollback”."
    )

    def base(self, release: Mapping[str, str]) -> str | None:
        if release.get("ID") not in self.ids:
            return None
        return f"{release['ID'].replace('-', ' ')} {release.get('VERSION_ID', '')}"

    def driver(self, wanted: WantedDriver) -> Phases:
        folder = f"leap/{wanted.release}" if "." in wanted.release else "tumbleweed"
        address = f"https://download.nvidia.com/opensuse/{folder}"
        series = "G07" if wanted.open_module and not wanted.release.startswith("15.") else "G06"
        module = "nvidia-driver-G06-kmp-meta"
        if wanted.open_module:
            module = f"nvidia-open-driver-{series}-signed-kmp-meta"
        adding = ["zypper", "--non-interactive", "addrepo", "--refresh", address, "NVIDIA"]
        prepare = [Command(adding, may_fail=True)]  # it fails if the repository is there already
        # The module displaces nouveau, so the desktop needs NVIDIA's graphics libraries as well.
        libraries = (f"nvidia-userspace-meta-{series}", f"nvidia-compute-utils-{series}")
        return prepare, [self.install(module, *libraries)]

    def complete_kernel(self) -> list[Command]:
        """Leap keeps many Wi-Fi drivers in these two. Tumbleweed has neither."""
        extra = self.install("kernel-default-extra", "kernel-default-optional", may_fail=True)
        return [extra, BUILD_MODULES, BUILD_INITRAMFS]

    def repairs(self, wanted: WantedDriver) -> list[list[Command]]:
        """Its packages build or link their modules as they are installed."""
        return [[Command([*self.reinstaller, MODULE_PACKAGES], may_fail=True)]]
