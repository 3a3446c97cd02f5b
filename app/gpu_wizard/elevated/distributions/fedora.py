"""Fedora, with the driver from RPM Fusion."""

import re
from collections.abc import Mapping

from gpu_wizard.base import numbers
from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.family import NEXT_KERNEL, Family, Phases, WantedDriver

_FUSION = (
    "https://mirrors.rpmfusion.org/{kind}/fedora/rpmfusion-{kind}-release-{release}.noarch.rpm"
)
_LAST_WITH_580 = 43  # as its plain driver. Its separate 580xx packages are not kept up
_AKMODS = ("akmods", "--force", "--kernels", NEXT_KERNEL)


class Fedora(Family):
    name = "fedora"
    ids = ("fedora",)
    initramfs = ()  # its package uses kernel arguments instead
    signing_key = "/etc/pki/akmods/certs/public_key.der"

    def base(self, release: Mapping[str, str]) -> str | None:
        """Many call themselves like Fedora. Only those that keep its numbers keep its packages."""
        version = release.get("VERSION_ID", "")
        return f"fedora {version}" if re.fullmatch(r"[3-9][0-9]", version) else None

    def driver(self, wanted: WantedDriver) -> Phases:
        fusion = (_FUSION.format(kind=kind, release=wanted.release) for kind in ("free", "nonfree"))
        prepare = [self.install(*fusion), *self.whole_kernel("kernel-devel-matched", "akmods")]
        if wanted.secure_boot:  # the key must exist before the module is built
            # Its certificate's country comes from the locale, and OpenSSL refuses an empty one.
            prepare.append(self.install("glibc-langpack-en"))
            prepare.append(Command(["env", "LC_ALL=en_US.UTF-8", "kmodgenca", "--auto"]))
        is_plain = wanted.highest == 580 and numbers(wanted.release) <= (_LAST_WITH_580,)
        series = f"-{wanted.highest}xx" if wanted.highest and not is_plain else ""
        packages = (f"akmod-nvidia{series}", f"xorg-x11-drv-nvidia{series}-cuda")
        building = Command(_AKMODS, may_fail=True)  # the repair may yet bring what it lacks
        return prepare, [self.install("--best", "--allowerasing", *packages), building]

    def complete_kernel(self) -> list[Command]:
        *packages, initramfs = super().complete_kernel()
        return [*packages, Command(_AKMODS, may_fail=True), initramfs]

    def repairs(self, wanted: WantedDriver) -> list[list[Command]]:
        """akmods passes over a module that it has built before, even one that it did not sign."""
        headers = self.install(f"kernel-devel-{NEXT_KERNEL}", may_fail=True)
        return [[headers, Command([*_AKMODS, "--rebuild"], may_fail=True)]]
