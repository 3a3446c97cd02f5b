"""A project's files, by names such as "src/train.py". Every reader goes through here."""

import os
import posixpath
import re
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from gpu_wizard.base import BadInput, _
from gpu_wizard.base.text import cannot_read, decode_user_input
from gpu_wizard.project.reading import limits

CODE = (".py", ".ipynb")
_LISTS = (".txt", ".in", ".pip", ".yml", ".yaml", ".toml", ".lock", ".sh")
_KEPT = (*CODE, *_LISTS, ".pyx", ".so", ".pyd")
_KEPT_STARTS = ("readme", "install", "require", "pipfile", "setup.", "get", "quick")
_SKIPPED = {"node_modules", "site-packages", "dist-packages", "__pycache__", "__MACOSX"}


@dataclass
class Folder:
    files: set[str] = field(default_factory=set)  # only those that might be code or lists
    folders: set[str] = field(default_factory=set)
    entries: int = 0
    is_cut: bool = False
    is_environment: bool = False


def join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def parent(name: str) -> str:
    return posixpath.dirname(name) or "."


def ancestors(name: str) -> list[str]:
    """The nearest folder first, and the project's last."""
    parts = name.split("/")
    return [*("/".join(parts[:count]) for count in range(len(parts) - 1, 0, -1)), "."]


class Files:
    def __init__(self, root: Path, may_leave: bool = False) -> None:
        """A file that the user chose `may_leave` its folder to include another."""
        self.root, self.may_leave = root, may_leave
        self.notes: list[str] = []
        self.entries_seen = self.lists_read = self.commands_read = 0
        self.bytes_read = self.notebook_bytes = 0
        self._real_root = Path(os.path.realpath(root))
        self._folders: dict[str, Folder] = {}
        self._texts: dict[str, str] = {}

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < limits.NOTES:
            self.notes.append(text)

    def note_limit(self) -> None:
        if _only_part() not in self.notes:  # however many others there are
            self.notes.append(_only_part())

    def note_cut(self, name: str) -> None:
        self.note(_("{name} is very long, so only its start was read.").format(name=name))

    def inside(self, folder: str, written: str) -> str | None:
        """The name of what a path leads to, unless that lies outside the project."""
        written = written.replace("\\", "/")
        is_foreign = sys.platform != "win32" and written[1:2] == ":"
        if not written.isprintable() or is_foreign or written.startswith(("~", "//")):
            return None
        real = Path(os.path.realpath(self.root / folder / written))
        if not real.is_relative_to(self._real_root):
            return None
        name = real.relative_to(self._real_root).as_posix()
        return name if name.isprintable() else None

    def is_file(self, name: str) -> bool:
        return os.path.isfile(self.root / name)  # noqa: PTH113 (Path raises for a long name)

    def is_folder(self, name: str) -> bool:
        return os.path.isdir(self.root / name)  # noqa: PTH112

    def open(self, name: str, is_listed: bool = False) -> BinaryIO:
        """A file that `is_listed` by a Folder is already known to lie inside the project."""
        path = self.root / name
        try:
            if not (is_listed or self.may_leave or self.inside(".", name)):
                raise ValueError(_("it is outside the project’s folder"))
            if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
                raise ValueError(_("it is not an ordinary file"))
            return path.open("rb")
        except (OSError, ValueError) as error:
            raise self.unreadable(name, getattr(error, "strerror", None) or error) from None

    def shown(self, name: str) -> str:
        return str(self.root / name) if self.may_leave else name

    def unreadable(self, name: str, why: object) -> BadInput:
        reason = str(why).partition("\n")[0][:200]  # later lines may quote a password
        return cannot_read(self.shown(name), reason)

    def too_large(self, name: str, most_bytes: int) -> BadInput:
        message = _("{name} is larger than the limit of {limit} MiB.")
        return BadInput(message.format(name=self.shown(name), limit=most_bytes // limits.MIB))

    def text(self, name: str, most_bytes: int = limits.LIST_BYTES) -> str:
        """A whole list."""
        if name not in self._texts:
            text = self._decoded(name, self._whole(name, most_bytes))
            if text.count("\n") > limits.TEXT_LINES:
                raise self.unreadable(name, _("it is too long"))
            self._texts[name] = text
        return self._texts[name]

    def code(self, name: str, is_listed: bool = False) -> str:
        """Only the start of a very long script, which is where its imports are."""
        data = self._start(name, limits.CODE_BYTES, is_listed)
        if len(data) > limits.CODE_BYTES:
            self.note_cut(name)
            data = data[: data.rfind(b"\n") + 1]
        return self._decoded(name, data)

    def start_or_empty(self, name: str) -> str:
        """For a file that may be absent, and that is only searched for a sign."""
        if self.bytes_read > 2 * limits.TOTAL_BYTES:
            self.note_limit()
            return ""
        try:
            return self.code(name)
        except BadInput:
            return ""

    def _decoded(self, name: str, data: bytes) -> str:
        if b"\0" in data:  # UTF-16, or no text at all
            return decode_user_input(data, self.shown(name))
        with suppress(BadInput):
            text = decode_user_input(data, self.shown(name))
            if text.count("\n") >= data.count(b"\n"):  # or else it was mistaken for UTF-16
                return text
        # Packages and modules have ASCII names, so a comment in Big5 or cp1251 can be lost.
        return decode_user_input(re.sub(rb"[\x80-\xff]+", b" ", data), self.shown(name))

    def _whole(self, name: str, most_bytes: int) -> bytes:
        self.lists_read += 1
        if self.lists_read > limits.LISTS or self.bytes_read > limits.TOTAL_BYTES:
            raise BadInput(_only_part())
        data = self._start(name, most_bytes)
        if len(data) > most_bytes:
            raise self.too_large(name, most_bytes)
        return data

    def _start(self, name: str, most_bytes: int, is_listed: bool = False) -> bytes:
        with self.open(name, is_listed) as file:
            try:
                data = file.read(min(os.fstat(file.fileno()).st_size, most_bytes) + 1)
            except OSError as error:
                raise self.unreadable(name, error.strerror) from None
        self.bytes_read += len(data)
        return data

    def folder(self, name: str) -> Folder:
        if name not in self._folders:
            self.scan(name, limits.ENTRIES // 2 if name == "." else limits.FIRST_ENTRIES)
        return self._folders[name]

    def scan(self, name: str, most: int) -> Folder:
        """Lists a folder anew, up to this many entries."""
        folder = self._folders[name] = Folder()
        try:
            with os.scandir(self.root / name) as entries:
                for entry in islice(entries, most):
                    folder.entries += 1
                    self._take(entry, name, folder)
                folder.is_cut = next(entries, None) is not None
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self.note(str(self.unreadable(name, error.strerror)))
        self.entries_seen += folder.entries
        return folder

    def _take(self, entry: os.DirEntry[str], within: str, folder: Folder) -> None:
        name = entry.name
        if name in ("pyvenv.cfg", "conda-meta"):
            folder.is_environment = True
        elif entry.is_dir(follow_symlinks=False):
            if name[0] != "." and name not in _SKIPPED and _is_plain_folder(entry):
                folder.folders.add(name)
        elif (lower := name.lower()).endswith(_KEPT) or lower.startswith(_KEPT_STARTS):
            if not name.isprintable() or name[0] == ".":
                return
            if entry.is_file(follow_symlinks=False) or (
                entry.is_symlink() and self.is_file(self.inside(within, name) or ".")
            ):
                folder.files.add(name)


def _only_part() -> str:
    return _("This project is very large, so the wizard read only part of it.")


def _is_plain_folder(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":  # a junction is a link that passes for a folder
        if entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
            return False
    return entry.name.isprintable()
