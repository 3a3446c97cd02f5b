"""Copies cuDNN out of its archive. base/edits.py says what such a module may use.

Only cuDNN's own files are taken, by their bare names, so the archive picks no path. The headers go
last, because their presence is what says that cuDNN is there.
"""

import posixpath
import re
import tarfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any, Iterator, Tuple

Changes = Iterator[Tuple[Path, Any]]

_UNIX_PART = re.compile(r"cudnn\w*\.h|libcudnn\w*(\.\d+)*\.(so(\.\d+)*|dylib|a)")
_WINDOWS_FOLDERS = {".dll": "bin", ".h": "include", ".lib": "lib/x64"}


def add_cudnn_from_tar(toolkit: str, libraries: str, archive: str) -> Changes:
    with tarfile.open(archive) as tarred:
        for member in sorted(tarred, key=lambda member: member.name.endswith(".h")):
            name = posixpath.basename(member.name)
            target = Path(toolkit, "include", name) if name[-2:] == ".h" else Path(libraries, name)
            if not _UNIX_PART.fullmatch(name):
                continue
            if member.issym() and _UNIX_PART.fullmatch(member.linkname):
                yield target, Path(member.linkname)
            elif member.isfile():
                yield target, tarred.extractfile(member)


def add_cudnn_from_zip(toolkit: str, archive: str) -> Changes:
    with zipfile.ZipFile(archive) as zipped:
        for entry in sorted(zipped.namelist(), key=lambda entry: entry.endswith(".h")):
            name = PurePosixPath(entry.replace("\\", "/"))
            if re.fullmatch(r"cudnn\w*", name.stem) and name.suffix in _WINDOWS_FOLDERS:
                with zipped.open(entry) as content:
                    yield Path(toolkit, _WINDOWS_FOLDERS[name.suffix], name.name), content
