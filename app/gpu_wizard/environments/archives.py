"""Plain archives from a vendor's site: finding them in a manifest, and unpacking them."""

import posixpath
import sys
import zipfile
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.catalog import Framework
from gpu_wizard.download import http
from gpu_wizard.download.failures import status_of
from gpu_wizard.engine.context import Context
from gpu_wizard.environments.fallback import Lacking, from_any_address
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Archives

if TYPE_CHECKING or sys.version_info >= (3, 11, 4):
    import tarfile
else:  # Debian 12's Python cannot yet keep an archive inside its folder
    from backports import tarfile

__all__ = ["tarfile"]


def resolve(
    wanted: Archives, platform: str, framework: Framework, context: Context
) -> list[Artifact]:
    listing = wanted.manifest

    def read_at(address: str) -> list[Artifact]:
        url = f"{address}/{listing.path}"
        try:
            manifest = http.get_json(url, context.network, context.cancel)
        except WizardError as error:
            if status_of(error) == 404:
                raise Lacking(*astuple(error.problem)) from None
            raise
        try:
            parts = framework.archive_parts(manifest, wanted, platform)
            return [
                Artifact(
                    kind="archive",
                    package=name,
                    version=version,
                    file_name=posixpath.basename(path),
                    url=f"{address}/{path}",
                    source=listing.source,
                    path=path,
                    listed_at=address,
                    size_bytes=int(entry["size"]),
                    sha256=entry["sha256"],
                )
                for name, version, path, entry in parts
            ]
        except (LookupError, TypeError, ValueError) as error:
            message = _("The file list at {url} is missing a required component: {part}")
            raise Lacking("manifest-incomplete", message.format(url=url, part=error)) from error

    return from_any_address(listing.source, read_at, context)


def unpack(archive: Path, target: Path, scratch: Path) -> list[str]:
    """Merges the archive's one top folder into the target. Nothing can land outside it."""
    files.remove(scratch)
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(scratch)  # drops ".." and drive letters, and makes no links
        else:
            with tarfile.open(archive) as tarred:
                tarred.extractall(scratch, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        message = _("{file} cannot be unpacked safely.").format(file=archive.name)
        raise WizardError("bad-archive", message, details=str(error)) from error
    entries = list(scratch.iterdir())
    top = entries[0] if len(entries) == 1 and entries[0].is_dir() else scratch
    for link in filter(Path.is_symlink, top.rglob("*")):
        if not link.resolve().is_relative_to(top.resolve()):
            files.remove(link)  # it stayed within the archive, but not within its top folder
    unpacked = files.walk(top)
    files.merge(top, target)
    files.remove(scratch)
    return unpacked
