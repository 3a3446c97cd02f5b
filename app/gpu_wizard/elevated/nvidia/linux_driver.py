"""NVIDIA's driver from packages. If no fitting module comes of it, the packages go again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import branch, numbers
from gpu_wizard.base.actions import Command, Write
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.elevated import secure_boot
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.elevated.distributions.family import NEXT_KERNEL, Family, WantedDriver
from gpu_wizard.elevated.operation import Failure, Host, Outcome, Places, matching

_DRIVER_PACKAGE = re.compile(r"nvidia(?!.*(container|firmware$))|^cuda-drivers|^libcuda1$")
_MODULE_FILE = re.compile(r"nvidia(-current|-tesla(-\d+)?)?(-open)?\.ko(\.\w+)?")
_BLOCKS_NOUVEAU = re.compile(r"^blacklist nouveau", re.MULTILINE)
_OWN_BLOCK = "/etc/modprobe.d/gpu-wizard.conf"
_RUNFILE_UNINSTALL = Command(["nvidia-uninstall", "--silent"])
_RUNFILE_UNINSTALLER = "/usr/bin/nvidia-uninstall"
_RUNFILE_BLOCKS = tuple(
    f"{folder}/modprobe.d/nvidia-installer-disable-nouveau.conf" for folder in ("/etc", "/usr/lib")
)


@dataclass(frozen=True, kw_only=True)
class InstallLinuxDriver(WantedDriver):
    family: str = matching("|".join(FAMILIES))

    system = "linux"

    @property
    def _family(self) -> Family:
        return FAMILIES[self.family]

    def actions(self, at: Places) -> Iterator[Command]:
        """The package manager's part."""
        yield from self._family.refresh
        if self.repository:
            address = repository_address(self.repository, self.server)
            yield from self._family.add_nvidia_repository(self.repository, address)
        prepare, install = self._family.driver(self)
        yield from prepare
        if self.remove_runfile:  # it cannot be put back, so it goes once its successor is here
            yield self._family.download(install[0])
            yield _RUNFILE_UNINSTALL
        yield from install

    def commands(self) -> list[list[str]]:
        listed = [["write", path] for path in self._family.source_files(self)] + super().commands()
        listed += [["modinfo", "--field", "version", f"/lib/modules/{NEXT_KERNEL}/…/nvidia.ko"]]
        if self._family.initramfs:
            listed += [["write", _OWN_BLOCK], list(self._family.initramfs)]
        return [*listed, *secure_boot.COMMANDS] if self.secure_boot else listed

    def perform(self, host: Host) -> Outcome:
        _refuse_guests(host)
        before = self._family.installed(host)
        try:
            self._family.add_sources(self, host)
            for command in self.actions(Places(host.root)):
                self._run(host, command)
            module, version = self._confirmed_module(host)
            enrolment = secure_boot.queue_key(host, module) if self.secure_boot else {}
        except Failure as failure:
            if failure.cause != "package-lock":
                _put_back(host, self._family, before)
            if self.remove_runfile and not host.path(_RUNFILE_UNINSTALLER).exists():
                self._unblock_nouveau(host)
                raise Failure("runfile-removed", str(failure)) from None
            raise
        self._block_nouveau(host)
        return {"version": version} | enrolment

    def _run(self, host: Host, command: Command) -> None:
        if command == _RUNFILE_UNINSTALL and not host.path(_RUNFILE_UNINSTALLER).exists():
            return  # an earlier try has removed that driver
        argv = [_newest_kernel(host) if word == NEXT_KERNEL else str(word) for word in command.argv]
        output, mark = host.run(argv, not command.may_fail).output, self._family.failure_mark
        if mark and not command.may_fail and re.search(mark, output, re.M):
            raise Failure("step-failed", output[-8000:])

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
        rules = (path for folder in folders for path in folder.glob("*.conf"))
        if self._family.initramfs and not any(
            map(_BLOCKS_NOUVEAU.search, map(read_or_empty, rules))
        ):
            block = Write(host.path(_OWN_BLOCK), "blacklist nouveau\noptions nouveau modeset=0\n")
            host.perform([block, Command(self._family.initramfs)])

    def _unblock_nouveau(self, host: Host) -> None:
        """NVIDIA's uninstaller leaves the block in place, which would mean no driver at all."""
        if blocks := [path for path in map(host.path, _RUNFILE_BLOCKS) if path.exists()]:
            for path in blocks:
                host.log(f"delete {path}")
                path.unlink()
            host.run(list(self._family.initramfs or Family.initramfs), must_succeed=False)


def repository_address(name: str, server: str) -> str:
    return f"https://{server}/compute/cuda/repos/{name}/x86_64"


def _refuse_guests(host: Host) -> None:
    in_wsl = "microsoft" in read_or_empty(host.path("/proc/sys/kernel/osrelease")).lower()
    if in_wsl or any(host.path(mark).exists() for mark in ("/.dockerenv", "/run/.containerenv")):
        raise Failure("refused", "WSL and containers use their host's driver")


def _newest_kernel(host: Host) -> str:
    """The one that boots next. Removed kernels leave folders behind, but no kernel/ in them."""
    kernels = host.path("/lib/modules").glob("*/kernel")
    names = [path.parent.name for path in kernels if any(path.iterdir())]
    if not names:
        raise Failure("no-driver-module", "no kernel is installed in /lib/modules")
    return max(names, key=lambda name: [int(part) for part in re.findall(r"\d+", name)])


def _put_back(host: Host, family: Family, before: set[str]) -> None:
    """Packages that block nouveau, with no module of their own, would leave no graphics at all."""
    after = family.installed(host)
    for verb, names in ((family.remover, after - before), (family.installer, before - after)):
        if drivers := sorted(filter(_DRIVER_PACKAGE.search, names)):
            host.run([*verb, *drivers], must_succeed=False)
