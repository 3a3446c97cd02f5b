"""Turns WSL on and puts Ubuntu in it.

The image is our own download: wsl.exe would ask GitHub where to find it, and knows no mirror.
"""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from gpu_wizard.base import WizardError, _, numbers, process, registry
from gpu_wizard.base.actions import Action, Command, Prints, Unless, Word, as_text
from gpu_wizard.download import failures, http
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.elevation import prompt_ended
from gpu_wizard.engine.privileged import restart_needed
from gpu_wizard.engine.step import Step, require
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.environments.installers import DownloadInstaller
from gpu_wizard.model.home import Home
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import Network

RELEASE = "24.04"
DISTRIBUTION = f"Ubuntu-{RELEASE}"
INSIDE = ("wsl", "--distribution", DISTRIBUTION)
DISTRIBUTIONS_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss"
SERVICES_KEY = r"HKLM\SYSTEM\CurrentControlSet\Services"

_START = (*INSIDE, "--exec", "python3", "--version")
_TURN_ON = ("wsl", "--install", "--no-distribution")
_REGISTERED = Prints(f"REG_SZ +{DISTRIBUTION}$", ["reg", "query", DISTRIBUTIONS_KEY, "/s"])
_IMAGE = re.compile(r"([0-9a-f]{64}) [ *](ubuntu-(\d+(?:\.\d+)+)-wsl-amd64\.wsl)\b")
_HALF_THERE = ("3", "4")  # a distribution's State while it is being installed or removed
_START_S, _INSTALL_S = 300, 3600

# Windows translates its sentences, but not the names of its errors.
_DECLINED = re.compile("ERROR_CANCELLED|0x800704c7")
_NOT_RESTARTED = re.compile("(OPTIONAL_COMPONENT|MACHINE_PLATFORM)_REQUIRED|SERVICE_NOT_AVAILABLE")
_NO_VIRTUALISATION = re.compile("0x80370102|HCS_E_HYPERV_NOT_INSTALLED")


def steps(home: Home) -> Iterator[Step]:
    image = Installer(home, "wsl-ubuntu")
    download = DownloadUbuntu(
        id="download:wsl/ubuntu",
        title=_("Download {name}").format(name=f"Ubuntu {RELEASE}"),
        installer=image,
        locate=_newest_image,
        page=f"{Network().origin('ubuntu')}/{RELEASE}",
        unneeded_if=[_REGISTERED],
    )
    yield download
    yield SetUpWsl(title=_("Set up WSL with Ubuntu"), needs=(download.id,), image=image)


def is_registered() -> bool:
    """Not asked of wsl.exe: without WSL, Windows' own offers to install it and waits for a key."""
    return any(
        (registry.read(key, "DistributionName") or "").lower() == DISTRIBUTION.lower()
        and registry.read(key, "State") not in _HALF_THERE
        for key in registry.subkeys(DISTRIBUTIONS_KEY)
    )


def run(argv: process.Argv, context: Context, **options: Any) -> process.Result:
    variables = {"WSL_UTF8": "1", **options.pop("variables", {})}
    return context.run(argv, None, variables=variables, encoding="utf-8", **options)


class DownloadUbuntu(DownloadInstaller):
    def is_done(self) -> bool:
        return is_registered() or super().is_done()


@dataclass(frozen=True, kw_only=True)
class SetUpWsl(Step):
    kind: str = "wsl"
    image: Installer
    admin = True  # wsl.exe raises the prompt itself

    def commands(self) -> list[list[str]]:
        return [list(_TURN_ON)]

    def run(self, context: Context) -> None:
        if is_registered() and run(_START, context, timeout_s=_START_S).ok:
            return
        was_on = _is_turned_on()
        if not was_on:  # wsl.exe then asks for permission itself
            context.elevation.wait_for_student(context.log)
        asked_at, turning_on = time.monotonic(), run(_TURN_ON, context, timeout_s=_INSTALL_S)
        if _DECLINED.search(said := _said(turning_on)):
            raise prompt_ended(time.monotonic() - asked_at, said)
        if not (turning_on.ok or was_on):  # an old WSL that is on only dislikes the option
            remedy = _(
                "Install “Windows Subsystem for Linux” from the Microsoft Store, then retry. "
                "Windows may have tried to get it from GitHub, which some networks block."
            )
            raise WizardError("wsl-failed", _("WSL could not be set up."), remedy, said)
        results = [turning_on, *self._register(context)]
        if is_registered():
            results.append(run(_START, context, timeout_s=_START_S))
            if results[-1].ok:
                return
        said = _said(*results)
        # It exits with 0 whether or not a restart is due.
        if turning_on.ok and (not was_on or _NOT_RESTARTED.search(said)):
            raise restart_needed(context, _("Windows needs to restart to turn on WSL."))
        remedy = _("Run “wsl --update” in Windows, then retry.")
        if _NO_VIRTUALISATION.search(said):
            remedy = _(
                "Turn on virtualisation in the computer’s firmware settings (BIOS), then retry."
            )
        raise WizardError("wsl-failed", _("WSL could not be set up."), remedy, said)

    def script(self, network: Network) -> Iterator[Action]:
        commands = [Command(argv, may_fail=True) for argv in (_TURN_ON, self._from_file())]
        yield Unless([_REGISTERED], commands)
        advice = _("Restart Windows if it asks you to. Otherwise, run “wsl --update”.")
        yield require([_REGISTERED, Prints("Python", _START)], advice)

    def _from_file(self) -> list[Word]:
        named = ("--name", DISTRIBUTION, "--version", "2", "--no-launch")
        return ["wsl", "--install", "--from-file", self.image.file, *named]

    def _register(self, context: Context) -> Iterator[process.Result]:
        if not is_registered():
            yield run(list(map(as_text, self._from_file())), context, timeout_s=_INSTALL_S)
        if not is_registered():  # an older WSL takes the same file as a plain archive
            place = (str(_disk_folder()), as_text(self.image.file))
            argv = ["wsl", "--import", DISTRIBUTION, *place, "--version", "2"]
            yield run(argv, context, timeout_s=_INSTALL_S)


def _disk_folder() -> Path:
    """Where a newer WSL keeps its disks. Not in the home, which can be moved or removed."""
    parent = platformdirs.user_data_path() / "wsl"
    parent.mkdir(parents=True, exist_ok=True)  # WSL makes only the last folder
    return parent / DISTRIBUTION


def _is_turned_on() -> bool:
    """WSL's service, from the Store or from Windows, and that of the Virtual Machine Platform."""

    def has(service: str) -> bool:
        return registry.read(rf"{SERVICES_KEY}\{service}", "Start") is not None

    return (has("WSLService") or has("LxssManager")) and has("vmcompute")


def _said(*results: process.Result) -> str:
    output = "\n".join(result.output for result in results)
    return output.replace("\0", "")  # an old WSL writes UTF-16


def _newest_image(context: Context) -> Artifact:
    def ask(address: str) -> Artifact:
        listing = f"{address}/{RELEASE}/SHA256SUMS"
        if not (images := _IMAGE.findall(http.get_page(listing, context.network))):
            raise failures.failure(listing, failures.LoginPage(listing))
        sha256, name, version = max(images, key=lambda image: numbers(image[2]))
        path = f"{RELEASE}/{name}"
        return Artifact(
            kind="archive",
            package="Ubuntu",
            version=version,
            file_name=name,
            url=f"{address}/{path}",
            source="ubuntu",
            path=path,
            size_bytes=http.size_of(f"{address}/{path}", context.network),
            sha256=sha256,
        )

    return from_any_address("ubuntu", ask, context)
