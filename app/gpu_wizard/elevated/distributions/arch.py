"""Arch Linux, and those that use its packages."""

import re
from collections.abc import Mapping

from gpu_wizard.base import N_
from gpu_wizard.elevated.distributions.family import Family, Phases, WantedDriver


class Arch(Family):
    name = "arch"
    ids = ("arch",)
    # No -y: refreshing without upgrading everything is what breaks an Arch system.
    installer = ("pacman", "-S", "--needed", "--noconfirm")
    remover = ("pacman", "-R", "--noconfirm")
    lister = ("pacman", "-Qq")
    initramfs = ("mkinitcpio", "-P")
    older_drivers = N_(
        "Replace the nvidia packages with nvidia-{target}xx-dkms and "
        "nvidia-{target}xx-utils from the AUR, and restart."
    )

    def base(self, release: Mapping[str, str]) -> str | None:
        return "arch"

    def driver(self, wanted: WantedDriver) -> Phases:
        flavour = re.search(r"-(lts|zen|hardened)\d*(-\d+)?$", wanted.kernel)
        headers = f"linux-{flavour[1]}-headers" if flavour else "linux-headers"
        return [self.install(headers)], [self.install("nvidia-open-dkms", "nvidia-utils")]
