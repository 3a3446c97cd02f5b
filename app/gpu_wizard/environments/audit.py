"""Compares an environment with what conda and uv recorded when they filled it."""

import os
import re
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gpu_wizard.base import Cancelled
from gpu_wizard.environments.contents import SITE_PACKAGES, Contents, Original, Package, fold
from gpu_wizard.environments.private_files import is_editable
from gpu_wizard.model.cache import Cache, sha256_of
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Kind

_CODE = re.compile(r"\.(py[cd]?|dll|exe|dylib|so[.\d]*)$|(^|/)python[.\d]*$")


class Damage(NamedTuple):
    kind: Kind
    path: Path


def came_from_our_cache(environment: Environment) -> bool:
    """rattler notes where each package lay, which still shows whose folder this is."""
    records = Contents(environment.prefix).conda_records.values()
    origins = (Path(str(record.get("extracted_package_dir"))) for record in records)
    return any(origin.parent == environment.home.unpacked("conda") for origin in origins)


def is_edited(contents: Contents, path: str, home: Home) -> bool:
    """Whether a package's file, of a kind that people edit, differs from what its maker shipped."""
    originals, status = contents.listed.get(fold(path), [None]), contents.status(path)
    if not (status and all(originals) and is_editable(contents.at(path), status)):
        return False
    for original in filter(None, originals):  # an installer writes the record last
        record = contents.status(original.record)
        is_older = record and status.st_mtime_ns < record.st_mtime_ns
        if is_older and original.size_bytes in (None, str(status.st_size)):
            return False
    if _is_original(contents, path):
        return False
    wheels = (wheel for one in filter(None, originals) for wheel in _cached_wheels(one, home))
    return not any(_is_as_shipped(contents, path, wheel) for wheel in wheels)


def damaged(environment: Environment, cancel: threading.Event) -> Iterator[Damage]:
    """The files that we installed and that are now missing, or are code and have changed."""
    receipt, contents = environment.receipt(), Contents(environment.prefix)
    if receipt is None:
        return
    ours = {"conda": receipt.conda, "wheel": receipt.wheels}
    lock, cache = environment.lock(), Cache(environment.home.files)
    wheels = {file.package: cache.path(file) for file in lock.of_kind("wheel")} if lock else {}
    for package in contents.packages:
        if package.name not in ours[package.kind] or contents.is_replaced(package, contents.wheels):
            continue
        wheel = wheels.get(package.name) if package.kind == "wheel" else None
        for path in contents.files_of(package):
            if cancel.is_set():
                raise Cancelled
            if not (_is_whole(contents, path) or (wheel and _is_as_shipped(contents, path, wheel))):
                yield Damage(package.kind, environment.prefix / path)
    from_conda = set(contents.distributions) - set(contents.wheels)
    whole = (one for one in from_conda if fold(f"{one.record}/METADATA") in contents.listed)
    for name in set(receipt.wheels) - {package.name for package in (*contents.wheels, *whole)}:
        yield Damage("wheel", environment.site_packages / name)  # not even its list is left


def is_sound(contents: Contents, package: Package) -> bool:
    return all(_is_whole(contents, path) for path in contents.files_of(package))


def _is_whole(contents: Contents, path: str) -> bool:
    file, originals = Path(contents.at(path)), contents.listed[fold(path)]
    with suppress(OSError):
        if file.name == "direct_url.json":  # we remove conda's
            return True
        # Python rewrites bytecode at will, which also ends its link to the cache.
        if file.suffix == ".pyc" and not _is_the_caches_own(contents, path):
            return True
        is_fixed = all(one and one.size_bytes is not None for one in originals)
        if not is_fixed or not _CODE.search(path):  # settings are there to be edited
            return os.path.lexists(file)
        return _is_original(contents, path)
    return False


def _is_the_caches_own(contents: Contents, path: str) -> bool:
    """A count of links would not do, since a snapshot holds one too."""
    records = {one.record for one in contents.listed[fold(path)] if one}
    for package, record in contents.conda_records.items():
        if package.record in records:
            with suppress(OSError):
                cached = Path(str(record.get("extracted_package_dir")), path)
                return cached.samefile(contents.at(path))
    return False


def _is_original(contents: Contents, path: str) -> bool:
    sha256 = sha256_of(Path(contents.at(path)))
    return any(one and one.has_hash(sha256) for one in contents.listed[fold(path)])


def _cached_wheels(original: Original, home: Home) -> list[Path]:
    """Of that file's package and version."""
    folder = Path(original.record).parent
    if folder.suffix != ".dist-info":
        return []
    start = f"{folder.stem.lower()}-"
    return [wheel for wheel in home.files.glob("*/*.whl") if wheel.name.lower().startswith(start)]


def _is_as_shipped(contents: Contents, path: str, wheel: Path) -> bool:
    """Some wheels, among them older PyTorch, were patched after their RECORD was written."""
    with suppress(OSError, KeyError, ValueError, zipfile.BadZipFile):
        crc = 0
        with Path(contents.at(path)).open("rb") as file:
            while chunk := file.read(2**20):
                crc = zlib.crc32(chunk, crc)
        with zipfile.ZipFile(wheel) as zipped:
            return crc == zipped.getinfo(SITE_PACKAGES.sub("", path, count=1)).CRC
    return False
