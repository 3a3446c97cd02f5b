"""Steps that run as administrator, and the download of the installers that they need."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.download import http
from gpu_wizard.download.transfer import Downloader
from gpu_wizard.elevated.operation import Operation, Outcome
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Stage
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.fetch import download, require_room
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Listing

_INSTALLER_ROOM = 5  # a driver package is copied, unpacked and installed


@dataclass(frozen=True)
class Installer:
    """A vendor's file in the cache, known by a name of ours until it has been looked up."""

    home: Home
    name: str

    @property
    def record(self) -> Path:
        return self.home.state / "installers" / f"{self.name}.json"

    def artifact(self) -> Artifact | None:
        artifact = files.load(self.record, Artifact)
        return artifact if artifact and Cache(self.home.files).has(artifact) else None

    @property
    def path(self) -> Path:
        return Path(self.arguments()["file"])

    def arguments(self) -> dict[str, str]:
        """Before the download, placeholders that let an operation list its commands."""
        if artifact := self.artifact():
            return {
                "file": str(Cache(self.home.files).path(artifact)),
                "sha256": artifact.sha256 or "",
            }
        return {"file": "/not-downloaded", "sha256": "0" * 64}


@dataclass(frozen=True, kw_only=True)
class DownloadInstaller(Step):
    installer: Installer
    locate: Callable[[Context], Artifact]
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool:
        return self.installer.artifact() is not None

    def run(self, context: Context) -> None:
        artifact = self.locate(context)
        context.log(artifact.url)
        require_room({context.home.cache: (artifact.size_bytes or 0) * _INSTALLER_ROOM})
        downloader = Downloader(context.cache, [artifact], context.network)
        download(downloader, context)
        files.save(self.installer.record, downloader.transfers[0].artifact)


def installer_at(listing: Listing, version: str, context: Context) -> Artifact:
    """With no hash to go by, the whole file comes from one host. Its signature is checked later."""
    network, name = context.network, listing.path.rpartition("/")[2]
    urls = [
        f"{x}/{listing.path}"
        for x in (*network.mirrors_of(listing.source), network.origin(listing.source))
    ]
    sized = ((url, size) for url in urls if (size := http.size_of(url, network)))
    url, size = next(sized, (urls[-1], None))
    return Artifact(
        kind="archive", package=name, version=version, file_name=name, url=url, size_bytes=size
    )


@dataclass(frozen=True, kw_only=True)
class Privileged(Step):
    admin = True

    @abstractmethod
    def operation(self) -> Operation: ...

    def commands(self) -> list[list[str]]:
        return self.operation().commands()

    def run(self, context: Context) -> None:
        self.perform(context)

    def perform(self, context: Context) -> Outcome:
        return context.elevation.perform(self.operation(), context.log)


@dataclass(frozen=True, kw_only=True)
class Elevate(Privileged):
    """An operation, and a look at the machine that tells whether it has had its effect."""

    make: Callable[[], Operation]
    check: Callable[[], bool] | None = None

    def operation(self) -> Operation:
        return self.make()

    def is_done(self) -> bool | None:
        return self.check() if self.check else None

    def run(self, context: Context) -> None:
        self.perform(context)
        if self.is_done() is False:
            message = _("The installer ended without an error, but its result is not there.")
            raise WizardError("installer-failed", message, _("Restart the computer, then retry."))


@dataclass(frozen=True, kw_only=True)
class ByHand(Step):
    """Something that only the student can do, with instructions and a check."""

    instructions: str
    check: Callable[[], bool]

    def run(self, context: Context) -> None:
        if not self.check():
            raise WizardError("by-hand", self.instructions, _("Then press Retry."))
