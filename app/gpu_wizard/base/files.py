"""Stored documents that carry their format's version, and careful removal."""

import json
import os
import shutil
import stat
import sys
from pathlib import Path
from typing import TypeVar

import msgspec

from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _

FORMAT = 1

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
            message = _("{path} was written by a newer GPU Wizard.").format(path=path)
            remedy = _("Use the newer version, or choose another folder.")
            raise WizardError("newer-format", message, remedy)
        return msgspec.convert(fields, kind)
    except (OSError, ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError):
        return None


def unlimited(path: Path) -> Path:
    """Spelled so that Windows takes more than 260 characters, which uv writes in any case."""
    text = os.path.abspath(path)  # noqa: PTH100  (keeps links)
    if sys.platform != "win32" or text.startswith(_VERBATIM):
        return path
    return Path(_VERBATIM + (f"UNC{text[1:]}" if text.startswith("\\\\") else text))


def remove(path: Path) -> None:
    """Removes a file or a tree, and never follows a link."""
    path = unlimited(path)
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    if sys.platform == "win32" and path.lstat().st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        path.rmdir()  # a junction
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # Windows refuses read-only files, and POSIX read-only folders
        for folder, _folders, names in os.walk(path):
            Path(folder).chmod(stat.S_IRWXU)
            if sys.platform == "win32":
                for name in names:
                    Path(folder, name).chmod(stat.S_IWRITE)
        shutil.rmtree(path)


def remove_if_empty(folder: Path) -> None:
    if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()


def nearest_existing(path: Path) -> Path:
    return next((part for part in (path, *path.parents) if os.path.exists(part)), path)  # noqa: PTH110


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(nearest_existing(path)).free
