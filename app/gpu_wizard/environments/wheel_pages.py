"""The wheels on a framework's own pages, such as PyTorch's.

uv knows one way to each such file, and downloads all of it if the page gives no hash. So we read
the pages ourselves, and show uv wheels that hold only their requirements.
"""

import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from gpu_wizard.base import WizardError, _
from gpu_wizard.download import http
from gpu_wizard.download.failures import status_of
from gpu_wizard.download.listings import ABSENT, File, Listings, metadata_in
from gpu_wizard.download.routes import MirrorSelector
from gpu_wizard.engine.context import Context
from gpu_wizard.environments.downloading import fetch
from gpu_wizard.environments.fallback import Lacking, from_any_address
from gpu_wizard.environments.listed_wheels import Release, best_wheels, with_known_hash
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Listing, Recipe

_LARGEST_SPAN_BYTES = 2**20  # from a host that ignores Range, more is the downloader's job


class WheelPages:
    def __init__(self, recipe: Recipe, context: Context) -> None:
        self._recipe, self._context = recipe, context
        self._wheels: dict[Release, Artifact] = {}
        self._metadata: dict[Release, str] = {}
        self._folder: Path | None = None
        for source in dict.fromkeys(listing.source for listing in recipe.wheel_pages):
            from_any_address(source, partial(self._read_at, source), context)

    def get(self, release: Release) -> Artifact | None:
        return self._wheels.get(release)

    def options(self) -> list[str]:
        """For uv. A release whose requirements have not been read yet seems to have none."""
        if not self._wheels:
            return []
        if not self._folder:  # a new one each time, because uv remembers a wheel by its path
            self._folder = Path(tempfile.mkdtemp(dir=self._context.home.temp))
            for release, wheel in self._wheels.items():
                _write_stand_in(wheel, self._metadata.get(release), self._folder)
        return ["--find-links", self._folder.name]

    def learn(self, picked: Iterable[Release]) -> bool:
        """Reads the requirements of these. True if any were new, so that uv must think again."""
        unread = [one for one in picked if one in self._wheels and one not in self._metadata]
        for release in unread:
            self._wheels[release], self._metadata[release] = self._inspected(self._wheels[release])
            self._folder = None
        return bool(unread)

    def _read_at(self, source: str, address: str) -> None:
        listings = [listing for listing in self._recipe.wheel_pages if listing.source == source]
        wheels, likely = self._listed(address, listings), list[Release]()
        for wanted in _requirements_on(listings, self._recipe):
            releases = (one for one in wheels if one[0] == wanted.name)
            matching = [one for one in releases if wanted.specifier.contains(one[1], True)]
            if not matching and address != self._context.network.origin(source):
                message = _("The mirror {host} does not have {package} yet.")
                message = message.format(host=urlsplit(address).hostname, package=wanted)
                remedy = _("Try again later, or add another mirror.")
                raise Lacking("download-refused", message, remedy)
            likely += sorted(matching)[-1:]
        # Read now, so that an address whose files cannot be had gives way to the next.
        inspected = {release: self._inspected(wheels[release]) for release in likely}
        self._wheels |= wheels
        for release, (wheel, metadata) in inspected.items():
            self._wheels[release], self._metadata[release] = wheel, metadata

    def _listed(self, address: str, listings: list[Listing]) -> dict[Release, Artifact]:
        """From each package's own page or, on some mirrors, from one flat list."""
        pages, refusals, wheels = dict[str, list[File]](), list[WizardError](), {}
        with closing(Listings(self._context.network, self._context.cancel)) as reader:

            def wheels_on(path: str) -> list[File]:
                if path not in pages:
                    try:
                        pages[path] = reader.page(f"{address}/{path}", absent=()) or []
                    except WizardError as error:
                        if status_of(error) not in ABSENT:
                            raise
                        pages[path] = []
                        refusals.append(error)
                return [file for file in pages[path] if file.filename.endswith(".whl")]

            for listing in listings:
                folder, name = _folder_and_package(listing)
                files = wheels_on(listing.path) or (wheels_on(f"{folder}/") if folder else [])
                for release, file in best_wheels(files, self._recipe).items():
                    if name in ("", release[0]):
                        with suppress(ValueError):  # a name that no file of ours may have
                            wheels[release] = _artifact(release, file, listing, address)
            if not any(map(wheels_on, pages)):
                raise refusals[0] if refusals else http.failure(address, http.LoginPage(address))
        return wheels

    def _inspected(self, wheel: Artifact) -> tuple[Artifact, str]:
        """With its size, and its metadata."""
        context, network = self._context, self._context.network
        silent = context.tally.silent_addresses
        spares = (route.url for route in MirrorSelector(network).routes(wheel) if route.is_spare)
        with closing(Listings(network, context.cancel, _LARGEST_SPAN_BYTES)) as reader:
            for url in (wheel.url, *spares):
                if (host := ("files", urlsplit(url).netloc)) in silent:
                    continue
                try:
                    if metadata := reader.metadata(File.at(url)):
                        size = wheel.size_bytes or http.size_of(url, network)
                        return replace(wheel, size_bytes=size), metadata
                except WizardError as error:
                    context.log(error.problem.message)
                    if error.problem.cause == "download-timeout":
                        silent.add(host)
        # A mirror is believed only for a whole file, which the hash can judge.
        size = wheel.size_bytes or (None if wheel.sha256 else http.size_of(wheel.url, network))
        wheel = with_known_hash(replace(wheel, size_bytes=size), context.cache)
        (wheel,) = fetch([wheel], context.cache, context)
        path = context.cache.path(wheel)
        if not (metadata := metadata_in(path)):
            message = _("{file} could not be unpacked.").format(file=wheel.file_name)
            raise WizardError("bad-archive", message)
        return replace(wheel, size_bytes=path.stat().st_size), metadata


def _folder_and_package(listing: Listing) -> tuple[str, str]:
    """Both are empty for a page that lists everything, as JAX's does."""
    folder, slash, package = listing.path.partition("/")
    return (folder, package.strip("/")) if slash else ("", "")


def _requirements_on(listings: list[Listing], recipe: Recipe) -> list[Requirement]:
    names, found = {_folder_and_package(listing)[1] for listing in listings}, []
    for line in recipe.wheels:
        with suppress(InvalidRequirement):
            if (wanted := Requirement(line)).name in names and not (wanted.url or wanted.marker):
                found.append(wanted)
    return found


def _artifact(release: Release, file: File, listing: Listing, address: str) -> Artifact:
    folder = _folder_and_package(listing)[0] or urlsplit(file.url).path.split("/")[-2]
    return Artifact(
        kind="wheel",
        package=release[0],
        version=str(release[1]),
        file_name=file.filename,
        url=file.url,
        source=listing.source,
        path=f"{folder}/{quote(file.filename)}",
        listed_at=address,
        size_bytes=file.size,
        sha256=file.hashes.sha256 or None,
    )


def _write_stand_in(wheel: Artifact, metadata: str | None, folder: Path) -> None:
    blank = f"Metadata-Version: 2.1\nName: {wheel.package}\nVersion: {wheel.version}\n"
    about = "-".join(wheel.file_name.split("-")[:2]) + ".dist-info"
    with zipfile.ZipFile(folder / wheel.file_name, "w") as stand_in:
        stand_in.writestr(f"{about}/METADATA", metadata or blank)
        stand_in.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
        stand_in.writestr(f"{about}/RECORD", "")
