"""Gets a package's source onto the disk, from an archive or a repository."""

import gzip
import hashlib
import json
import os
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from gpu_wizard.base import WizardError, _, child, files, process
from gpu_wizard.engine import limits
from gpu_wizard.environments.archives import tarfile
from gpu_wizard.model.network import Network

_LARGEST_BYTES, _MOST_FILES = 4 * 10**9, 200_000  # unpacked
_DAMAGE = (
    ValueError,
    EOFError,
    RuntimeError,  # a password
    KeyError,  # a hard link to nothing
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
)
_BUILD_FILES = ("setup.py", "setup.cfg", "pyproject.toml", "CMakeLists.txt")
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp", ".pyx", ".pxd")
_MOST_FOLDERS, _MOST_READ_BYTES = 2000, 2**22


def unpack(archive: Path, folder: Path) -> Path:
    """Returns the folder that holds its setup.py."""
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _check_sizes([entry.file_size for entry in zipped.infolist()])
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as packed:
                _check_sizes([entry.size for entry in packed])
                packed.extractall(folder, filter="data")
    except _DAMAGE as error:
        message = _("{file} could not be unpacked.").format(file=archive.name)
        raise WizardError("bad-archive", message, details=str(error)) from None
    inside = [path for path in folder.glob("*") if path.name != "__MACOSX"]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def clone(
    url: str,
    revision: str,
    folder: Path,
    network: Network,
    cancel: threading.Event,
    *,
    submodules: bool,
    timeout_s: float,
) -> str:
    """Returns the commit."""
    request = {"url": url, "revision": revision, "folder": str(folder), "submodules": submodules}
    answer: child.Message = {}
    message = _("The repository could not be fetched from {host}.")
    message = message.format(host=urlsplit(url).hostname)
    with limits.enforced(limits.Limits(timeout_s), folder, cancel, message) as stop:
        result = process.run(
            child.command("environments.git_child"),
            stdin=json.dumps(request).encode(),
            variables=network.variables(),
            cancel=stop,
            on_stdout=child.replies_to(answer.update),
        )
    if "commit" not in answer:
        remedy = _("Check your connection or set a proxy, then retry.")
        raise WizardError("git-failed", message, remedy, answer.get("error", result.output))
    return str(answer["commit"])


def within(tree: Path, subdirectory: str) -> Path:
    """A link in it may lead anywhere."""
    folder = tree / subdirectory
    if not (folder.is_dir() and folder.resolve().is_relative_to(tree.resolve())):
        raise WizardError("bad-archive", _("That repository holds no Python package."))
    return folder


def digest(folder: Path, *, editable: bool, compiles: bool) -> str:
    """Changes when the package must be built again. An editable one reads its Python in place."""
    endings = (*_BUILD_FILES, *(_COMPILED if compiles else ()), *(() if editable else (".py",)))
    summary = hashlib.sha256()
    for path in _files(folder, endings, _MOST_FOLDERS if compiles or not editable else 1):
        with suppress(OSError):
            if path.is_file() and not _is_generated(path):
                with path.open("rb") as file:
                    summary.update(os.fsencode(path.relative_to(folder)))
                    summary.update(file.read(_MOST_READ_BYTES))
    return summary.hexdigest()


def compiled_in(folder: Path) -> Iterator[Path]:
    return _files(folder, (".so", ".pyd"), _MOST_FOLDERS)


def _files(folder: Path, endings: tuple[str, ...], most_folders: int) -> Iterator[Path]:
    """The nearest first, so that a data set's folders cannot crowd out the code."""
    waiting = [folder]
    for parent in islice(waiting, most_folders):  # which grows
        _path, folders, names = next(os.walk(parent), ("", [], []))
        if "pyvenv.cfg" not in names:
            inner = (parent / name for name in sorted(folders) if not _is_leftover(name))
            waiting += filter(files.is_folder, inner)
            yield from (parent / name for name in sorted(names) if name.endswith(endings))


def _is_leftover(name: str) -> bool:
    """A folder that builds or tools make."""
    return name in ("build", "dist", "__pycache__") or name[0] == "." or name.endswith(".egg-info")


def _is_generated(path: Path) -> bool:
    is_cythons = path.suffix in (".c", ".cpp") and path.with_suffix(".pyx").exists()
    return is_cythons or path.name in ("version.py", "_version.py")


def _check_sizes(sizes: list[int]) -> None:
    if sum(sizes) > _LARGEST_BYTES or len(sizes) > _MOST_FILES:
        raise ValueError(f"{len(sizes)} files, {sum(sizes)} bytes")
