"""The steps that obtain a vendor's installer: by downloading it, or from the student."""

import os
import posixpath
import shutil
import sys
import tarfile
import webbrowser
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import platformdirs

from gpu_wizard.base import WizardError, _, files, registry
from gpu_wizard.base.actions import Action, Call, Check, Unless
from gpu_wizard.download import http
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments.downloading import fetch
from gpu_wizard.environments.fetch import fetch_in_script
from gpu_wizard.environments.room import require_room
from gpu_wizard.model.cache import sha256_of
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import Network, public
from gpu_wizard.model.recipe import Listing

_INSTALLER_ROOM = 5  # a driver package is copied, unpacked and installed
_NEWEST_DOWNLOADS = 20
_UNREADABLE = (OSError, EOFError, KeyError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, kw_only=True)
class _Obtain(Step):
    installer: Installer
    page: str = ""  # where a person can get it
    unneeded_if: Sequence[Check] = ()  # for a script, which is written before it is known
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool:
        return self.installer.downloaded() is not None

    def script(self, network: Network) -> Iterator[Action]:
        artifact = self.installer.located()
        if artifact and artifact.sha256:
            action = fetch_in_script(self.installer.name, artifact, network)
        else:
            where = f"{self.title}: {public(artifact.url) if artifact else self.page}"
            request = _("Put only that file in this folder, then run the script again:")
            action = Call("supply", [self.installer.drop_folder, where, request])
        yield Unless(self.unneeded_if, [action]) if self.unneeded_if else action


@dataclass(frozen=True, kw_only=True)
class DownloadInstaller(_Obtain):
    kind: str = "download"
    locate: Callable[[Context], Artifact]

    def run(self, context: Context) -> None:
        artifact = self.locate(context)
        context.log(artifact.url)
        # The home may be on another disk precisely because the system's is nearly full.
        system = Path(registry.system_root() if sys.platform == "win32" else "/usr")
        size = artifact.size_bytes or 0
        require_room({context.home.cache: size, system: size * _INSTALLER_ROOM})
        files.save(self.installer.record, fetch([artifact], context.cache, context)[0])


@dataclass(frozen=True, kw_only=True)
class SupplyFile(_Obtain):
    """A file that the student has to fetch, recognised by its content whatever its name."""

    kind: str = "supply"
    what: str
    recognise: Callable[[Path], str | None]  # gives the right file its proper name
    picked: list[Path] = field(default_factory=list)  # the window adds to it

    def run(self, context: Context) -> None:
        downloads = platformdirs.user_downloads_path()
        present = filter(Path.is_file, downloads.glob("*"))
        recent = sorted(present, key=os.path.getmtime, reverse=True)
        for path in (*self.picked, *recent[:_NEWEST_DOWNLOADS]):
            name = None
            with suppress(*_UNREADABLE):
                name = self.recognise(path)
            if name:
                self._adopt(path, name, context)
                return
        if context.windowed and not context.forced:
            webbrowser.open(self.page)
        message = _("You need to download {what} yourself.").format(what=self.what)
        if self.picked:
            message = _("{file} is not the right file. The wizard needs {what}.").format(
                file=self.picked[-1].name, what=self.what
            )
        remedy = _("Download it from {page}, save it in {folder} under any name, then retry.")
        raise WizardError("file-needed", message, remedy.format(page=self.page, folder=downloads))

    def _adopt(self, path: Path, name: str, context: Context) -> None:
        context.log(str(path))
        copy = Path(shutil.copyfile(path, context.home.temp / "supplied"))
        artifact = replace(_installer(self.page, name, copy.stat().st_size), sha256=sha256_of(copy))
        context.cache.admit(artifact, copy)
        files.save(self.installer.record, artifact)


def installer_at(listing: Listing, version: str, context: Context) -> Artifact:
    """With no hash to go by, the whole file comes from one host. Its signature is checked later."""
    network = context.network
    for address in (*network.mirrors_of(listing.source), network.origin(listing.source)):
        artifact = file_at(f"{address}/{listing.path}", context)
        if artifact.size_bytes:
            break
    return replace(artifact, version=version)


def file_at(url: str, context: Context) -> Artifact:
    return _installer(url, posixpath.basename(url), http.size_of(url, context.network))


def _installer(url: str, name: str, size_bytes: int | None) -> Artifact:
    return Artifact(
        kind="archive", package=name, version="0", file_name=name, url=url, size_bytes=size_bytes
    )
