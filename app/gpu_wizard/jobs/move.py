"""Moves the home to another folder, which may be on another disk."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from gpu_wizard.base import BadInput, _, files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments.changing import change, in_use
from gpu_wizard.environments.room import require_room
from gpu_wizard.jobs import upkeep
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model import settings
from gpu_wizard.model.environment import environments
from gpu_wizard.model.home import Home


def check(old: Home, new: Home) -> None:
    if _has_arrived(old, new):
        return
    if not old.is_ours:
        raise BadInput(_("Nothing has been installed in {path} yet.").format(path=old.root))
    new.check_usable(made.name for made in environments(old))
    is_inside = new.root.resolve().is_relative_to(old.root.resolve())
    if is_inside or new.envs.exists():
        message = _(
            "{path} is inside the current install folder, or already contains environments."
        )
        raise BadInput(message.format(path=new.root), _("Choose another folder."))


def move(workspace: Workspace, new: Home, on_arrival: Callable[[], None]) -> list[str]:
    """The old home stays whole until the new one is. From then on, a second try only tidies up."""
    check(workspace.home, new)
    with new.locked():
        if not _has_arrived(workspace.home, new):
            _take_over(workspace.home, new)
        on_arrival()
        notices = upkeep.renew(new, workspace.catalog)
        if (old := _origin(new)) and old.is_ours and not old.envs.exists():
            old.dissolve()
        files.remove(_origin_file(new))
    return notices


def is_usual(home: Home) -> bool:
    """Whether the settings lead to it, and so should follow it."""
    return settings.home() == home and not os.environ.get("GPU_WIZARD_HOME")


def _origin_file(new: Home) -> Path:
    return new.state / "moved-from"


def _origin(new: Home) -> Home | None:
    file = _origin_file(new)
    return Home(Path(os.fsdecode(file.read_bytes()))) if file.exists() else None


def _has_arrived(present: Home, new: Home) -> bool:
    old = _origin(new)
    return old is not None and present in (old, new) and not old.envs.exists()


def _take_over(old: Home, new: Home) -> None:
    """On one disk, links stand in for copies."""
    with old.locked():
        in_use.require_idle(old.envs)
        change.recover(old)
        if unsettled := change.unsettled(old):
            raise change.busy(unsettled[0].environment.prefix)
        parts = [part for part in (old.cache, old.state, old.backups, old.envs) if part.is_dir()]
        if old.root.stat().st_dev != new.root.stat().st_dev:
            require_room({new.root: _size(parts)})
        draft, copies = new.temp / "moving", dict[tuple[int, int], Path]()
        try:
            for part in parts:
                _copy(part, draft / part.name, copies)
        except BaseException:
            files.remove(draft)
            raise
        for name in old.left:
            new.leave(name)
        for part in parts:  # the environments last: with them, it is the home
            files.merge(draft / part.name, new.root / part.name)
        write_atomically(_origin_file(new), os.fsencode(old.root))
        for part in (old.envs, old.backups):
            if not old.set_aside(part):
                files.remove(part)


def _size(folders: list[Path]) -> int:
    found = (
        os.lstat(files.unlimited(folder / path))
        for folder in folders
        for path in files.walk(folder)
    )
    return sum({status.st_ino: status.st_size for status in found}.values())


def _copy(source: Path, target: Path, copies: dict[tuple[int, int], Path]) -> None:
    """Files that are one file in the old home are one in the new."""

    def copy(old: str, new: str) -> None:
        status = os.lstat(old)
        files.link_or_copy(copies.get((status.st_dev, status.st_ino), old), new)
        copies[status.st_dev, status.st_ino] = Path(new)

    def ignore(folder: str, _names: list[str]) -> list[str]:
        own_to_each_home = {"state": ["lock"], "cache": ["tmp"]}
        return own_to_each_home.get(source.name, []) if folder == top else []

    top = str(files.unlimited(source))
    shutil.copytree(top, files.unlimited(target), symlinks=True, ignore=ignore, copy_function=copy)
