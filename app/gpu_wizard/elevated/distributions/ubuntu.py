"""Ubuntu, its flavours, and those built on it, such as Linux Mint."""

from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.apt import Apt
from gpu_wizard.elevated.distributions.family import Phases, WantedDriver


class Ubuntu(Apt):
    name = "ubuntu"
    ids = ("ubuntu",)
    codenames = {"bionic": "18.04", "focal": "20.04", "jammy": "22.04", "noble": "24.04"}
    failure_mark = "^E: "  # ubuntu-drivers exits with 0 even when its apt-get has failed

    def driver(self, wanted: WantedDriver) -> Phases:
        if wanted.repository:
            return self.from_nvidia(wanted, "linux-headers-generic")
        # ubuntu-drivers picks the modules that Canonical has built and signed for this kernel.
        driver = f"nvidia:{wanted.target}{'-open' if wanted.open_module else ''}"
        installing = Command(["ubuntu-drivers", "install", driver])
        return [self.install("ubuntu-drivers-common")], [installing]

    def download(self, installing: Command) -> Command:
        if installing.argv[0] == "ubuntu-drivers":
            installing = self.install(str(installing.argv[-1]).replace(":", "-driver-"))
        return super().download(installing)
