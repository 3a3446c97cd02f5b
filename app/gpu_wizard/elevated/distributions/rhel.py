"""Red Hat Enterprise Linux and its rebuilds, with the driver from NVIDIA's repository."""

from collections.abc import Mapping

from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.family import Family, Phases, WantedDriver


class Rhel(Family):
    name = "rhel"
    ids = ("rhel", "centos", "ol")  # Oracle's calls itself only like Fedora

    def base(self, release: Mapping[str, str]) -> str | None:
        return f"rhel {release.get('VERSION_ID', '')}"

    def driver(self, wanted: WantedDriver) -> Phases:
        major = wanted.repository.removeprefix("rhel")
        builder, kernel = "crb", ["kernel-devel-matched"]
        if major == "8":
            builder, kernel = "powertools", ["kernel", "kernel-devel"]
        epel = f"https://dl.fedoraproject.org/pub/epel/epel-release-latest-{major}.noarch.rpm"
        prepare = [
            # It fails where the repository has another name.
            Command(["dnf", "config-manager", "--set-enabled", builder], may_fail=True),
            self.install(epel),
            self.install(*kernel, "kernel-headers"),
        ]
        if major in ("8", "9"):
            stream = "open-dkms" if wanted.open_module else f"{wanted.target}-dkms"
            prepare.append(Command(["dnf", "-y", "module", "reset", "nvidia-driver"]))
            prepare.append(Command(["dnf", "-y", "module", "enable", f"nvidia-driver:{stream}"]))
        package = "nvidia-open" if wanted.open_module else "cuda-drivers"
        return prepare, [self.install("--allowerasing", package)]
