"""Ubuntu, its flavours, and those built on it, such as Linux Mint."""

import re

from gpu_wizard.base import N_
from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.apt import Apt
from gpu_wizard.elevated.distributions.family import NEXT_KERNEL, Phases, WantedDriver
from gpu_wizard.elevated.operation import Host

_FLAVOUR = "<kernel flavour>"
# Such as linux-generic-hwe-24.04, and those that keep an older driver's modules in step with it.
_METAPACKAGES = "^linux-[a-z-]*(nvidia-[0-9]+[a-z-]*)?(generic|oem|lowlatency|virtual)[a-z0-9.-]*$"


class Ubuntu(Apt):
    name = "ubuntu"
    ids = ("ubuntu",)
    codenames = {"bionic": "18.04", "focal": "20.04", "jammy": "22.04", "noble": "24.04"}
    failure_mark = "^E: "  # ubuntu-drivers exits with 0 even when its apt-get has failed
    boot_menu = N_(
        "If no login appears, hold Shift or tap Esc as the computer starts, "
        "and choose “Advanced options”, “recovery mode” and “root”. Then run the same command."
    )

    def driver(self, wanted: WantedDriver) -> Phases:
        if wanted.repository:
            return self.from_nvidia(wanted, "linux-headers-generic")
        # ubuntu-drivers picks the modules that Canonical has signed for the newest kernel on offer.
        # They would bring that kernel alone, without the package that has most network drivers.
        whole_kernel = self.install("--only-upgrade", _METAPACKAGES, may_fail=True)
        installing = Command(["ubuntu-drivers", "install", f"nvidia:{_series(wanted)}"])
        return [self.install("ubuntu-drivers-common"), whole_kernel], [installing]

    def complete_kernel(self) -> list[Command]:
        extra = self.install(f"linux-modules-extra-{NEXT_KERNEL}", may_fail=True)
        return [extra, *super().complete_kernel()]

    def repairs(self, wanted: WantedDriver) -> list[list[Command]]:
        """ubuntu-drivers passes over a driver that is installed, and one that needs DKMS."""
        if wanted.repository:
            return super().repairs(wanted)
        series = _series(wanted)
        driver = f"nvidia-driver-{series}"
        signed = self.install(driver, f"linux-modules-nvidia-{series}-{_FLAVOUR}", may_fail=True)
        built_here = self.install(driver, f"nvidia-dkms-{series}", may_fail=True)
        return [[signed], [self.next_headers(), built_here], *super().repairs(wanted)]

    def fill(self, blank: str, host: Host, kernel: str) -> list[str]:
        if blank != _FLAVOUR:
            return super().fill(blank, host, kernel)
        # That of the kernel's metapackage, so that later kernels get their modules too.
        metapackage = re.compile(f"linux-image-{re.escape(kernel.rpartition('-')[2])}.*")
        found = sorted(filter(metapackage.fullmatch, self.installed(host)))
        return [found[-1].removeprefix("linux-image-") if found else kernel]

    def download(self, installing: Command) -> Command:
        if installing.argv[0] == "ubuntu-drivers":
            installing = self.install(str(installing.argv[-1]).replace(":", "-driver-"))
        return super().download(installing)


def _series(wanted: WantedDriver) -> str:
    return f"{wanted.target}{'-open' if wanted.open_module else ''}"
