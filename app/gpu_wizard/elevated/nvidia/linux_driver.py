"""NVIDIA's driver from packages. If no fitting module comes of it, the packages go again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base.versions import branch, numbers
from gpu_wizard.elevated import packages, secure_boot
from gpu_wizard.elevated.operation import Command, Failure, Host, Operation, Outcome, matching
from gpu_wizard.elevated.packages import APT, APT_REPAIR, APT_UPDATE, DNF, MANAGERS, PACMAN, ZYPPER

NEXT_KERNEL = "<newest kernel>"

_Phases = tuple[list[Command], list[Command]]  # getting ready, and installing

_LAST_WITH_OLD_CARDS = 580
_DRIVER_PACKAGE = re.compile(r"nvidia(?!.*(container|firmware$))|^cuda-drivers|^libcuda1$")
_MODULE_FILE = re.compile(r"nvidia(-current|-tesla(-\d+)?)?(-open)?\.ko(\.\w+)?")
_BLOCKS_NOUVEAU = re.compile(r"^blacklist nouveau", re.MULTILINE)
_OWN_BLOCK = "/etc/modprobe.d/gpu-wizard.conf"
_RUNFILE_UNINSTALL = ["nvidia-uninstall", "--silent"]
_RUNFILE_UNINSTALLER = "/usr/bin/nvidia-uninstall"
_RUNFILE_BLOCKS = tuple(
    f"{folder}/modprobe.d/nvidia-installer-disable-nouveau.conf" for folder in ("/etc", "/usr/lib")
)
_INITRAMFS = {
    "ubuntu": ["update-initramfs", "-u"],
    "debian": ["update-initramfs", "-u"],
    "arch": ["mkinitcpio", "-P"],
}
_DRACUT = ["dracut", "--force", "--regenerate-all"]


@dataclass(frozen=True, kw_only=True)
class InstallLinuxDriver(Operation):
    family: str = matching(packages.FAMILY)
    release: str = matching(r"[0-9.]{0,10}")
    repository: str = matching(packages.REPOSITORY)  # NVIDIA's, where the distribution's is too old
    server: str = matching(packages.NVIDIA_HOST, "developer.download.nvidia.com")
    kernel: str = matching(r"([0-9][A-Za-z0-9._+-]{0,63})?")
    target: int
    lowest: int
    highest: int  # 0: no limit
    open_module: bool
    secure_boot: bool = False
    remove_runfile: bool = False

    system = "linux"

    def commands(self) -> list[Command]:
        listed = list(self.installing())
        if self.family == "debian" and not self.repository:
            listed[:0] = [["write", path] for path in packages.OWN_SOURCES.values()]
        listed += [["modinfo", "--field", "version", f"/lib/modules/{NEXT_KERNEL}/…/nvidia.ko"]]
        if self.family != "fedora":  # whose package uses kernel arguments instead
            listed += [["write", _OWN_BLOCK], _INITRAMFS.get(self.family, _DRACUT)]
        return [*listed, *secure_boot.COMMANDS] if self.secure_boot else listed

    def perform(self, host: Host) -> Outcome:
        _refuse_guests(host)
        manager = MANAGERS[self.family]
        before = manager.installed(host)
        try:
            if self.family == "debian" and not self.repository:
                packages.enable_non_free(host)
            for argv in self.installing():
                self._run(host, argv)
            module, version = self._confirmed_module(host)
            enrolment = secure_boot.queue_key(host, module) if self.secure_boot else {}
        except Failure as failure:
            if failure.cause != "package-lock":
                _put_back(host, manager, before)
            if self.remove_runfile and not host.path(_RUNFILE_UNINSTALLER).exists():
                self._unblock_nouveau(host)
                raise Failure("runfile-removed", str(failure)) from None
            raise
        self._block_nouveau(host)
        return {"version": version} | enrolment

    def installing(self) -> Iterator[Command]:
        if MANAGERS[self.family] is APT:
            yield from (APT_REPAIR, APT_UPDATE)
        if self.repository:
            yield from packages.add_nvidia_repository(self.repository, self.server)
        prepare, install = {
            "ubuntu": self._on_ubuntu,
            "debian": self._on_debian,
            "fedora": self._on_fedora,
            "rhel": self._on_rhel,
            "arch": self._on_arch,
            "suse": self._on_suse,
        }[self.family]()
        yield from prepare
        if self.remove_runfile:  # it cannot be put back, so it goes once its successor is here
            yield self._download_only(install[0])
            yield _RUNFILE_UNINSTALL
        yield from install

    def _download_only(self, install: Command) -> Command:
        manager = MANAGERS[self.family]
        if install[0] == "ubuntu-drivers":
            names = [install[-1].replace("nvidia:", "nvidia-driver-")]
        else:
            names = install[len(manager.install) :]
        return [*manager.install, manager.download_only, *names]

    def _run(self, host: Host, argv: Command) -> None:
        if argv == _RUNFILE_UNINSTALL and not host.path(_RUNFILE_UNINSTALLER).exists():
            return  # an earlier try has removed that driver
        named = [_newest_kernel(host) if each == NEXT_KERNEL else each for each in argv]
        output = host.run(named, must_succeed=not self._may_fail(argv)).output
        # ubuntu-drivers exits with 0 even when the apt-get that it starts has failed.
        if argv[0] == "ubuntu-drivers" and re.search("^E: ", output, re.M):
            raise Failure("step-failed", output[-8000:])

    def _may_fail(self, argv: Command) -> bool:
        """One dead source fails an update, and an old kernel's headers may be withdrawn."""
        running_headers = self.kernel and argv[-1].endswith(self.kernel)
        optional = {"--set-enabled", "addrepo"} & set(argv)  # fail where already so, or renamed
        return bool(argv == APT_UPDATE or running_headers or optional)

    def _on_ubuntu(self) -> _Phases:
        if self.repository:
            return self._from_nvidia_with_apt(["linux-headers-generic"])
        # ubuntu-drivers picks the modules that Canonical has built and signed for this kernel.
        name = f"{self.target}{'-open' if self.open_module else ''}"
        prepare = [[*APT.install, "ubuntu-drivers-common"]]
        return prepare, [["ubuntu-drivers", "install", f"nvidia:{name}"]]

    def _on_debian(self) -> _Phases:
        # Both metapackages, so that the kernel which boots next is one that has headers.
        kernel = ["linux-image-amd64", "linux-headers-amd64"]
        if self.repository:
            return self._from_nvidia_with_apt(kernel)
        names = [
            "nvidia-kernel-dkms",
            "nvidia-driver",
            "libcuda1",
            "nvidia-smi",
            "firmware-misc-nonfree",
        ]
        return self._apt_headers(kernel), [[*APT.install, *names]]

    def _from_nvidia_with_apt(self, kernel: list[str]) -> _Phases:
        prepare = self._apt_headers(kernel)
        if self.target < _LAST_WITH_OLD_CARDS:
            name = (
                f"nvidia-open-{self.target}" if self.open_module else f"cuda-drivers-{self.target}"
            )
        else:  # the pin only counts once it is installed, so it needs a run of its own
            prepare.append([*APT.install, f"nvidia-driver-pinning-{self.target}"])
            name = "nvidia-open" if self.open_module else "cuda-drivers"
        return prepare, [[*APT.install, "--allow-downgrades", name]]

    def _apt_headers(self, kernel: list[str]) -> list[Command]:
        running = [[*APT.install, f"linux-headers-{self.kernel}"]] if self.kernel else []
        return [[*APT.install, *kernel, *(["mokutil"] * self.secure_boot)], *running]

    def _on_fedora(self) -> _Phases:
        fusion = [
            f"https://mirrors.rpmfusion.org/{x}/fedora/rpmfusion-{x}-release-{self.release}.noarch.rpm"
            for x in ("free", "nonfree")
        ]
        series = f"-{self.highest}xx" if self.highest else ""
        prepare = [[*DNF.install, *fusion], [*DNF.install, "akmods", "kernel-devel-matched"]]
        if self.secure_boot:  # the key must exist before the module is built
            prepare.append(["kmodgenca", "--auto"])
        names = [f"akmod-nvidia{series}", f"xorg-x11-drv-nvidia{series}-cuda"]
        return prepare, [
            [*DNF.install, "--allowerasing", *names],
            ["akmods", "--force", "--kernels", NEXT_KERNEL],
        ]

    def _on_rhel(self) -> _Phases:
        major = self.repository.removeprefix("rhel")
        epel = f"https://dl.fedoraproject.org/pub/epel/epel-release-latest-{major}.noarch.rpm"
        prepare = [
            ["dnf", "config-manager", "--set-enabled", "powertools" if major == "8" else "crb"],
            [*DNF.install, epel],
            [
                *DNF.install,
                *(["kernel", "kernel-devel"] if major == "8" else ["kernel-devel-matched"]),
                "kernel-headers",
            ],
        ]
        if major in ("8", "9"):
            stream = "open-dkms" if self.open_module else f"{self.target}-dkms"
            prepare.append(["dnf", "-y", "module", "reset", "nvidia-driver"])
            prepare.append(["dnf", "-y", "module", "enable", f"nvidia-driver:{stream}"])
        return prepare, [
            [*DNF.install, "--allowerasing", "nvidia-open" if self.open_module else "cuda-drivers"]
        ]

    def _on_arch(self) -> _Phases:
        # No -y: refreshing without upgrading everything is what breaks an Arch system.
        flavour = re.search(r"-(lts|zen|hardened)\d*(-\d+)?$", self.kernel)
        headers = f"linux-{flavour[1]}-headers" if flavour else "linux-headers"
        return [[*PACMAN.install, headers]], [[*PACMAN.install, "nvidia-open-dkms", "nvidia-utils"]]

    def _on_suse(self) -> _Phases:
        leap = "." in self.release
        address = "https://download.nvidia.com/opensuse/" + (
            f"leap/{self.release}" if leap else "tumbleweed"
        )
        series = "G07" if self.open_module and not self.release.startswith("15.") else "G06"
        module = (
            f"nvidia-open-driver-{series}-signed-kmp-meta"
            if self.open_module
            else "nvidia-driver-G06-kmp-meta"
        )
        prepare = [["zypper", "--non-interactive", "addrepo", "--refresh", address, "NVIDIA"]]
        return prepare, [[*ZYPPER.install, module, f"nvidia-compute-utils-{series}"]]

    def _confirmed_module(self, host: Host) -> tuple[Path, str]:
        """Installers report success even when they built nothing, or moved on to another branch."""
        kernel = _newest_kernel(host)
        found = []
        for path in host.path(f"/lib/modules/{kernel}").rglob("nvidia*.ko*"):
            if _MODULE_FILE.fullmatch(path.name):
                version = host.ask("modinfo", "--field", "version", str(path)).stdout.strip()
                if numbers(version) and self.lowest <= branch(version) <= (self.highest or 9999):
                    host.log(f"module {version} is there for kernel {kernel}")
                    return path, version
                found.append(version)
        raise Failure("no-driver-module", f"kernel {kernel} has: {', '.join(found) or 'no module'}")

    def _block_nouveau(self, host: Host) -> None:
        """Only now that there is a module to take its place, and unless a package has done it."""
        folders = map(host.path, ("/etc/modprobe.d", "/usr/lib/modprobe.d", "/lib/modprobe.d"))
        rules = (path for folder in folders for path in folder.glob("*.conf") if path.exists())
        texts = (path.read_text("utf-8", "replace") for path in rules)
        if self.family != "fedora" and not any(map(_BLOCKS_NOUVEAU.search, texts)):
            host.write(_OWN_BLOCK, "blacklist nouveau\noptions nouveau modeset=0\n")
            host.run(_INITRAMFS.get(self.family, _DRACUT))

    def _unblock_nouveau(self, host: Host) -> None:
        """NVIDIA's uninstaller leaves the block in place, which would mean no driver at all."""
        if blocks := [path for path in map(host.path, _RUNFILE_BLOCKS) if path.exists()]:
            for path in blocks:
                host.log(f"delete {path}")
                path.unlink()
            host.run(_INITRAMFS.get(self.family, _DRACUT), must_succeed=False)


def _refuse_guests(host: Host) -> None:
    release = host.path("/proc/sys/kernel/osrelease")
    in_wsl = release.exists() and "microsoft" in release.read_text().lower()
    if in_wsl or any(host.path(mark).exists() for mark in ("/.dockerenv", "/run/.containerenv")):
        raise Failure("refused", "WSL and containers use their host's driver")


def _newest_kernel(host: Host) -> str:
    """The one that boots next. Removed kernels leave folders behind, but no kernel/ in them."""
    names = [
        path.parent.name
        for path in host.path("/lib/modules").glob("*/kernel")
        if any(path.iterdir())
    ]
    if not names:
        raise Failure("no-driver-module", "no kernel is installed in /lib/modules")
    return max(names, key=lambda name: [int(part) for part in re.findall(r"\d+", name)])


def _put_back(host: Host, manager: packages.Manager, before: set[str]) -> None:
    """Packages that block nouveau, with no module of their own, would leave no graphics at all."""
    after = manager.installed(host)
    for verb, names in ((manager.remove, after - before), (manager.install, before - after)):
        if drivers := sorted(filter(_DRIVER_PACKAGE.search, names)):
            host.run([*verb, *drivers], must_succeed=False)
