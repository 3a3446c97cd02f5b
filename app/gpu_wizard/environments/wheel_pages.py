"""The wheels on a framework's own pages, such as PyTorch's.

uv knows one way to each such file, and downloads all of it if the page gives no hash. So we read
the pages ourselves, and show uv wheels that hold only their requirements. Which pages of a maker's
index matter is learned from those requirements.
"""

import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from packaging.metadata import parse_email
from packaging.requirements import Requirement

from gpu_wizard.base import WizardError, _
from gpu_wizard.base.requirements import valid
from gpu_wizard.download import http
from gpu_wizard.download.failures import status_of
from gpu_wizard.download.listings import ABSENT, File, Listings, metadata_in, source_metadata_in
from gpu_wizard.download.routes import MirrorSelector
from gpu_wizard.engine.context import Context, is_unsolvable
from gpu_wizard.environments import page_standins
from gpu_wizard.environments.downloading import fetch
from gpu_wizard.environments.fallback import Lacking, from_any_address
from gpu_wizard.environments.listed_wheels import Release, best_wheels, source_only, with_known_hash
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Listing, Recipe

_LARGEST_SPAN_BYTES = 2**20  # from a host that ignores Range, more is the downloader's job
_NO_VERSION = re.compile(
    r"there (?:is no version|are no versions) of ([\w.-]+)(?:\[.*?\])?(==\S+)?"
)


class WheelPages:
    def __init__(self, recipe: Recipe, context: Context) -> None:
        self._recipe, self._context = recipe, context
        self._wheels: dict[Release, Artifact] = {}
        self._metadata: dict[Release, str] = {}
        self._pages: dict[str, list[File]] = {}  # by address
        self._owned: set[str] = set()  # the packages whose pages on a maker's index were read
        self._followed: set[Requirement] = set()
        self._options: list[str] = []
        wanted = [one for one in valid(recipe.wheels) if not one.url]
        self._read([one for one in recipe.wheel_pages if not one.packages], wanted)
        self._follow(wanted)

    def get(self, release: Release) -> Artifact | None:
        return self._wheels.get(release)

    def owner(self, package: str) -> Listing | None:
        return next((one for one in self._recipe.wheel_pages if one.owns(package)), None)

    def options(self) -> list[str]:
        """For uv. A release whose requirements have not been read yet seems to have none."""
        if (self._wheels or self._owned) and not self._options:
            # A new folder each time, because uv remembers a wheel by its path.
            folder = Path(tempfile.mkdtemp(dir=self._context.home.temp))
            self._options = page_standins.write(self._wheels, self._metadata, self._owned, folder)
        return self._options

    def learn(self, picked: Iterable[Release]) -> bool:
        """Reads the requirements of these. True if any were new, so that uv must think again."""
        picked = list(picked)
        unread = [one for one in picked if one in self._wheels and one not in self._metadata]
        for release in unread:
            self._wheels[release], self._metadata[release] = self._inspected(self._wheels[release])
            self._follow(_requirements_in(self._metadata[release], ()))
            self._options = []
        return self._read_owned([Requirement(name) for name, _version in picked]) or bool(unread)

    def learn_from(self, error: WizardError) -> bool:
        """Some other package may need one of the maker's, for which uv has asked PyPI in vain."""
        words = re.findall(r"\w[\w-]*\w", error.problem.details)
        return is_unsolvable(error.problem) and self._read_owned(list(valid(words)))

    def lack_in(self, error: WizardError) -> WizardError | None:
        """Says so if it is the maker's index that lacks something."""
        for name, version in _NO_VERSION.findall(" ".join(error.problem.details.split())):
            if owner := self.owner(name):
                message = _("{host} has no {package} for this system and Python {python}.").format(
                    host=urlsplit(self._context.network.origin(owner.source)).hostname,
                    package=name + version.rstrip(",."),
                    python=self._recipe.python,
                )
                remedy = _("Try another version of the framework or of Python.")
                return WizardError.of(replace(error.problem, message=message, remedy=remedy))
        return None

    def _follow(self, requirements: Iterable[Requirement]) -> None:
        """Reads ahead what uv will probably need. It would otherwise run once for each layer."""
        wanted = list(requirements)
        while wanted := [it for it in wanted if self.owner(it.name) and it not in self._followed]:
            self._followed.update(wanted)
            self._read_owned(wanted)
            wanted = [
                need
                for one in wanted
                for release in _newest(self._metadata, one)
                for need in _requirements_in(self._metadata[release], one.extras)
            ]

    def _read_owned(self, wanted: list[Requirement]) -> bool:
        """True if any of their pages was new."""
        names = dict.fromkeys(one.name for one in wanted if one.name not in self._owned)
        pages = {name: owner.page_of(name) for name in names if (owner := self.owner(name))}
        self._read(list(pages.values()), wanted)
        self._owned.update(pages)
        return bool(pages)

    def _read(self, listings: list[Listing], wanted: list[Requirement]) -> None:
        for source in dict.fromkeys(listing.source for listing in listings):
            own = [listing for listing in listings if listing.source == source]
            from_any_address(source, partial(self._read_at, own, wanted), self._context)
            self._options = []

    def _read_at(self, listings: list[Listing], wanted: list[Requirement], address: str) -> None:
        wheels, likely = self._listed(address, listings), list[Release]()
        names = {listing.folder_and_package[1] for listing in listings}
        is_origin = address == self._context.network.origin(listings[0].source)
        for one in (one for one in wanted if one.name in names):
            newest = _newest(wheels, one)
            if not (newest or is_origin or _is_for_some_systems(one)):
                message = _("The mirror {host} does not have {package} yet.")
                package = f"{one.name}{one.specifier}"
                message = message.format(host=urlsplit(address).hostname, package=package)
                remedy = _("Try again later, or add another mirror.")
                raise Lacking("download-refused", message, remedy)
            likely += newest
        # Read now, so that an address whose files cannot be had gives way to the next.
        inspected = {release: self._inspected(wheels[release]) for release in dict.fromkeys(likely)}
        self._wheels |= wheels
        for release, (wheel, metadata) in inspected.items():
            self._wheels[release], self._metadata[release] = wheel, metadata

    def _listed(self, address: str, listings: list[Listing]) -> dict[Release, Artifact]:
        """From each package's own page or, on some mirrors, from one flat list."""
        refusals, found = list[WizardError](), {}
        with closing(Listings(self._context.network, self._context.cancel)) as reader:

            def files_on(path: str) -> list[File]:
                if (url := f"{address}/{path}") not in self._pages:
                    try:
                        files = reader.page(url, absent=()) or []
                    except WizardError as error:
                        if status_of(error) not in ABSENT:
                            raise
                        files = []
                        refusals.append(error)
                    endings = (".whl", ".tar.gz")
                    self._pages[url] = [it for it in files if it.filename.endswith(endings)]
                return self._pages[url]

            for listing in listings:
                folder, name = listing.folder_and_package
                files = files_on(listing.path) or (files_on(f"{folder}/") if folder else [])
                sources = source_only(files) if self.owner(name) else {}
                for release, file in (sources | best_wheels(files, self._recipe)).items():
                    if name in ("", release[0]):
                        with suppress(ValueError):  # a name that no file of ours may have
                            found[release] = _artifact(release, file, listing, address)
        if not any(files for url, files in self._pages.items() if url.startswith(f"{address}/")):
            raise refusals[0] if refusals else http.failure(address, http.LoginPage(address))
        return found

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
        with path.open("rb") as stream:
            metadata = source_metadata_in(stream) if wheel.is_source else metadata_in(stream)
        if not metadata:
            message = _("{file} could not be unpacked.").format(file=wheel.file_name)
            raise WizardError("bad-archive", message)
        return replace(wheel, size_bytes=path.stat().st_size), metadata


def _requirements_in(metadata: str, extras: Collection[str]) -> Iterator[Requirement]:
    """For any system, since a page too many does no harm."""
    for requirement in valid(parse_email(metadata)[0].get("requires_dist", ())):
        belongs_to = re.findall(r'extra == "(.*?)"', str(requirement.marker))
        if not belongs_to or not set(extras).isdisjoint(belongs_to):
            yield requirement


def _is_for_some_systems(requirement: Requirement) -> bool:
    return not re.fullmatch(r'(extra == "[^"]*")?', str(requirement.marker or ""))


def _newest(releases: Iterable[Release], wanted: Requirement) -> list[Release]:
    own = (one for one in releases if one[0] == wanted.name)
    return sorted(one for one in own if wanted.specifier.contains(one[1], True))[-1:]


def _artifact(release: Release, file: File, listing: Listing, address: str) -> Artifact:
    """A mirror has the file in the same place below its address, or else beside its page."""
    folder, package = listing.folder_and_package
    place = f"{folder or package or urlsplit(file.url).path.split('/')[-2]}/{file.filename}"
    path, top = unquote(urlsplit(file.url).path), unquote(urlsplit(address).path) + "/"
    if package and top != "/" and path.startswith(top):
        place = path.removeprefix(top)
    return Artifact(
        kind="wheel",
        package=release[0],
        version=str(release[1]),
        file_name=file.filename,
        url=file.url,
        source=listing.source,
        path=quote(place),
        listed_at=address,
        size_bytes=file.size,
        sha256=file.hashes.sha256 or None,
    )
