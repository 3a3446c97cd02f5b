"""Removes what the wizard and the installers made, and nothing else."""

import json
from contextlib import suppress
from pathlib import Path

from gpu_wizard.base import files, power
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.environments import audit, conda_listing, settings_edits, shell_variables
from gpu_wizard.environments.changing import arrivals, change, in_use
from gpu_wizard.environments.changing.backups import Backups, occasion
from gpu_wizard.environments.contents import Contents, fold
from gpu_wizard.environments.repairing.record import forget_repairs
from gpu_wizard.model.environment import Environment, environments, required
from gpu_wizard.model.home import Home


def chosen(home: Home, name: str | None) -> list[Environment]:
    if name is not None:
        return [required(home, name)]
    return environments(home) if home.is_ours else []


def uninstall(home: Home, name: str | None = None) -> list[Path]:
    """Removes one environment, or all of the home. Returns the user's own files that were kept."""
    chosen(home, name)  # refuses a wrong name before a home is made
    if not home.is_ours:
        return []
    with home.locked():
        change.recover(home)
        doomed = chosen(home, name)
        for environment in doomed:
            in_use.require_changeable(environment.prefix)
        shell_variables.undo(home, None if name is None else doomed[0].name)
        power.open_once_at_login(None)
        kept = [path for environment in doomed for path in _remove(environment)]
    if name is None:
        home.dissolve()
    return kept


def _remove(environment: Environment) -> list[Path]:
    _remove_outside(environment)
    files.remove(environment.home.snapshots / environment.name)
    forget_repairs(environment)
    kept = remove_files(environment)
    for record in (environment.lock_file, environment.lock_file.with_suffix(".txt")):
        files.remove(record)
    return kept


def remove_files(environment: Environment) -> list[Path]:
    """Empties its folder. Returns the user's own files that were kept."""
    prefix, contents = environment.prefix, Contents(environment.prefix)
    receipt, lock = environment.receipt(), environment.lock()
    # An installer that was stopped has left files that no record lists.
    stamps = receipt.stamps if receipt else {}
    unfinished = (file for file in (lock.artifacts if lock else ()) if not stamps.get(file.kind))
    debris, every = arrivals.paths_of(unfinished, environment), contents.walk()
    ours = {path for path in every if contents.owns(path) or fold(path) in debris}
    backups = Backups(environment, occasion())
    if environment.has_been_ready:
        edited = [path for path in ours if audit.is_edited(contents, path, environment.home)]
        for path in (*edited, *settings_edits.edited(prefix)):
            backups.keep(contents, path)
    files.remove(environment.proof_file)  # if this is cut short, it must not pass for whole
    with suppress(OSError):
        environment.note(stamps=dict.fromkeys(stamps, ""))
    if theirs := sorted(set(every) - ours):
        environment.home.leave(environment.name)
    listed = (path for package in contents.conda for path in contents.files_of(package))
    folders = (path for path in listed if files.is_folder(prefix / path))  # conda lists a few
    contents.delete({*ours, *folders})
    if not contents.walk() and not prefix.is_symlink():
        files.remove(prefix)
    return [*(prefix / path for path in theirs), *backups.paths()]


def _remove_outside(environment: Environment) -> None:
    receipt, place = environment.receipt(), environment.place()
    # A copy of a folder has its receipt, but what lies outside belongs to the original.
    is_copy = environment.has_moved() and Path(place).exists()
    prefix = environment.prefix if is_copy else Path(place)
    python = prefix / environment.python.relative_to(environment.prefix)
    for path in map(Path, receipt.outside if receipt else ()):
        # Another home may have registered its own kernel under the same name since.
        if json.dumps(str(python)) in read_or_empty(path):
            files.remove(path)
            files.remove_if_empty(path.parent)
    if receipt and receipt.in_conda:
        conda_listing.remove(prefix)
