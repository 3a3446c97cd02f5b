"""Changing the driver, and getting across the restart that follows."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil

from gpu_wizard.base import child, files, power
from gpu_wizard.base.errors import RESTART_NEEDED, WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.choose import DriverChoice
from gpu_wizard.elevated.nvidia.linux_driver import InstallLinuxDriver
from gpu_wizard.elevated.operation import Outcome
from gpu_wizard.elevated.windows import InstallWindowsDriver
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.installers import Installer, Privileged
from gpu_wizard.hardware.detect import describe, detect
from gpu_wizard.model.home import Home

_SAME_BOOT_S = 30  # the reported boot time drifts as the clock is corrected


@dataclass(frozen=True)
class _Installed:
    """What the restart step needs to know about the install before it."""

    boot_time: float
    outcome: Outcome


def _record(home: Home) -> Path:
    return home.state / "driver.json"


def driver_works(choice: DriverChoice) -> bool:
    machine = detect(Catalog())
    return not machine.driver_fault and choice.is_met_by(machine.driver)


@dataclass(frozen=True, kw_only=True)
class InstallDriver(Privileged):
    def run(self, context: Context) -> None:
        if (percent := power.low_battery()) is not None and not context.insisted:
            raise WizardError(
                "low-battery",
                _(
                    "The battery is at {percent}%, and losing power now "
                    "could leave no working display."
                ).format(percent=percent),
                _("Plug the computer in first: a retry goes ahead whatever the battery says."),
            )
        outcome = self.perform(context)
        self.judge(outcome)
        files.save(_record(context.home), _Installed(psutil.boot_time(), outcome))

    def judge(self, outcome: Outcome) -> None:
        """Raises if the driver did not arrive. Linux's operation has confirmed that itself."""


@dataclass(frozen=True, kw_only=True)
class InstallDriverPackages(InstallDriver):
    packages: InstallLinuxDriver

    def operation(self) -> InstallLinuxDriver:
        return self.packages


@dataclass(frozen=True, kw_only=True)
class RunDriverInstaller(InstallDriver):
    installer: Installer

    def operation(self) -> InstallWindowsDriver:
        return InstallWindowsDriver(**self.installer.arguments())

    def judge(self, outcome: Outcome) -> None:
        artifact, found = self.installer.artifact(), describe().driver
        if not (artifact and found == artifact.version) and "restart" not in outcome:
            raise WizardError(
                "installer-failed",
                _("NVIDIA’s installer did not change the driver."),
                _("Let Windows Update finish, restart the computer, and retry."),
                f"exit status {outcome['exit_status']}, driver {found}",
            )


@dataclass(frozen=True, kw_only=True)
class Restart(Step):
    """Passes once the new driver answers, which on Windows is often at once."""

    choice: DriverChoice

    def run(self, context: Context) -> None:
        installed = files.load(_record(context.home), _Installed)
        outcome = installed.outcome if installed else {}
        restarted = installed and abs(psutil.boot_time() - installed.boot_time) > _SAME_BOOT_S
        if (restarted or "restart" not in outcome) and driver_works(self.choice):
            return
        if not restarted:
            raise restart_needed(
                context, _("The new driver starts with the computer."), _blue_screen(outcome)
            )
        remedy = _("Retry the driver’s step. If that does not help, save a report.")
        if "mok_password" in outcome:
            remedy = _(
                "Secure Boot’s blue screen was probably missed. Retry "
                "the driver’s step to get it again."
            )
        cause = "secure-boot" if "mok_password" in outcome else "driver-not-loaded"
        raise WizardError(cause, _("The driver did not start after the restart."), remedy)


def restart_needed(context: Context, message: str, advice: str = "") -> WizardError:
    remedy = _("Restart it, then run “gpu-wizard retry”.")
    if context.windowed:
        program = [sys.executable] if getattr(sys, "frozen", False) else child.own_command()
        power.open_once_at_login([*program, "--resume", "--home", str(context.home.root)])
        remedy = _("Restart it, and the wizard opens by itself to finish.")
    return WizardError(RESTART_NEEDED, message, f"{remedy} {advice}".strip())


def _blue_screen(outcome: Outcome) -> str:
    if "mok_password" not in outcome:
        return ""
    return _(
        "Write this down first. A blue screen will appear for ten seconds: press a key, choose "
        "“Enroll MOK”, “Continue” and “Yes”, type {password} on the top row of keys (it stays "
        "invisible), and choose “Reboot”."
    ).format(password=outcome["mok_password"])


@dataclass(frozen=True, kw_only=True)
class WriteNote(Step):
    """For an administrator to act on, when the student has no rights."""

    path: Path
    text: str

    def is_done(self) -> bool:
        return self.path.exists()

    def run(self, context: Context) -> None:
        context.log(self.text)
        files.write_atomically(self.path, self.text)


def note_text(system: str, card: str, choice: DriverChoice, commands: list[list[str]]) -> str:
    request = _(
        "Please install NVIDIA’s driver {branch} for the {card} on this computer ({system})."
    )
    lines = [request.format(branch=choice.wanted, card=card, system=system)]
    if choice.highest:
        lines.append(
            _("Branches after {branch} no longer support this card.").format(branch=choice.highest)
        )
    lines.append(_("Nothing else needs an administrator. Afterwards, run GPU Wizard again."))
    return "\n".join([*lines, "", *map(shlex.join, commands)]).strip() + "\n"
