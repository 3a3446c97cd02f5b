"""Gets a package's source onto the disk, from an archive or a repository."""

import hashlib
import json
import os
import threading
import zipfile
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from gpu_wizard.base import WizardError, _, child, process
from gpu_wizard.environments.archives import tarfile
from gpu_wizard.model.network import Network

_LARGEST_BYTES, _MOST_FILES = 4 * 10**9, 200_000  # unpacked
_BUILD_FILES = ("setup.py", "setup.cfg", "pyproject.toml", "CMakeLists.txt")
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp", ".pyx", ".pxd")
_MOST_FOLDERS = 2000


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
    except (ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        message = _("{file} could not be unpacked.").format(file=archive.name)
        raise WizardError("bad-archive", message, details=str(error)) from None
    inside = list(folder.glob("*"))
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
    result = process.run(
        child.command("environments.git_child"),
        stdin=json.dumps(request).encode(),
        variables=network.variables(),
        cancel=cancel,
        timeout_s=timeout_s,
        on_stdout=child.replies_to(answer.update),
    )
    if "commit" not in answer:
        message = _("The repository could not be fetched from {host}.")
        remedy = _("Check your connection or set a proxy, then retry.")
        details = answer.get("error", result.output)
        raise WizardError(
            "git-failed", message.format(host=urlsplit(url).hostname), remedy, details
        )
    return str(answer["commit"])


def digest(folder: Path, *, editable: bool, compiles: bool) -> str:
    """Changes when the package must be built again. An editable one reads its Python in place."""
    endings = (*_BUILD_FILES, *(_COMPILED if compiles else ()), *(() if editable else (".py",)))
    summary = hashlib.sha256()
    depth = _MOST_FOLDERS if compiles or not editable else 1
    for parent, folders, names in islice(os.walk(folder), depth):
        folders[:] = sorted(name for name in folders if not is_leftover(name))
        for name in sorted(name for name in names if name.endswith(endings)):
            path = Path(parent, name)
            is_generated = path.suffix in (".c", ".cpp") and f"{path.stem}.pyx" in names
            with suppress(OSError):
                if not is_generated:
                    summary.update(os.fsencode(path.relative_to(folder)))
                    summary.update(f"{path.stat().st_size} {path.stat().st_mtime_ns}".encode())
    return summary.hexdigest()


def is_leftover(name: str) -> bool:
    """A folder that builds or tools make."""
    return name in ("build", "dist", "__pycache__", ".git", ".venv") or name.endswith(".egg-info")


def _check_sizes(sizes: list[int]) -> None:
    if sum(sizes) > _LARGEST_BYTES or len(sizes) > _MOST_FILES:
        raise ValueError(f"{len(sizes)} files, {sum(sizes)} bytes")
