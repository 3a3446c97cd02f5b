"""NVIDIA's driver from packages. If no fitting module comes of it, the packages go again."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from gpu_wizard.base import branch, numbers
from gpu_wizard.base.actions import Command, Write, listing
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.elevated import secure_boot
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.elevated.distributions.family import NEXT_KERNEL, Family, WantedDriver
from gpu_wizard.elevated.kernel import check
from gpu_wizard.elevated.kernel.modules import blacklisted, modprobe_rules
from gpu_wizard.elevated.nvidia.linux_undo import (
    RULES_FILE,
    UNDO_FILE,
    driver_packages,
    undo_script,
)
from gpu_wizard.elevated.operation import Failure, Host, Outcome, Places, matching

_MODULE_FILE = re.compile(r"nvidia(-current|-tesla(-\d+)?)?(-open)?\.ko(\.\w+)?")
_LIBRARY_FOLDERS = ("usr/lib", "usr/lib64", "usr/lib/*-linux-gnu", "usr/lib/*-linux-gnu/nvidia/*")
_BLOCK_NOUVEAU = "blacklist nouveau\noptions nouveau modeset=0\n"
# Wayland needs it, and drivers before 595 leave it off. Debian's module has the second name.
_SET_MODES = "options nvidia-drm modeset=1\noptions nvidia-current-drm modeset=1\n"
_DECIDES_MODES = re.compile(r"^[ \t]*options[ \t]+nvidia\S*drm[ \t].*\bmodeset=", re.MULTILINE)
_FIRST_FOR_WAYLAND = 470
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
        return chain(self._preparation(), self._installation())

    def commands(self) -> list[list[str]]:
        family = self._family
        listed = [["write", path] for path in (UNDO_FILE, *family.source_files(self))]
        listed += super().commands()
        listed += [["modinfo", "--field", "version", f"/lib/modules/{NEXT_KERNEL}/…/nvidia.ko"]]
        for argv in listing([*family.complete_kernel(), *chain(*family.repairs(self))]):
            if argv not in listed:  # these run only if a module is missing
                listed.append(argv)
        if family.initramfs:
            listed += [["write", RULES_FILE], list(family.initramfs)]
        return [*listed, *secure_boot.COMMANDS] if self.secure_boot else listed

    def perform(self, host: Host) -> Outcome:
        _refuse_guests(host)
        before = self._family.installed(host)
        had_rules = host.path(RULES_FILE).exists()
        try:
            try:
                self._prepare(host)
            finally:  # a new kernel brings modules for the old driver, and those must stay
                before |= {name for name in self._family.installed(host) if "pinning" not in name}
            return self._install(host)
        except Failure as failure:
            if failure.cause == "package-lock":
                self._raise_if_runfile_is_lost(host, failure)
                raise
            _put_back(host, self._family, before)
            if not had_rules:
                self._delete_rules(host, RULES_FILE)
            gravest = self._gravest(host, failure)
            self._raise_if_runfile_is_lost(host, gravest)
            raise gravest from None

    def find_lack(self, host: Host) -> Failure | None:
        """The failure to report if the next kernel lacks a driver for the network or a disk."""
        kernels = self._family.boot_kernels(host, self.kernel)
        return check.find_lack(host, kernels[0], self.kernel) if kernels else None

    def _preparation(self) -> Iterator[Command]:
        yield from self._family.finish_interrupted
        yield from self._family.refresh
        if self.repository:
            address = repository_address(self.repository, self.server)
            yield from self._family.add_nvidia_repository(self.repository, address)
        prepare, _install = self._family.driver(self)
        yield from prepare

    def _installation(self) -> Iterator[Command]:
        _prepare, install = self._family.driver(self)
        if self.remove_runfile:  # it cannot be put back, so it goes once its successor is here
            yield self._family.download(install[0])
            yield _RUNFILE_UNINSTALL
        yield from install

    def _prepare(self, host: Host) -> None:
        host.perform([Write(host.path(UNDO_FILE), undo_script(self._family))])
        self._family.add_sources(self, host)
        self._run(host, self._preparation())
        # Already here, so that a new kernel which falls short leaves the graphics untouched.
        self._confirm_kernel(host)

    def _install(self, host: Host) -> Outcome:
        family = self._family
        must_sign = self.secure_boot and secure_boot.is_enforced(host, family.enforces_signatures)
        if must_sign and family.signing_key and not host.path(family.signing_key).exists():
            raise Failure("no-signing-key", family.signing_key)
        self._run(host, self._installation())
        kernels = family.boot_kernels(host, self.kernel)
        if not kernels:
            raise Failure("no-driver-module", "no kernel is installed in /lib/modules")
        module, version = self._confirmed_module(host, kernels[0], must_sign)
        for other in kernels[1:]:
            self._confirmed_module(host, other, must_sign)
        self._write_rules(host, version)
        self._confirm_kernel(host)  # the driver may have brought a kernel, or filled /boot
        enrolment = secure_boot.queue_key(host, module) if must_sign else {}
        return {"version": version, "undo_file": UNDO_FILE} | enrolment

    def _run(self, host: Host, commands: Iterable[Command], kernel: str = "") -> None:
        family = self._family
        for command in commands:
            if command == _RUNFILE_UNINSTALL and not host.path(_RUNFILE_UNINSTALLER).exists():
                continue  # an earlier try has removed that driver
            if not (argv := self._filled(host, command, kernel)):
                continue
            output = host.run(argv, not command.may_fail).output
            mark = family.failure_mark
            if mark and not command.may_fail and re.search(mark, output, re.M):
                raise Failure("step-failed", output[-8000:])

    def _filled(self, host: Host, command: Command, kernel: str) -> list[str]:
        """With its blanks filled in. Empty if there is nothing for one of them."""
        argv = []
        for word in map(str, command.argv):
            if not (blank := re.search("<.+>", word)):
                argv.append(word)
                continue
            kernels = [kernel] if kernel else self._family.boot_kernels(host, self.kernel)
            values = self._family.fill(blank[0], host, kernels[0]) if kernels else []
            if not values:
                return []
            argv += [word.replace(blank[0], value) for value in values]
        return argv

    def _confirm_kernel(self, host: Host) -> None:
        if lack := self.find_lack(host):
            host.log("kernel {} lacks {}".format(*lack.details.splitlines()))
            self._run(host, self._family.complete_kernel())
            if lack := self.find_lack(host):
                raise lack

    def _confirmed_module(self, host: Host, kernel: str, must_sign: bool) -> tuple[Path, str]:
        """Installers report success even when they built nothing, or moved on to another branch."""
        for repair in ([], *self._family.repairs(self)):
            self._run(host, repair, kernel)
            found = _driver_modules(host, kernel)
            libraries = _library_versions(host)
            fitting = [path for path in found if self._fits(found[path], libraries)]
            usable = [path for path in fitting if not must_sign or secure_boot.signer(host, path)]
            if usable:
                host.log(f"module {found[usable[0]]} is there for kernel {kernel}")
                return usable[0], found[usable[0]]
        if fitting:
            raise Failure("unsigned-module", str(fitting[0]))
        versions = ", ".join(found.values()) or "no module"
        raise Failure("no-driver-module", f"kernel {kernel} has: {versions}")

    def _fits(self, version: str, libraries: set[str]) -> bool:
        if libraries and version not in libraries:  # left from before an update; X would not start
            return False
        return bool(numbers(version)) and self.lowest <= branch(version) <= (self.highest or 9999)

    def _write_rules(self, host: Host, version: str) -> None:
        """Only now that there is a module to take nouveau's place, and only what nobody has set."""
        own, family = host.path(RULES_FILE), self._family
        others = modprobe_rules(host.root, leaving_out=own)
        rules = "" if "nouveau" in blacklisted(others) else _BLOCK_NOUVEAU
        is_decided = family.sets_modes or _DECIDES_MODES.search(others)
        if branch(version) >= _FIRST_FOR_WAYLAND and not is_decided:
            rules += _SET_MODES
        if rules and family.initramfs:
            host.perform([Write(own, rules), Command(family.initramfs)])

    def _gravest(self, host: Host, failure: Failure) -> Failure:
        """A kernel that arrived before the failure stays, and must not start unannounced."""
        if failure.cause in check.CAUSES or not (lack := self.find_lack(host)):
            return failure
        return Failure(lack.cause, f"{lack.details}\n{failure}")

    def _raise_if_runfile_is_lost(self, host: Host, failure: Failure) -> None:
        """NVIDIA's uninstaller leaves nouveau blocked, which would mean no driver at all."""
        if self.remove_runfile and not host.path(_RUNFILE_UNINSTALLER).exists():
            self._delete_rules(host, *_RUNFILE_BLOCKS)
            raise Failure("runfile-removed", str(failure)) from None

    def _delete_rules(self, host: Host, *files: str) -> None:
        if present := [path for path in map(host.path, files) if path.exists()]:
            for path in present:
                host.log(f"delete {path}")
                path.unlink()
            host.run(list(self._family.initramfs or Family.initramfs), must_succeed=False)


def repository_address(name: str, server: str) -> str:
    return f"https://{server}/compute/cuda/repos/{name}/x86_64"


def _refuse_guests(host: Host) -> None:
    in_wsl = "microsoft" in read_or_empty(host.path("/proc/sys/kernel/osrelease")).lower()
    if in_wsl or any(host.path(mark).exists() for mark in ("/.dockerenv", "/run/.containerenv")):
        raise Failure("refused", "WSL and containers use their host's driver")


def _driver_modules(host: Host, kernel: str) -> dict[Path, str]:
    """Each with its version."""
    paths = host.path(f"/lib/modules/{kernel}").rglob("nvidia*.ko*")
    return {
        path: host.ask("modinfo", "--field", "version", str(path)).stdout.strip()
        for path in paths
        if _MODULE_FILE.fullmatch(path.name)
    }


def _library_versions(host: Host) -> set[str]:
    name = "libnvidia-ml.so."
    paths = (path for folder in _LIBRARY_FOLDERS for path in host.root.glob(f"{folder}/{name}*.*"))
    return {path.name.removeprefix(name) for path in paths}


def _put_back(host: Host, family: Family, before: set[str]) -> None:
    """Packages that block nouveau, with no module of their own, would leave no graphics at all."""
    after = family.installed(host)
    remover = (*family.remover, *family.despite_dependents)
    # One that was for a single kernel may be on no server, and would fail the whole command.
    displaced = {name for name in before - after if not re.search(r"\d\.\d+\.\d+-\d", name)}
    for verb, names in ((remover, after - before), (family.installer, displaced)):
        if drivers := driver_packages(names):
            host.run([*verb, *drivers], must_succeed=False)
