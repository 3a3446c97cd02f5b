"""Stored documents that carry their format's version, and careful removal."""

import errno
import json
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from gpu_wizard.base.edits import DRAFT_SUFFIX, patiently, write_atomically
from gpu_wizard.base.errors import BadInput, WizardError
from gpu_wizard.base.i18n import _

FORMAT = 1

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
_LINKS_TO_LINKS = sys.platform == "linux"
_VERBATIM = "\\\\?\\"

Document = TypeVar("Document")


def document_text(document: object) -> str:
    return json.dumps({"format": FORMAT, **msgspec.to_builtins(document)}, indent=1) + "\n"


def save(path: Path, document: object) -> None:
    write_atomically(path, document_text(document))


def load(path: Path, kind: type[Document]) -> Document | None:
    """None if the file is absent or damaged: each of our documents can be made again."""
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            message = _("{path} was saved by a newer version of GPU Wizard.").format(path=path)
            remedy = _("Use the newer version, or choose another folder.")
            raise WizardError("newer-format", message, remedy)
        return msgspec.convert(fields, kind)
    except (OSError, ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError):
        return None


def expanded(path: str | Path) -> Path:
    """With "~" spelled out."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        message = _("{path} starts with a user name that does not exist on this computer.")
        raise BadInput(message.format(path=path), _("Please enter the full path.")) from None


def unlimited(path: Path) -> Path:
    """Spelled so that Windows takes more than 260 characters, which uv writes in any case."""
    text = os.path.abspath(path)
    if sys.platform != "win32" or text.startswith(_VERBATIM):
        return path
    return Path(_VERBATIM + (f"UNC{text[1:]}" if text.startswith("\\\\") else text))


def remove(path: Path) -> None:
    """Removes a file or a tree, and never follows a link."""
    path = unlimited(path)
    if is_folder(path):
        _remove_tree(path)
    elif path.is_dir() and not path.is_symlink():
        patiently(os.rmdir, path)  # a junction
    else:
        with suppress(FileNotFoundError):
            patiently(unlink, path)


def unlink(path: Path | str) -> None:
    """Windows refuses to delete a read-only file."""
    if sys.platform == "win32" and not os.lstat(path).st_mode & stat.S_IWRITE:
        os.chmod(path, stat.S_IWRITE)
    os.unlink(path)


def _remove_tree(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except OSError:  # something in it is read-only or held, so each part gets its own chance
        folder.chmod(stat.S_IRWXU)
        for entry in folder.iterdir():
            remove(entry)
        patiently(os.rmdir, folder)


def is_folder(entry: Path | os.DirEntry[str]) -> bool:
    """A real one, and not a link or a junction to somebody else's."""
    if not entry.is_dir() or entry.is_symlink():
        return False
    return sys.platform != "win32" or os.lstat(entry).st_reparse_tag != _JUNCTION


def walk(folder: Path, below: str = "") -> list[str]:
    """Every file and link in a tree, as paths within it. Each starts with `below`, and has "/"."""
    if not folder.is_dir():
        return []
    found, waiting = [], [(str(unlimited(folder)), below)]
    while waiting:
        path, within = waiting.pop()
        with os.scandir(path) as entries:
            for entry in entries:
                if is_folder(entry):
                    waiting.append((entry.path, f"{within}{entry.name}/"))
                else:
                    found.append(within + entry.name)
    return found


def link_or_copy(source: Path | str, target: Path | str) -> None:
    """Makes the target's folder too, and replaces a file that is there."""
    for _try in range(2):
        try:
            if _LINKS_TO_LINKS:
                os.link(source, target, follow_symlinks=False)
            elif os.path.islink(source):
                os.symlink(os.readlink(source), target)
            else:
                os.link(source, target)
            return
        except FileExistsError:
            patiently(unlink, target)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(target), exist_ok=True)
        except OSError:  # another disk, or one without hard links
            break
    os.makedirs(os.path.dirname(target), exist_ok=True)
    copy_over(source, target)


def copy_over(source: Path | str, target: Path | str) -> None:
    """Whole or not at all. The target becomes a new file, apart from any that it was linked to."""
    draft = f"{target}{DRAFT_SUFFIX}"
    if os.path.lexists(draft):
        patiently(unlink, draft)
    shutil.copy2(source, draft, follow_symlinks=False)
    patiently(os.replace, draft, target)


def rewrite(path: Path, content: bytes) -> None:
    """It keeps its date, so that our change is not taken for somebody's edit."""
    status = path.stat()
    write_atomically(path, content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def merge(source: Path | str, target: Path | str) -> None:
    """Moves what one folder holds into another. On one disk that takes no room."""
    os.makedirs(target, exist_ok=True)
    with os.scandir(source) as coming, os.scandir(target) as there:
        entries, present = list(coming), {entry.name: entry for entry in there}
    for entry in entries:
        place, other = f"{target}{os.sep}{entry.name}", present.get(entry.name)
        if is_folder(entry) and os.path.isdir(place):
            merge(entry.path, place)
            continue
        if other and is_folder(entry) != is_folder(other):
            patiently(os.rename, place, f"{place}.in-the-way")
        try:
            patiently(os.replace, entry.path, place)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            if is_folder(entry):
                merge(entry.path, place)
            else:
                copy_over(entry.path, place)


def remove_if_empty(folder: Path) -> None:
    if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
        patiently(os.rmdir, folder)


def nearest_existing(path: Path) -> Path:
    return next((part for part in (path, *path.parents) if os.path.exists(part)), path)


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(nearest_existing(path)).free
