"""Red Hat Enterprise Linux and its rebuilds, with the driver from NVIDIA's repository."""

from collections.abc import Mapping

from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.family import NEXT_KERNEL, Family, Phases, WantedDriver


class Rhel(Family):
    name = "rhel"
    ids = ("rhel", "centos", "ol")  # Oracle's calls itself only like Fedora

    def base(self, release: Mapping[str, str]) -> str | None:
        return f"rhel {release.get('VERSION_ID', '')}"

    def driver(self, wanted: WantedDriver) -> Phases:
        major = wanted.repository.removeprefix("rhel")
        builder, headers = "crb", "kernel-devel-matched"
        if major == "8":
            builder, headers = "powertools", "kernel-devel"
        epel = f"https://dl.fedoraproject.org/pub/epel/epel-release-latest-{major}.noarch.rpm"
        prepare = [
            # It fails where the repository has another name.
            Command(["dnf", "config-manager", "--set-enabled", builder], may_fail=True),
            self.install(epel),
            *self.whole_kernel(headers, "kernel-headers"),
        ]
        if major in ("8", "9"):
            stream = "open-dkms" if wanted.open_module else f"{wanted.target}-dkms"
            prepare.append(Command(["dnf", "-y", "module", "reset", "nvidia-driver"]))
            prepare.append(Command(["dnf", "-y", "module", "enable", f"nvidia-driver:{stream}"]))
        package = "nvidia-open" if wanted.open_module else "cuda-drivers"
        return prepare, [self.install("--best", "--allowerasing", package)]

    def repairs(self, wanted: WantedDriver) -> list[list[Command]]:
        headers = self.install(f"kernel-devel-{NEXT_KERNEL}", may_fail=True)
        return [[headers], *super().repairs(wanted)]
