"""Opens a terminal window in which an environment is active."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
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
_ZSH_STARTUP = """\
[ -z "$HISTFILE" ] || HISTFILE=$ZDOTDIR/.zsh_history
[ -f "$ZDOTDIR/.zshenv" ] && . "$ZDOTDIR/.zshenv"
[ -f "$ZDOTDIR/.zshrc" ] && . "$ZDOTDIR/.zshrc"
"""


@dataclass(frozen=True)
class Shell:
    argv: list[str]
    variables: dict[str, str]


def activated_shell(script: Path, scratch: Path, then: str = "") -> Shell:
    """It activates after the user's own start-up files, which may put another Python first."""
    if sys.platform == "win32":  # through a variable, or cmd.exe would parse the path's characters
        argv = [os.environ.get("COMSPEC", "cmd.exe"), "/k", "%GPU_WIZARD_ACTIVATE%"]
        return Shell(argv, {"GPU_WIZARD_ACTIVATE": f'"{script}"'})
    activate, own = f"source {shlex.quote(str(script))}{then}\n", os.environ.get("SHELL", "")
    if Path(own).name == "zsh":
        theirs = shlex.quote(os.environ.get("ZDOTDIR") or str(Path.home()))
        write_atomically(scratch / ".zshrc", f"ZDOTDIR={theirs}\n{_ZSH_STARTUP}{activate}")
        return Shell([own, "-i"], {"ZDOTDIR": str(scratch)})
    startup = scratch / "terminal.bashrc"
    write_atomically(startup, f"[ -f ~/.bashrc ] && . ~/.bashrc\n{activate}")
    quiet = {"BASH_SILENCE_DEPRECATION_WARNING": "1"}  # Apple's bash advertises zsh
    return Shell(["/bin/bash", "--rcfile", str(startup), "-i"], quiet)


def open_terminal(
    activation_script: Path, scratch: Path, command: Sequence[str] = (), folder: Path | None = None
) -> None:
    """The command, which is ours and never a user's text, runs there first."""
    if sys.platform == "win32":
        cmd = activated_shell(activation_script, scratch)
        then = ["&", "cd", "/d", "%GPU_WIZARD_FOLDER%"]
        if command:
            then += ["&", *command]
        quoted = {"GPU_WIZARD_FOLDER": f'"{folder or Path.home()}"'}
        process.start_detached([*cmd.argv, *then], activation_script.parent, cmd.variables | quoted)
        return
    more = f" && cd {shlex.quote(str(folder))}" if folder else ""
    if command:
        more += f" && {shlex.join(command)}"
    own = activated_shell(activation_script, scratch, more)
    shell = ["/usr/bin/env", *map("=".join, own.variables.items()), *own.argv]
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
    activate = f"source {shlex.quote(str(activation_script))}{more}"
    remedy = _("Open one yourself, and type: {command}").format(command=activate)
    raise WizardError("no-terminal", _("No terminal program was found."), remedy)
