"""Removes what the wizard made, and nothing else."""

import json
from pathlib import Path

from gpu_wizard.base import BadInput, _, files, power
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.environments import audit, shell_variables
from gpu_wizard.model.environment import RECEIPT, Environment, environments
from gpu_wizard.model.home import Home

# What our later steps, rattler and pip add beside the entries that the receipt lists.
_USUAL_ENTRIES = {
    *("bin", "conda-meta", "depot", "etc", "include", "lib", "Lib", "man", "Scripts", "share"),
    *("activate.bat", "activate.sh", "constraints.txt", "pip.conf", "pip.ini", "vendor"),
    *(".lock", "CACHEDIR.TAG", "__clobbers__"),
}


def uninstall(home: Home, name: str | None = None) -> list[Path]:
    """Removes one environment, or all of the home. Returns the user's own files that were kept."""
    ours = environments(home) if home.is_ours else []
    doomed = [environment for environment in ours if name in (None, environment.name)]
    if name and not doomed:
        message = _("There is no environment called “{name}” in {path}.")
        names = ", ".join(environment.name for environment in ours)
        remedy = _("The environments are: {names}.").format(names=names) if names else ""
        raise BadInput(message.format(name=name, path=home.root), remedy)
    if not home.is_ours:
        return []
    with home.locked():
        shell_variables.undo(home, name)
        power.open_once_at_login(None)
        kept = [path for environment in doomed for path in _remove(environment)]
    if not name:
        home.dissolve()
    return kept


def _remove(environment: Environment) -> list[Path]:
    receipt = environment.receipt()
    for path in map(Path, receipt.outside if receipt else ()):
        # Another home may have registered its own kernel under the same name since.
        if json.dumps(str(environment.python)) in read_or_empty(path):
            files.remove(path)
            files.remove_if_empty(path.parent)
    files.remove(environment.lock_file)
    never_finished = receipt is not None and not receipt.entries  # so nothing in it is the user's
    ours = {*_USUAL_ENTRIES, *audit.top_names(environment), *(receipt.entries if receipt else ())}
    kept = []
    for entry in list(environment.prefix.iterdir()):
        if not (never_finished or entry.name in ours or entry.name.startswith(RECEIPT)):
            kept.append(entry)
        elif entry.name != RECEIPT:
            files.remove(entry)
    files.remove(environment.receipt_file)  # last, so that an interrupted removal can go on
    files.remove_if_empty(environment.prefix)
    return kept
