"""Fedora, with the driver from RPM Fusion."""

import re
from collections.abc import Mapping

from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.family import NEXT_KERNEL, Family, Phases, WantedDriver

_FUSION = (
    "https://mirrors.rpmfusion.org/{kind}/fedora/rpmfusion-{kind}-release-{release}.noarch.rpm"
)


class Fedora(Family):
    name = "fedora"
    ids = ("fedora",)
    initramfs = ()  # its package uses kernel arguments instead

    def base(self, release: Mapping[str, str]) -> str | None:
        """Many call themselves like Fedora. Only those that keep its numbers keep its packages."""
        version = release.get("VERSION_ID", "")
        return f"fedora {version}" if re.fullmatch(r"[3-9][0-9]", version) else None

    def driver(self, wanted: WantedDriver) -> Phases:
        fusion = (_FUSION.format(kind=kind, release=wanted.release) for kind in ("free", "nonfree"))
        prepare = [self.install(*fusion), self.install("akmods", "kernel-devel-matched")]
        if wanted.secure_boot:  # the key must exist before the module is built
            prepare.append(Command(["kmodgenca", "--auto"]))
        series = f"-{wanted.highest}xx" if wanted.highest else ""
        packages = (f"akmod-nvidia{series}", f"xorg-x11-drv-nvidia{series}-cuda")
        building = Command(["akmods", "--force", "--kernels", NEXT_KERNEL])
        return prepare, [self.install("--allowerasing", *packages), building]
