"""Moves the home to another folder, which may be on another disk."""

import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

from gpu_wizard.base import BadInput, Cancelled, _, files, units
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments.changing import change, in_use
from gpu_wizard.environments.room import require_room
from gpu_wizard.jobs import upkeep
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model import settings
from gpu_wizard.model.environment import environments
from gpu_wizard.model.home import Home

OnProgress = Callable[[int, int], None]  # the bytes copied, and their total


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


def preview(old: Home, new: Home) -> str:
    """The size and the room for it, in words. Refuses a disk that is too small."""
    if _has_arrived(old, new):
        return ""
    size_bytes = _size(_parts(old))
    text = _("{size} will move within the same disk, so no extra space is needed.")
    if not _share_a_disk(old, new):
        require_room({new.root: size_bytes})
        text = _("{size} will be copied, and that disk has {free} free.")
    return text.format(size=units.size(size_bytes), free=units.size(files.free_bytes(new.root)))


def move(
    workspace: Workspace,
    new: Home,
    on_arrival: Callable[[], None],
    on_progress: OnProgress = lambda _copied, _total: None,
    cancel: threading.Event | None = None,
) -> list[str]:
    """The old home stays whole until the new one is. From then on, a second try only tidies up.

    So it can be cancelled until all has been copied, and no later.
    """
    check(workspace.home, new)
    was_a_home = new.is_ours
    try:
        with new.locked():
            if not _has_arrived(workspace.home, new):
                _take_over(workspace.home, new, on_progress, cancel or threading.Event())
            on_arrival()
            notices = upkeep.renew(new, workspace.catalog)
            if (old := _origin(new)) and old.is_ours and not old.envs.exists():
                old.dissolve()
            files.remove(_origin_file(new))
    except Cancelled:
        if not was_a_home:
            new.dissolve()
        raise
    return notices


def progress_text(copied_bytes: int, total_bytes: int) -> str:
    if copied_bytes >= total_bytes:
        return _("All files are copied. Updating your environments for the new folder…")
    text = _("Copied {copied} of {total}")
    return text.format(copied=units.size(copied_bytes), total=units.size(total_bytes))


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


def _parts(home: Home) -> list[Path]:
    return [part for part in (home.cache, home.state, home.backups, home.envs) if part.is_dir()]


def _share_a_disk(old: Home, new: Home) -> bool:
    return old.root.stat().st_dev == files.nearest_existing(new.root).stat().st_dev


def _take_over(old: Home, new: Home, on_progress: OnProgress, cancel: threading.Event) -> None:
    """On one disk, links stand in for copies."""
    with old.locked():
        in_use.require_idle(old.envs)
        change.recover(old)
        if unsettled := change.unsettled(old):
            raise change.busy(unsettled[0].environment.prefix)
        parts = _parts(old)
        copied_bytes, total_bytes = 0, _size(parts)
        if not _share_a_disk(old, new):
            require_room({new.root: total_bytes})

        def count(size_bytes: int) -> None:
            nonlocal copied_bytes
            if cancel.is_set():
                raise Cancelled
            copied_bytes += size_bytes
            on_progress(copied_bytes, total_bytes)

        draft, copies = new.temp / "moving", dict[tuple[int, int], Path]()
        try:
            for part in parts:
                _copy(part, draft / part.name, copies, count)
        except BaseException:
            files.remove(draft)
            raise
        on_progress(total_bytes, total_bytes)  # links, and what stays behind, were not counted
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


def _copy(
    source: Path, target: Path, copies: dict[tuple[int, int], Path], count: Callable[[int], None]
) -> None:
    """Files that are one file in the old home are one in the new."""

    def copy(old: str, new: str) -> None:
        status = os.lstat(old)
        earlier = copies.get((status.st_dev, status.st_ino))
        files.link_or_copy(earlier or old, new)
        count(0 if earlier else status.st_size)
        copies[status.st_dev, status.st_ino] = Path(new)

    def ignore(folder: str, _names: list[str]) -> list[str]:
        own_to_each_home = {"state": ["lock"], "cache": ["tmp"]}
        return own_to_each_home.get(source.name, []) if folder == top else []

    top = str(files.unlimited(source))
    shutil.copytree(top, files.unlimited(target), symlinks=True, ignore=ignore, copy_function=copy)
