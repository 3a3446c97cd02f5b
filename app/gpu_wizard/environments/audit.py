"""Compares an environment with what conda and uv recorded when they filled it."""

import base64
import csv
import json
import os
import re
import threading
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from gpu_wizard.base import Cancelled, files
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.model.cache import Cache, sha256_of
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Kind

_CODE = re.compile(r"\.(py[cd]?|dll|exe|dylib|so[.\d]*)$|^python[.\d]*$")
_RECORD_ROW = re.compile(r'(("[^"\ufffd]+"|[^,"\ufffd]+),[\w=+/-]*,\d*)?')  # path, hash, size


class Entry(NamedTuple):
    kind: Kind
    package: str
    path: Path
    sha256: str | None = None  # None for a file that need only exist


def top_names(environment: Environment) -> set[str]:
    """What the conda packages have put directly into the environment's folder."""
    paths = (entry.path for entry in _conda_entries(environment))
    return {path.relative_to(environment.prefix).parts[0] for path in paths}


def came_from_our_cache(environment: Environment) -> bool:
    """rattler notes where each package lay, which still shows whose folder this is."""
    origins = (record.get("extracted_package_dir", "") for record in _conda_records(environment))
    return any(Path(origin).parent == environment.home.unpacked("conda") for origin in origins)


def replacing_conda(environment: Environment) -> list[str]:
    """The wheels that pip or uv has put in place of a conda package, such as setuptools."""
    from_conda = {_project(entry.path.parent) for entry in _conda_entries(environment)}
    return sorted(from_conda & set(map(_project, _wheel_folders(environment))))


def torn_records(environment: Environment, packages: set[str]) -> Iterator[Path]:
    """A full disk or a kill can cut a RECORD short, and uv then refuses to replace its package."""
    for record in environment.site_packages.glob("*.dist-info/RECORD"):
        if _project(record.parent) in packages:
            rows = read_or_empty(record).splitlines()
            if not all(map(_RECORD_ROW.fullmatch, rows)):
                yield record


def damaged(environment: Environment, cancel: threading.Event) -> Iterator[Entry]:
    """The files that we installed and that are now missing, or are code and have changed."""
    receipt = environment.receipt()
    if receipt is None:
        return
    from_wheels = list(_wheel_entries(environment))
    listed = {entry.package for entry in from_wheels}
    entries = [*from_wheels, *_conda_entries(environment, but=listed)]
    accepted = defaultdict(set)  # packages may overwrite each other's files
    for entry in entries:
        accepted[entry.path].add(entry.sha256)
    ours = {"conda": receipt.conda, "wheel": receipt.wheels}
    lock, cache = environment.lock(), Cache(environment.home.files)
    wheels = {file.package: cache.path(file) for file in lock.of_kind("wheel")} if lock else {}
    for entry in entries:
        if cancel.is_set():
            raise Cancelled
        wheel = wheels.get(entry.package) if entry.kind == "wheel" else None
        if entry.package in ours[entry.kind] and not (
            _is_whole(files.unlimited(entry.path), accepted[entry.path])
            or (wheel and _is_as_shipped(entry.path, wheel, environment.site_packages))
        ):
            yield entry
    taken_over = {_project(entry.path.parent) for entry in entries if entry.kind == "conda"}
    for name in set(receipt.wheels) - listed - taken_over:  # not even its list of files is left
        yield Entry("wheel", name, environment.site_packages / name)


def _is_whole(path: Path, hashes: set[str | None]) -> bool:
    with suppress(OSError):
        # Python rewrites bytecode at will, which also ends its link to the cache.
        if path.suffix == ".pyc" and not (path.exists() and path.stat().st_nlink > 1):
            return True
        if None in hashes or not _CODE.search(path.name):  # settings are there to be edited
            return os.path.lexists(path)
        return sha256_of(path) in hashes
    return False


def _is_as_shipped(path: Path, wheel: Path, site: Path) -> bool:
    """Some wheels, among them older PyTorch, were patched after their RECORD was written."""
    with suppress(OSError, KeyError, ValueError, zipfile.BadZipFile):
        crc, name = 0, path.relative_to(site).as_posix()
        with files.unlimited(path).open("rb") as file:
            while chunk := file.read(2**20):
                crc = zlib.crc32(chunk, crc)
        with zipfile.ZipFile(wheel) as zipped:
            return crc == zipped.getinfo(name).CRC
    return False


def _conda_records(environment: Environment) -> Iterator[dict[str, Any]]:
    for path in environment.prefix.glob("conda-meta/*.json"):
        with suppress(OSError, ValueError, TypeError):
            yield dict(json.loads(path.read_bytes()))


def _conda_entries(environment: Environment, but: set[str] | None = None) -> Iterator[Entry]:
    for record in _conda_records(environment):
        with suppress(LookupError, TypeError):
            paths = record["paths_data"]["paths"]
            if but and but & {_project(Path(file["_path"]).parent) for file in paths}:
                continue
            for file in paths:
                as_packed = file["path_type"] == "hardlink" and not file.get("prefix_placeholder")
                path = environment.prefix / file["_path"]
                yield Entry("conda", record["name"], path, file["sha256"] if as_packed else None)


def _wheel_folders(environment: Environment) -> list[Path]:
    folders = environment.site_packages.glob("*.dist-info")
    return [info for info in folders if read_or_empty(info / "INSTALLER").strip() in ("pip", "uv")]


def _wheel_entries(environment: Environment) -> Iterator[Entry]:
    for folder in _wheel_folders(environment):
        with suppress(OSError, ValueError, TypeError, csv.Error):  # a damaged RECORD
            for file in _Recorded(folder).files or ():
                sha256 = None
                if file.hash and file.hash.mode == "sha256":
                    sha256 = base64.urlsafe_b64decode(file.hash.value + "==").hex()
                path = Path(os.path.normpath(environment.site_packages / file))
                yield Entry("wheel", _project(folder), path, sha256)


class _Recorded(metadata.PathDistribution):
    def locate_file(self, path: Any) -> Path:
        """Since Python 3.12, `files` leaves out those that are missing, which are what we seek."""
        return Path()


def _project(folder: Path) -> str:
    """The name in foo_bar-1.0.dist-info, and nothing for any other folder."""
    described = folder.suffix in (".dist-info", ".egg-info")
    return canonicalize_name(folder.stem.partition("-")[0]) if described else ""
