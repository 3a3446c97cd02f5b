"""openSUSE Leap and Tumbleweed."""

from collections.abc import Mapping

from gpu_wizard.base.actions import Command
from gpu_wizard.elevated.distributions.family import Family, Phases, WantedDriver

_ZYPPER = ("zypper", "--non-interactive", "--gpg-auto-import-keys")


class Suse(Family):
    name = "suse"
    ids = ("opensuse-leap", "opensuse-tumbleweed")  # the others install only by snapshots
    installer = (*_ZYPPER, "install", "--auto-agree-with-licenses")
    remover = (*_ZYPPER, "remove")
    download_only = "--download-only"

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
        return prepare, [self.install(module, f"nvidia-compute-utils-{series}")]
