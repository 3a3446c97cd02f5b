"""Gets a package's source onto the disk, from an archive or a repository."""

import json
import threading
import zipfile
import zlib
from pathlib import Path
from urllib.parse import urlsplit

from gpu_wizard.base import WizardError, _, child, process
from gpu_wizard.environments.archives import tarfile
from gpu_wizard.model.network import Network

_LARGEST_BYTES, _MOST_FILES = 4 * 10**9, 200_000  # unpacked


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


def _check_sizes(sizes: list[int]) -> None:
    if sum(sizes) > _LARGEST_BYTES or len(sizes) > _MOST_FILES:
        raise ValueError(f"{len(sizes)} files, {sum(sizes)} bytes")
