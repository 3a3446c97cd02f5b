"""Steps that run as administrator, and the restart that may follow."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import N_, WizardError, _, child, power
from gpu_wizard.base.actions import Action, Call, Exists, Unless
from gpu_wizard.base.errors import RESTART_NEEDED
from gpu_wizard.elevated.operation import Operation, Places
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.network import Network

_NO_RESULT = N_("The installer reported no errors, but what it should have installed is missing.")


@dataclass(frozen=True, kw_only=True)
class Elevate(Step):
    """One named operation. Its checks, if it has any, tell whether it has had its effect."""

    make: Callable[..., Operation]  # given the installer's arguments, if there is one
    installer: Installer | None = None
    script_scratch: Path = Path("cache")
    admin = True

    def operation(self) -> Operation:
        return self.make(**(self.installer.arguments() if self.installer else {}))

    def commands(self) -> list[list[str]]:
        return self.operation().commands()

    def run(self, context: Context) -> None:
        context.elevation.perform(self.operation(), context.log)
        if self.is_done() is False:
            remedy = _("Restart the computer, then retry.")
            raise WizardError("installer-failed", _(_NO_RESULT), remedy)

    def script(self, network: Network) -> Iterable[Action]:
        if self.checks:
            confirmed = Unless(self.checks, [Call("stop", [_(_NO_RESULT)])])
            return [Unless(self.checks, [*self.script_actions(), confirmed])]
        return [Unless([Exists(self.mark)], [*self.script_actions(), Call("mark", [self.mark])])]

    def script_actions(self) -> Iterable[Action]:
        file = self.installer.file if self.installer else ""
        return self.operation().actions(Places(file=file, scratch=self.script_scratch))


def restart_needed(context: Context, message: str, advice: str = "") -> WizardError:
    remedy = _("Restart the computer, then run “gpu-wizard retry”.")
    if context.windowed:
        program = [sys.executable] if getattr(sys, "frozen", False) else child.own_command()
        power.open_once_at_login([*program, "--resume", "--home", str(context.home.root)])
        remedy = _("Restart the computer. The wizard will reopen automatically and finish the job.")
    return WizardError(RESTART_NEEDED, message, f"{remedy} {advice}".strip())
