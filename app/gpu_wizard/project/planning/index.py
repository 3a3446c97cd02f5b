"""The releases of each package on PyPI, or on another page of links, for one system."""

import re
import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from gpu_wizard.base import Cancelled, WizardError
from gpu_wizard.base.wheel_tags import allows_python, fits_python, fits_system
from gpu_wizard.download.failures import status_of
from gpu_wizard.download.http import CONNECTIONS
from gpu_wizard.download.listings import ABSENT, File, Listings
from gpu_wizard.environments import wheels
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Listing

Answer = TypeVar("Answer")

_ARCHIVE = re.compile(r"(.+?)-(\d[^-]*(?:-\w+)?)\.(tar\.gz|tar\.bz2|tgz|zip)", re.IGNORECASE)


@dataclass(eq=False)
class Release:
    name: str
    version: Version
    origin: str = "pypi"  # or who else lists it
    uploaded: str = ""
    wheels: list[File] = field(default_factory=list)  # for this system, and any Python
    archive: File | None = None
    is_compiled: bool = False  # it has such wheels, for any system

    @cached_property
    def date(self) -> date | None:
        with suppress(ValueError):
            return date.fromisoformat(self.uploaded[:10])
        return None

    @cached_property
    def is_yanked(self) -> bool:
        return all(file.yanked for file in (*self.wheels, *filter(None, [self.archive])))

    @property
    def is_source_only(self) -> bool:
        return bool(self.archive) and not (self.wheels or self.is_compiled)

    def wheel_for(self, python: str) -> File | None:
        for file in self.wheels:
            _rest, interpreters, abis, _systems = file.filename.rsplit("-", 3)
            fits = fits_python(interpreters, abis, python)
            if fits and allows_python(file.requires_python, python):
                return file
        return None


class Index:
    """Each question is asked once, by whichever thread gets to it first."""

    def __init__(
        self, machine: Machine, network: Network, scratch: Path, cancel: threading.Event
    ) -> None:
        self.machine, self.network, self.scratch, self.cancel = machine, network, scratch, cancel
        self.listings = Listings(network, cancel)
        self._pool = ThreadPoolExecutor(CONNECTIONS)
        self._answers: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}
        self._silent: set[tuple[str, str]] = set()
        self._is_closed = False

    def close(self) -> None:
        """What was being read ahead is dropped. It may be writing into the scratch folder."""
        self._is_closed = True
        self._pool.shutdown(cancel_futures=True)
        self.listings.close()

    def once(self, key: Hashable, work: Callable[[], Answer]) -> Answer:
        if self.cancel.is_set() or self._is_closed:
            raise Cancelled
        if key not in self._answers:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._answers:
                    self._answers[key] = work()
        answer: Answer = self._answers[key]
        return answer

    def ahead(self, work: Callable[..., object], *arguments: object) -> None:
        """Starts it in the background. If it fails, whoever needs the answer fails likewise."""
        with suppress(RuntimeError):  # closed
            self._pool.submit(work, *arguments)

    def releases(self, name: str) -> list[Release]:
        """On PyPI, oldest first."""
        return self.once(name, lambda: self.grouped(self.page("pypi", f"{name}/"), name, "pypi"))

    def page(self, source: str, path: str) -> list[File]:
        """From the origin if it answers, since mirrors may lack the dates or the package."""

        def read() -> list[File]:
            known, lacking, failures = self.network.addresses(source), list[str](), []
            addresses = sorted(known, key=lambda address: (source, address) in self._silent)
            for address in (*addresses, addresses[-1]):  # the last has a second try
                if lacking and (address in lacking or (source, address) in self._silent):
                    break
                try:
                    url = address or self.once(("address",), wheels.default_index)
                    return self.listings.page(f"{url}/{path}", absent=()) or []
                except WizardError as error:
                    if (status := status_of(error)) not in ABSENT:
                        self._silent.add((source, address))
                        failures.append(error)
                    elif address == known[0] and status != 403:  # which a firewall says too
                        return []
                    else:
                        lacking.append(address)
            if lacking:
                return []
            raise failures[0]

        return self.once((source, path), read) if source != "pypi" else read()

    def grouped(self, files: Iterable[File], name: str, origin: str) -> list[Release]:
        """One package's releases among these files, oldest first."""
        platform, system_version = self.machine.platform, self.machine.system_version
        found: dict[str, Release] = {}
        compiled_prefix = "/"  # "NAME-VERSION-" of the last compiled release; no name has a "/"
        for file in files:  # tens of thousands, most of them wheels for other systems
            tags = file.filename.rpartition("-")[2]
            is_wheel = tags.endswith(".whl")
            fits = is_wheel and fits_system(tags, platform, system_version)
            if is_wheel and not fits and file.filename.startswith(compiled_prefix):
                continue
            spelled, version = _name_and_version(file.filename)
            if _canonical(spelled) != name:
                continue
            if not (release := found.get(version)):
                try:
                    release = found[version] = Release(name, Version(version), origin)
                except InvalidVersion:
                    continue
            release.uploaded = min(release.uploaded or "9", file.upload_time or "")
            if not is_wheel:
                release.archive = file
                continue
            if tags != "any.whl":
                release.is_compiled, compiled_prefix = True, f"{spelled}-{version}-"
            if fits:
                release.wheels.append(file)
        return sorted(found.values(), key=lambda release: (release.version, bool(release.wheels)))

    def framework_page(self, listing: Listing, name: str) -> list[File]:
        """A page for each package or, on some mirrors, one flat list for each build."""
        folder, package = listing.folder_and_package
        if package not in ("", name):
            return []
        files = self.page(listing.source, listing.path)
        return files or (self.page(listing.source, f"{folder}/") if folder else [])

    def elsewhere(self, url: str, name: str) -> list[Release]:
        """On an index, or a page of links, that the project names."""
        with suppress(WizardError):
            files = self.listings.page(f"{url.rstrip('/')}/{name}/")
            files = files or self.once(("page", url), lambda: self.listings.page(url))
            return self.grouped(files or [], name, "project")
        return []

    def metadata(self, file: File) -> str | None:
        def read() -> str | None:
            with suppress(WizardError):  # one dropped connection should not cost the whole plan
                return self.listings.metadata(file)
            return self.listings.metadata(file)

        return self.once(("metadata", file.url), read)

    def exists(self, url: str) -> bool:
        """A host that did not answer once is not waited for again."""
        host = ("makers", urlsplit(url).netloc)
        if host in self._silent:
            return False
        try:
            return self.listings.exists(url)
        except WizardError:
            self._silent.add(host)
            return False


_canonical = cache(canonicalize_name)


def _name_and_version(file_name: str) -> tuple[str, str]:
    """Empty for a file that is neither a wheel nor a source archive."""
    if file_name.endswith(".whl") and len(pieces := file_name.split("-")) in (5, 6):
        return pieces[0], pieces[1]
    archive = _ARCHIVE.fullmatch(file_name)
    return (archive[1], archive[2]) if archive else ("", "")
