"""Starts the student's tools in an environment: a terminal, JupyterLab and VS Code."""

import hashlib
import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpu_wizard.base import process
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.terminal import activated_shell, open_terminal
from gpu_wizard.model.environment import Environment

JUPYTER = "jupyterlab"

_IN_A_MAC_APP = "Applications/Visual Studio Code.app/Contents/Resources/app/bin/code"


def terminal(made: Environment) -> None:
    open_terminal(made.activation_script, made.home.state, folder=project_folder(made))


def project_folder(made: Environment) -> Path | None:
    project = made.recipe.project
    return Path(project.folder) if project and Path(project.folder).is_dir() else None


def has_jupyter(made: Environment) -> bool:
    return (made.site_packages / JUPYTER).is_dir()


def jupyter(made: Environment) -> None:
    """In a terminal, so that it outlives the wizard and closing that window stops it."""
    open_terminal(
        made.activation_script, made.home.state, ("python", "-m", JUPYTER), project_folder(made)
    )


def find_vs_code() -> Path | None:
    on_path = [Path(found)] if (found := shutil.which("code")) else []
    places = [*on_path, Path("/", _IN_A_MAC_APP), Path.home() / _IN_A_MAC_APP]
    if sys.platform == "win32":  # "code" is a batch file there, which would parse our path
        roots = (Path.home() / "AppData/Local/Programs", Path(os.environ.get("PROGRAMFILES", "")))
        places = [path.parent.parent / "Code.exe" for path in on_path]
        places += [root / "Microsoft VS Code/Code.exe" for root in roots if root.is_absolute()]
    return next(filter(Path.is_file, places), None)


def vs_code(program: Path, made: Environment, folder: Path) -> None:
    """Through a workspace file of ours, so that nothing is written into the student's folder."""
    document: dict[str, Any] = {
        "folders": [{"path": str(folder)}],
        "settings": {"python.defaultInterpreterPath": str(made.python)},
    }
    tag = hashlib.sha256(json.dumps(document, indent=2).encode()).hexdigest()[:12]
    workspace = made.home.state / "vscode" / tag / f"{made.name}.code-workspace"
    ours = _terminal_settings(made, workspace.parent)
    # VS Code keeps the student's own settings in it too. With their comments, it stays as it is.
    with suppress(ValueError, LookupError, TypeError):
        if workspace.exists():
            document = json.loads(workspace.read_bytes())
        document["settings"] = ours | document["settings"]
        write_atomically(workspace, json.dumps(document, indent=2))
    process.start_detached([program, workspace], folder)


def _terminal_settings(made: Environment, scratch: Path) -> dict[str, object]:
    """The Python extension would activate it with conda, which the student may not have."""
    shell = activated_shell(made.activation_script, scratch)
    system = {"win32": "windows", "darwin": "osx"}.get(sys.platform, "linux")
    profile = {"path": shell.argv[0], "args": shell.argv[1:], "env": shell.variables}
    return {
        f"terminal.integrated.profiles.{system}": {"GPU Wizard": profile},
        f"terminal.integrated.defaultProfile.{system}": "GPU Wizard",
        "python.terminal.activateEnvironment": False,
    }
