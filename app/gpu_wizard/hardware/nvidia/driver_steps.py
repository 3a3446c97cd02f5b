"""Changing the driver, and getting across the restart that follows."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from gpu_wizard.base import Problem, WizardError, _, files, power
from gpu_wizard.base.actions import Action, Call, Check, Computed, Contains, Unless, holds, listing
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.elevated.kernel import check
from gpu_wizard.elevated.nvidia.linux_driver import InstallLinuxDriver
from gpu_wizard.elevated.operation import Host, Outcome
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.privileged import Elevate, restart_needed
from gpu_wizard.engine.step import Step, require
from gpu_wizard.hardware.detect import detect
from gpu_wizard.hardware.nvidia.detect import WEB_DRIVER, installed_driver
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import Network

_SAME_BOOT_S = 30  # the reported boot time drifts as the clock is corrected


@dataclass(frozen=True)
class _Installed:
    """What the restart step needs to know about the install before it."""

    boot_time: float
    outcome: Outcome


def _record(home: Home) -> Path:
    return home.state / "driver.json"


def driver_check(inputs: PlanInputs) -> Check:
    """That a driver of the chosen range answers."""
    choice = inputs.choice.driver

    def works() -> bool:
        machine = detect(inputs.catalog)
        return not machine.driver_fault and choice.is_met_by(machine.driver)

    if inputs.machine.os == "macos":  # a web driver names the one build that it loads on
        return Computed(works, Contains(WEB_DRIVER, f"{inputs.machine.os_build or ''}</string>"))
    return Computed(works, Call("has_driver", [str(choice.lowest), str(choice.highest or 0)]))


@dataclass(frozen=True, kw_only=True)
class InstallDriver(Elevate):
    kind: str = "driver"
    works: Check

    def run(self, context: Context) -> None:
        if (percent := power.low_battery()) is not None and not context.forced:
            message = _(
                "The battery is at {percent}%. If the power runs out during the install, "
                "the display may stop working."
            )
            remedy = _(
                "Plug in the computer before you retry. The battery will not be checked again."
            )
            raise WizardError("low-battery", message.format(percent=percent), remedy)
        outcome = context.elevation.perform(self.operation(), context.log)
        self.confirm_installed(outcome)
        files.save(_record(context.home), _Installed(psutil.boot_time(), outcome))

    def confirm_installed(self, outcome: Outcome) -> None:
        """Raises if the driver did not arrive, where the operation cannot tell by itself."""

    def script(self, network: Network) -> Iterator[Action]:
        yield Unless([self.works], list(self.script_actions()))


@dataclass(frozen=True, kw_only=True)
class InstallDriverPackages(InstallDriver):
    request: str  # for the user of a script

    def run(self, context: Context) -> None:
        try:
            super().run(context)
        except WizardError as error:
            if error.problem.cause in check.CAUSES:
                raise _missing_modules_error(error.problem) from None
            raise

    def script(self, network: Network) -> Iterator[Action]:
        """Shown, not run: only the wizard takes the packages out again if they give no module."""
        packages, advice = self.operation(), [self.request]
        assert isinstance(packages, InstallLinuxDriver)
        if FAMILIES[packages.family].source_files(packages):
            advice.append(_("First add Debian’s contrib and non-free components to apt’s sources."))
        if packages.secure_boot:
            key = _(
                "Secure Boot is on, "
                "so you need to enroll the signing key for a driver module built here."
            )
            advice.append(key)
        heading = _(
            "GPU Wizard would run these commands, and undo them if no driver was installed:"
        )
        advice.append(heading)
        advice += [f"  sudo {shlex.join(argv)}" for argv in listing(self.script_actions())]
        yield require([self.works], "\n".join(advice))


class RunDriverInstaller(InstallDriver):
    def confirm_installed(self, outcome: Outcome) -> None:
        artifact, found = self.installer and self.installer.downloaded(), installed_driver()
        if not (artifact and found == artifact.version) and "restart" not in outcome:
            message = _("The NVIDIA installer did not change the driver.")
            remedy = _("Wait for Windows Update to finish, restart the computer, then retry.")
            details = f"exit status {outcome['exit_status']}, driver {found}"
            raise WizardError("installer-failed", message, remedy, details)


@dataclass(frozen=True, kw_only=True)
class Restart(Step):
    """Passes once the new driver answers, which on Windows is often at once."""

    kind: str = "restart"
    needs: tuple[str, ...] = ("driver",)
    works: Check

    def run(self, context: Context) -> None:
        installed = files.load(_record(context.home), _Installed)
        outcome = installed.outcome if installed else {}
        restarted = installed and abs(psutil.boot_time() - installed.boot_time) > _SAME_BOOT_S
        if (restarted or "restart" not in outcome) and holds(self.works):
            return
        if not restarted:
            message = _("The new driver will start working after a restart.")
            self.confirm_safe(context)
            raise restart_needed(context, message, self.advice(outcome))
        message = _("The driver did not start after the restart.")
        if "mok_password" in outcome:
            remedy = _(
                "You may have missed the blue Secure Boot screen. "
                "Retry the step that installs the driver to see it again."
            )
            raise WizardError("secure-boot", message, remedy)
        remedy = _("Retry the step that installs the driver. If that does not help, save a report.")
        raise WizardError("driver-not-loaded", message, remedy)

    def confirm_safe(self, context: Context) -> None:
        """Raises if a restart would do harm."""

    def advice(self, outcome: Outcome) -> str:
        """What to know before restarting."""
        return ""

    def script(self, network: Network) -> Iterator[Action]:
        yield require([self.works], _("Restart the computer to start using the new driver."))


@dataclass(frozen=True, kw_only=True)
class RestartLinux(Restart):
    packages: InstallLinuxDriver

    def confirm_safe(self, context: Context) -> None:
        """Each time, since the system's own updates may have brought another kernel meanwhile."""
        if lack := self.packages.find_lack(Host(context.log)):
            raise _missing_modules_error(Problem.for_code("operation", lack.cause, lack.details))

    def advice(self, outcome: Outcome) -> str:
        paragraphs = [_blue_screen(outcome)]
        if "undo_file" in outcome:
            way_back = _(
                "Take a photo of this first. If the screen stays dark, press Ctrl+Alt+F3, log in, "
                "run “sudo sh {path}” to remove the driver, and restart. {boot_menu} "
                "That file also holds these instructions."
            )
            boot_menu = _(FAMILIES[self.packages.family].boot_menu)
            paragraphs.append(way_back.format(path=outcome["undo_file"], boot_menu=boot_menu))
        return "\n\n".join(filter(None, paragraphs))


def _missing_modules_error(problem: Problem) -> WizardError:
    """Moves the kernel and the modules that it lacks from the details into the message."""
    kernel, modules, *rest = problem.details.splitlines()
    message = problem.message.format(kernel=kernel, modules=modules)
    return WizardError.of(replace(problem, message=message, details="\n".join(rest)))


def _blue_screen(outcome: Outcome) -> str:
    if "mok_password" not in outcome:
        return ""
    return _(
        "Write this down before you restart. A blue screen will appear for ten seconds. "
        "Press any key, then choose “Enroll MOK”, “Continue” and “Yes”. "
        "Type {password} with the number keys above the letters (nothing shows as you type), "
        "then choose “Reboot”."
    ).format(password=outcome["mok_password"])
