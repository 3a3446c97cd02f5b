"""Which package owns each file in an environment, or in a snapshot of one."""

import base64
import csv
import json
import os
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name, canonicalize_version

from gpu_wizard.base import files
from gpu_wizard.base.edits import patiently
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.model.environment import RECEIPT
from gpu_wizard.model.lock import Artifact, Kind

VENDOR_LIST = f"{RECEIPT}.vendor"  # the files that came out of archives
SITE_PACKAGES = re.compile(r"(lib/python\d\.\d+|Lib)/site-packages/", re.IGNORECASE)

# What the wizard, the installers, Python and Julia write without listing it anywhere. A killed
# rattler can leave the symtest_ file with which it tries the disk.
_UNLISTED = re.compile(
    r"""
    (activate\.(sh|bat|ps1)|deactivate\.bat|constraints\.txt|pip\.(conf|ini)|\.lock|CACHEDIR\.TAG
      |(vendor/)?etc/julia/startup\.jl|vendor/lib64|etc/conda/(de)?activate\.d/zz-gpu-wizard\.\w+
      |symtest_[-\w]+|conda-meta/(history|pinned|.*\.json|prefix_record_.*)
      |.*/site-packages/gpu_wizard_\w+\.(py|pth)|.*\.gpu-wizard)$
    |\.gpu-wizard\.json|__clobbers__/|\.trash/|(.*/)?(__pycache__/|\.tmp\w{6}(/|$))
    |depot/(artifacts|clones|compiled|environments/v[\d.]+|logs|packages|registries|scratchspaces)/
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DESCRIPTION = re.compile(r"/site-packages/([\w.]+)-[^/]*\.(dist|egg)-info(/\w+(-INFO)?)?$")
_UNUSUAL = re.compile(r"^/|[\\:\0]|//|(^|/)\.\.?(/|$)")

# Windows and macOS take "Lib" and "lib" for one folder, and packages spell it both ways.
fold = str if sys.platform == "linux" else str.lower


@dataclass(frozen=True)
class Package:
    kind: Kind
    name: str
    version: str
    record: str  # its file in conda-meta, or its .dist-info folder


class Original(NamedTuple):
    """A file as its package's record describes it."""

    sha256: str  # in hexadecimal from conda, and in base64 from a wheel
    size_bytes: str | None  # None for a script, which changes when the environment moves
    record: str

    def has_hash(self, sha256: str) -> bool:
        in_base64 = base64.urlsafe_b64encode(bytes.fromhex(sha256)).rstrip(b"=").decode()
        return self.sha256 in (sha256, in_base64)


Files = dict[str, Original | None]  # by path in the environment. None for one that need only exist.


def identity(package: Package | Artifact) -> tuple[Kind, str, str]:
    name = package.name if isinstance(package, Package) else package.package
    return package.kind, name, canonicalize_version(package.version)


def names_its_place(file: dict[str, Any]) -> bool:
    """Whether conda has written the environment's path into it. Each tool says so in its way."""
    if file.get("prefix_placeholder") or file["path_type"].endswith("entry_point"):
        return True
    return file["path_type"] == "hardlink" and file.get("sha256_in_prefix") not in (
        None,
        file.get("sha256"),
    )


def is_unlisted(path: str) -> bool:
    return bool(_UNLISTED.match(path))


class Contents:
    """It reads everything once, so make a new one after a change."""

    def __init__(self, root: Path) -> None:
        self.root = files.unlimited(root)
        self._text = f"{self.root}{os.sep}"
        self._files: dict[Package, Files] = {}
        self._statuses: dict[str, os.stat_result | None] = {}

    def at(self, path: str) -> str:
        return self._text + (path if os.sep == "/" else path.replace("/", os.sep))

    def status(self, path: str) -> os.stat_result | None:
        if path not in self._statuses:
            try:
                self._statuses[path] = os.lstat(self.at(path))
            except OSError:
                self._statuses[path] = None
        return self._statuses[path]

    def has_same(self, path: str, other: "Contents", there: str | None = None) -> bool:
        """A link to the other's file, or a copy that has kept its date."""
        one, two = self.status(path), other.status(there or path)
        return bool(
            one and two and (one.st_size, one.st_mtime_ns) == (two.st_size, two.st_mtime_ns)
        )

    @cached_property
    def conda(self) -> list[Package]:
        found = []
        for path in sorted(self.root.glob("conda-meta/*-*-*.json")):
            name, version, _build = path.stem.rsplit("-", 2)
            found.append(Package("conda", name, version, f"conda-meta/{path.name}"))
        return found

    @cached_property
    def sites(self) -> list[str]:
        """More than one, in the middle of a change of Python."""
        folders = (*self.root.glob("lib/python*/site-packages"), self.root / "Lib/site-packages")
        real = (folder for folder in folders if folder.is_dir() and not folder.parent.is_symlink())
        return [folder.relative_to(self.root).as_posix() for folder in real]

    @cached_property
    def distributions(self) -> list[Package]:
        """What Python sees, whoever installed it."""
        found = []
        for site in self.sites:
            for folder in sorted((self.root / site).glob("[!~-]*-*.dist-info")):  # not pip's stash
                name, _dash, version = folder.stem.rpartition("-")
                record = f"{site}/{folder.name}"
                found.append(Package("wheel", canonicalize_name(name), version, record))
        return found

    @cached_property
    def wheels(self) -> list[Package]:
        """Those that did not come in a conda package."""
        return [
            package
            for package in self.distributions
            if fold(f"{package.record}/METADATA") not in self._from_conda
            and os.path.exists(self.at(f"{package.record}/RECORD"))
        ]

    @property
    def packages(self) -> list[Package]:
        return [*self.conda, *self.wheels]

    @cached_property
    def conda_records(self) -> dict[Package, dict[str, Any]]:
        """All at once, they take tens of megabytes."""
        records = ((package, self._conda_record(package)) for package in self.conda)
        return {package: record for package, record in records if record}

    def files_of(self, package: Package) -> Files:
        if package not in self._files:
            found = self._files.setdefault(package, {})
            read = self._conda_files if package.kind == "conda" else self._wheel_files
            with suppress(LookupError, TypeError, ValueError, csv.Error):  # a damaged record
                found.update(read(package))
        return self._files[package]

    @cached_property
    def vendor_files(self) -> list[str]:
        """The first release kept no list, so the whole folder counts."""
        if (self.root / VENDOR_LIST).exists():
            return read_or_empty(self.root / VENDOR_LIST).splitlines()
        vendor = self.root / "vendor"
        is_unpacked = '"archive": ' in read_or_empty(self.root / RECEIPT)
        return files.walk(vendor, "vendor/") if is_unpacked else []

    @cached_property
    def listed(self) -> dict[str, list[Original | None]]:
        """By folded path. A file has several originals if packages overwrite each other's."""
        found: dict[str, list[Original | None]] = {fold(path): [None] for path in self.vendor_files}
        for package in self.packages:
            for path, original in self.files_of(package).items():
                found.setdefault(fold(path), []).append(original)
        return found

    def owns(self, path: str) -> bool:
        """False for the user's own files."""
        if fold(path) in self.listed or is_unlisted(path):
            return True
        if not (SITE_PACKAGES.match(path) and os.path.islink(self.at(path))):
            return False
        # Configuring links some libraries into a framework's own folder.
        target = posixpath.join(posixpath.dirname(path), os.readlink(self.at(path)))
        is_library = ".so" in path or path.endswith(".dylib")
        return is_library and not posixpath.normpath(target).startswith(("/", "../"))

    def walk(self) -> list[str]:
        return files.walk(self.root)

    def delete(self, paths: Iterable[str]) -> None:
        """The records go last, so that an interrupted removal still knows what is left."""
        folders = defaultdict(set)
        for path in sorted(paths, key=lambda path: (_is_record(path), path == RECEIPT)):
            folder, _slash, name = path.rpartition("/")
            folders[folder].add(name)
            with suppress(FileNotFoundError, NotADirectoryError):
                self._unlink(self.at(path))
        for folder in sorted(folders, key=len, reverse=True):
            self._drop_bytecode(folder, folders[folder])
            with suppress(OSError):  # up to the first that still holds something
                while folder:
                    os.rmdir(self.at(folder))
                    folder = folder.rpartition("/")[0]

    def drop_empty_packages(self) -> None:
        """A kill can leave a package's folders without their files, and Python still finds them."""
        for site in self.sites:
            for folder in filter(files.is_folder, list((self.root / site).iterdir())):
                found = (
                    names
                    for path, _folders, names in os.walk(folder)
                    if not path.endswith("__pycache__")
                )
                if folder.name != "__pycache__" and not any(found):
                    files.remove(folder)

    def remove(self, packages: Iterable[Package]) -> None:
        """All their files, except those that another package also lists."""
        if not (leaving := list(packages)):
            return
        others = [package for package in self.packages if package not in leaving]
        # conda's record outlives the files that a wheel has replaced, and has no claim on those.
        others = [package for package in others if not self.is_replaced(package, by=leaving)]
        needed = {fold(path) for package in others for path in self.files_of(package)}
        listed = (path for package in leaving for path in self.files_of(package))
        self.delete(path for path in listed if fold(path) not in needed)

    def is_replaced(self, package: Package, by: Iterable[Package]) -> bool:
        """A conda package, such as setuptools, in whose place pip or uv has put one of these."""
        wheels = {one.name for one in by if one.kind == "wheel"}
        if package.kind != "conda" or not wheels:
            return False
        found = filter(None, map(_DESCRIPTION.search, self.files_of(package)))
        return any(canonicalize_name(match[1]) in wheels for match in found)

    @cached_property
    def _from_conda(self) -> set[str]:
        records = map(self._conda_record, self.conda)
        listed = (str(path) for record in records for path in record.get("files", ()))
        return {fold(path.replace("\\", "/")) for path in listed if path.endswith("METADATA")}

    def _conda_record(self, package: Package) -> dict[str, Any]:
        """Empty if it is damaged."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.root / package.record).read_bytes()))
        return {}

    def _conda_files(self, package: Package) -> Iterator[tuple[str, Original | None]]:
        yield package.record, None
        for file in self._conda_record(package)["paths_data"]["paths"]:
            is_fixed = (
                file["path_type"] == "hardlink" and "sha256" in file and not names_its_place(file)
            )
            if path := _inside(file["_path"]):
                size = str(file.get("size_in_bytes"))
                yield path, Original(file["sha256"], size, package.record) if is_fixed else None

    def _wheel_files(self, package: Package) -> Iterator[tuple[str, Original | None]]:
        site, record = posixpath.dirname(package.record), f"{package.record}/RECORD"
        # First, since the list itself may be damaged.
        for own in files.walk(self.root / package.record, f"{package.record}/"):
            yield own, None
        for row in csv.reader(read_or_empty(self.root / record).splitlines()):
            if len(row) == 3 and row[0] and (path := _inside(row[0], site)):
                method, _equals, sha256 = row[1].partition("=")
                size = None if path.startswith(("bin/", "Scripts/")) else row[2]
                yield path, Original(sha256, size, record) if method == "sha256" else None

    def _unlink(self, path: str) -> None:
        try:
            os.unlink(path)
        except (IsADirectoryError, PermissionError):
            if os.path.isdir(path):  # conda lists some folders, which may hold anything by now
                files.remove_if_empty(Path(path))
                return
            if os.name == "posix":
                os.chmod(os.path.dirname(path), 0o700)  # the folder is read-only
            patiently(files.unlink, path)

    def _drop_bytecode(self, folder: str, names: set[str]) -> None:
        """It would pass for that of a new file of the same size and second, and keep its folder."""
        cache = self.at(posixpath.join(folder, "__pycache__"))
        with suppress(OSError):
            for name in os.listdir(cache):
                source = name.partition(".")[0] + ".py"
                if source in names or not os.path.exists(self.at(posixpath.join(folder, source))):
                    os.unlink(os.path.join(cache, name))
            os.rmdir(cache)


def _inside(path: str, base: str = "") -> str | None:
    """A record may name any path at all, and we must never follow it out of the environment."""
    if not _UNUSUAL.search(path):
        return f"{base}/{path}" if base else path
    if ":" in path and os.name == "nt":
        return None
    path = posixpath.normpath(posixpath.join(base, path.replace("\\", "/")))
    return None if path.startswith(("/", "../")) or path in (".", "..") or "\0" in path else path


def _is_record(path: str) -> bool:
    return path.endswith(".dist-info/RECORD") or path.startswith(("conda-meta/", RECEIPT))
