"""The programs that are running from an environment."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from gpu_wizard.base import WizardError, _


def programs_in(folder: Path) -> list[str]:
    import psutil

    found, inside = [], os.path.normcase(folder.resolve()) + os.sep
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.path.normcase(process.exe()).startswith(inside):
                found.append(f"{process.name()} ({process.pid})")
    return found


def require_idle(folder: Path) -> None:
    if programs := programs_in(folder):
        message = _("{path} is in use by {programs}, so nothing was changed.")
        message = message.format(path=folder, programs=_(", ").join(programs))
        raise WizardError("environment-in-use", message, _("Close those programs, then try again."))


def require_changeable(folder: Path) -> None:
    """Windows cannot replace the files of a running program. The other systems can."""
    if sys.platform == "win32":
        require_idle(folder)
