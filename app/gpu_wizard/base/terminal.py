"""Opens a terminal window in which an environment is active."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from gpu_wizard.base import process
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _

# Each with the option that takes the rest of the line as the program to run.
_LINUX_TERMINALS = (
    *("ptyxis --", "gnome-terminal --", "konsole -e", "xfce4-terminal -x", "mate-terminal -x"),
    *("deepin-terminal -e", "x-terminal-emulator -e", "alacritty -e", "kitty", "xterm -e"),
)


def open_terminal(
    activation_script: Path, scratch: Path, command: Sequence[str] = (), folder: Path | None = None
) -> None:
    """The command, which is ours and never a user's text, runs there first."""
    if sys.platform == "win32":
        # A bare name and a variable, because cmd.exe would parse the characters of a path.
        argv = [os.environ.get("COMSPEC", "cmd.exe"), "/k", activation_script.name]
        argv += ["&", "cd", "/d", "%GPU_WIZARD_FOLDER%", *(("&", *command) if command else ())]
        quoted = {"GPU_WIZARD_FOLDER": f'"{folder or Path.home()}"'}
        process.start_detached(argv, activation_script.parent, quoted)
        return
    # After the user's own start-up file, which may put another Python first.
    startup = scratch / "terminal.bashrc"
    activate = f"source {shlex.quote(str(activation_script))}"
    if folder:
        activate += f" && cd {shlex.quote(str(folder))}"
    if command:
        activate += f" && {shlex.join(command)}"
    write_atomically(startup, f"[ -f ~/.bashrc ] && . ~/.bashrc\n{activate}\n")
    shell = ["/bin/bash", "--rcfile", str(startup), "-i"]
    if sys.platform == "darwin":
        launcher = scratch / "terminal.command"
        write_atomically(launcher, f"#!/bin/sh\ncd\nexec {shlex.join(shell)}\n")
        launcher.chmod(0o700)
        process.start_detached(["/usr/bin/open", "-a", "Terminal", launcher], Path.home())
        return
    for name, *options in map(str.split, _LINUX_TERMINALS):
        if shutil.which(name):
            process.start_detached([name, *options, *shell], Path.home())
            return
    remedy = _("Open one yourself, and type: {command}").format(command=activate)
    raise WizardError("no-terminal", _("No terminal program was found."), remedy)
