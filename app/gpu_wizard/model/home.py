"""The one folder that holds everything the wizard makes."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_wizard.base import BadInput, WizardError, _, files, private
from gpu_wizard.base.edits import patiently, write_atomically

UNPACKED_KINDS = ("conda", "wheel")
SCRIPT_TEMP = Path("cache/tmp")  # Home.temp, for a script, whose relative paths are in its home

_TEMP_NAMES = ("TMPDIR", "TEMP", "TMP")
_COMFORTABLE_BYTES = 15e9
_LONGEST_PREFIX = 255  # bytes: the room that conda's compiled files keep for an environment's path


@dataclass(frozen=True)
class _Marker:
    """Says that the folder is a home, and whether it existed before it became one."""

    made_root: bool
    left: tuple[str, ...] = ()  # folders in envs/ where "uninstall" left the user's own files


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, path: str | Path) -> "Home":
        return cls(Path(os.path.abspath(files.expanded(path))))  # noqa: PTH100  (keeps links)

    @classmethod
    def within(cls, folder: str) -> "Home":
        """For a folder picked in a dialog, which may be a whole disk or hold other things."""
        home = cls.at(folder)
        is_free = home.is_ours or not any(home.root.iterdir())
        return home if is_free else cls(home.root / "gpu-wizard")

    @classmethod
    @contextmanager
    def scratch(cls) -> Iterator["Home"]:
        with tempfile.TemporaryDirectory(
            prefix="gpu-wizard-", ignore_cleanup_errors=True
        ) as folder:
            yield cls.at(folder)

    @property
    def marker(self) -> Path:
        return self.root / "gpu-wizard.json"

    @property
    def is_ours(self) -> bool:
        """The marker lies in plain sight, and may have been tidied away."""
        signs = (self.state / "locks", self.state / "logs", self.temp)
        try:
            return files.load(self.marker, _Marker) is not None or all(map(Path.is_dir, signs))
        except WizardError:  # a newer release's, which check() refuses
            return True
        except OSError:  # check() says why
            return False

    @property
    def envs(self) -> Path:
        return self.root / "envs"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def files(self) -> Path:
        return self.cache / "files"

    @property
    def lists(self) -> Path:
        """What the solvers have read of the registries."""
        return self.cache / "lists"

    def unpacked(self, kind: str) -> Path:
        """Where packages of this kind are unpacked once, for environments to link to."""
        return self.cache / kind

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def journal(self) -> Path:
        return self.state / "journal.json"

    @property
    def course_note(self) -> Path:
        return self.state / "course.json"

    @property
    def snapshots(self) -> Path:
        return self.state / "snapshots"

    @property
    def backups(self) -> Path:
        """The user's own edits, from files that had to be replaced. Never removed."""
        return self.root / "gpu-wizard-backups"

    @property
    def note(self) -> Path:
        return self.root / "gpu-wizard-note-for-administrator.txt"

    @property
    def temp(self) -> Path:
        return self.cache / "tmp"

    def log(self, step_id: str) -> Path:
        return self.state / "logs" / f"{re.sub('[:/]', '-', step_id)}.log"

    def variables(self) -> dict[str, str]:
        """Keeps the temporary files and caches of the programs we start inside the home."""
        caches = {
            "XDG_CACHE_HOME": "other",
            "UV_CACHE_DIR": self.unpacked("wheel").name,
            "RATTLER_CACHE_DIR": "other/rattler",
            "CUDA_CACHE_PATH": "other/cuda",
            "CUPY_CACHE_DIR": "other/cupy",
            "KERAS_HOME": "other/keras",
        }
        places = {name: str(self.cache / folder) for name, folder in caches.items()}
        return dict.fromkeys(_TEMP_NAMES, str(self.temp)) | places

    def students_variables(self) -> dict[str, str | None]:
        """Undoes those, for a proof. Only a cache that the student has not placed stays ours."""
        theirs = [name for name in self.variables() if name in os.environ or name in _TEMP_NAMES]
        if (Path.home() / ".keras").exists():  # it holds settings too
            theirs.append("KERAS_HOME")
        return {name: os.environ.get(name) for name in theirs}

    def check(self) -> None:
        """Refuses a folder that cannot become a home, without changing it."""
        another = _("Choose another folder.")
        self._check_readable()
        existing = files.nearest_existing(self.root)
        if not existing.is_dir():
            raise BadInput(_("{path} is not a folder.").format(path=existing), another)
        if not os.access(existing, os.W_OK):
            message = _("You do not have permission to save files in {path}.")
            raise BadInput(message.format(path=existing), another)
        if self.is_ours:
            files.load(self.marker, _Marker)  # refuses a newer release's home
            return
        for path in (self.envs, self.cache, self.state, self.marker):
            if path.exists():
                message = _("{path} already exists and was not created by GPU Wizard.")
                raise BadInput(message.format(path=path), another)

    def _check_readable(self) -> None:
        for folder in (self.root, self.state):
            try:
                with suppress(FileNotFoundError, NotADirectoryError):
                    os.scandir(folder).close()
            except PermissionError:
                message = _("You do not have permission to open {path}.").format(path=folder)
                remedy = _("Choose another folder.")
                if sys.platform == "win32":
                    remedy = _(
                        "It may have been made as administrator. Open it in File Explorer, and "
                        "press Continue when Windows offers you access. Then try again."
                    )
                raise BadInput(message, remedy) from None

    def check_usable(self, names: Iterable[str] = ()) -> None:
        """Also refuses a place where these environments would install, and then not work."""
        self.check()
        for path in (self.envs, *(self.envs / name for name in names)):
            if fault := _fault_of(path):
                raise BadInput(fault, _("Choose another folder."))

    def try_writing(self) -> None:
        """Raises OSError if the home has become full or read-only."""
        write_atomically(self.temp / "trial", bytes(2**16))
        files.remove(self.temp / "trial")

    def warnings(self) -> Iterator[str]:
        path = str(self.root)
        if any(part.lower().startswith(("onedrive", "dropbox")) for part in self.root.parts):
            yield _("This folder syncs to the cloud, so gigabytes of files would be uploaded.")
        if sys.platform == "win32" and not _is_plain(path):
            yield _(
                "On Windows, nvcc and older versions of TensorFlow do not work if the folder’s path"
                " is long or contains spaces or non-English characters."
            )
        elif " " in path:
            yield _(
                "This folder’s path has a space in it. That only matters if you later compile "
                "PyTorch extensions, which need a path without one."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the home if need be, and keeps every other wizard out of it."""
        import filelock

        self.check()
        try:
            made_root = not self.root.exists()
            private.make_folder(self.root)
            if not files.load(self.marker, _Marker):
                files.save(self.marker, _Marker(made_root))
            private.make_folder(self.state)  # the journal may hold a proxy's password
            lock = filelock.FileLock(self.state / "lock", blocking=False)
            lock.acquire()
        except filelock.Timeout:
            message = _("Another copy of GPU Wizard is using {path}.").format(path=self.root)
            remedy = _("Wait for it to finish, or close it.")
            raise WizardError("home-busy", message, remedy) from None
        try:
            self._sweep()
            yield
        finally:
            lock.release()

    def discard(self, cache: Path) -> None:
        """Moves it away first: from a half-deleted cache, uv and rattler install half a package."""
        if aside := self.set_aside(cache):
            with suppress(OSError):  # the next sweep takes what is left
                files.remove(aside)

    def set_aside(self, folder: Path) -> Path | None:
        """For the next sweep to remove. None if it is absent, in use, or on another disk."""
        aside = self.temp / f"discarded-{os.urandom(4).hex()}"
        with suppress(OSError):
            patiently(folder.rename, aside)
            return aside
        return None

    def _sweep(self) -> None:
        """A killed uv or rattler leaves a half-unpacked package in a hidden folder."""
        hidden = (path for kind in UNPACKED_KINDS for path in self.unpacked(kind).glob(".*"))
        for leftover in (self.temp, *filter(Path.is_dir, hidden)):
            with suppress(OSError):  # still in use, perhaps, and in nobody's way
                files.remove(leftover)
        self.temp.mkdir(parents=True, exist_ok=True)

    @property
    def left(self) -> tuple[str, ...]:
        return self._marker().left

    def leave(self, name: str) -> None:
        """Notes that this folder was ours, so that what is kept in it blocks no later install."""
        marker = self._marker()
        files.save(self.marker, replace(marker, left=tuple(sorted({*marker.left, name}))))

    def _marker(self) -> _Marker:
        return files.load(self.marker, _Marker) or _Marker(made_root=False)

    def dissolve(self) -> None:
        """Removes our own folders, then the home itself if we made it and it is empty."""
        marker = self._marker()
        for path in (self.cache, self.state, self.note):
            files.remove(path)
        files.remove_if_empty(self.envs)
        if not self.envs.exists():
            files.remove(self.marker)
        if marker.made_root:
            files.remove_if_empty(self.root)


def default_home() -> Home:
    if sys.platform != "win32":
        return Home(Path.home() / "gpu-wizard")
    import getpass
    import zlib

    import psutil

    # Beside the profile if its path is plain, else at the root of a disk, under the user's tag.
    tag = f"gpu-wizard-{zlib.crc32(getpass.getuser().encode()) % 0x10000:04x}"
    # A locked or unformatted disk counts as fixed too, but not as writable.
    disks = psutil.disk_partitions()
    drives = [disk.mountpoint for disk in disks if {"fixed", "rw"} <= set(disk.opts.split(","))]
    candidates = [Path.home() / "gpu-wizard", *(Path(drive, tag) for drive in drives)]
    plain = [Home(path) for path in candidates if _is_plain(str(path))] or [Home(candidates[0])]
    return max(plain, key=lambda home: (home.is_ours, _room_for(home)))


def _room_for(home: Home) -> float:
    try:
        return min(files.free_bytes(home.root), _COMFORTABLE_BYTES)
    except OSError:
        return -1


def _fault_of(prefix: Path) -> str | None:
    text = str(prefix)
    # The first splits PATH. conda writes the others into shell scripts without escaping them.
    forbidden = ";" if sys.platform == "win32" else ':"$`\\'
    if bad := next((sign for sign in text if sign in forbidden or sign < " "), None):
        message = _("Python cannot work in {path}, because the path contains the character {sign}.")
        return message.format(path=prefix, sign=repr(bad))
    if sys.platform != "win32":
        as_utf_8 = text.encode(errors="replace")
        if text.encode(sys.getfilesystemencoding(), "ignore") != as_utf_8:
            message = _(
                "The installers cannot read the path {path}, "
                "because it has non-English characters that this system does not store as UTF-8."
            )
            return message.format(path=prefix)
        if len(as_utf_8) > _LONGEST_PREFIX:
            return _("The path {path} is too long for Python.").format(path=prefix)
        if os.statvfs(files.nearest_existing(prefix)).f_flag & getattr(os, "ST_NOEXEC", 0):
            message = _("{path} is on a disk that does not allow programs to run (noexec).")
            return message.format(path=prefix)
    return None


def _is_plain(path: str) -> bool:
    return path.isascii() and " " not in path and len(path) <= 48
