"""The addresses that can supply a file, and what is known about each one's speed."""

import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from html import unescape
from urllib.parse import unquote, urljoin, urlsplit

import requests
import urllib3

from gpu_wizard.download import http
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import Network

NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)

_RACE_BYTES, _RACE_S = 2**19, 2.0
_LONGEST_WAIT_S = 300


@dataclass
class Host:
    """Shared by all files that come from one address."""

    bytes_per_s: float = 0
    connections: int = 0
    not_before: float = 0  # on the monotonic clock, as Retry-After asks

    def back_off(self, retry_after: str) -> None:
        seconds = 5.0
        with suppress(ValueError, TypeError):
            asked = retry_after.strip()
            if asked.isdecimal():
                seconds = int(asked)
            else:
                seconds = parsedate_to_datetime(asked).timestamp() - time.time()
        self.not_before = time.monotonic() + min(seconds, _LONGEST_WAIT_S)


@dataclass
class Route:
    """One way to one file."""

    url: str
    host: Host
    listing: str = ""  # a page that links to the file, should `url` be a wrong guess
    failures: int = 0
    error: Exception | None = field(default=None, repr=False)

    def follow_listing(self, session: http.Session, file_name: str) -> bool:
        listing, self.listing = self.listing, ""
        with suppress(*NETWORK_ERRORS), session.ask(listing) as page:
            for link in map(unescape, re.findall(r'href="([^"#]+)', page.text)):
                if unquote(link).rpartition("/")[2] == file_name:
                    self.url = urljoin(page.url, link)
                    return True
        return False


class MirrorSelector:
    def __init__(self, network: Network) -> None:
        self._network, self._hosts = network, dict[tuple[str, str], Host]()

    def routes(self, artifact: Artifact) -> list[Route]:
        """Mirrors first, and only where a hash will judge the bytes that they supply."""
        listings = {}
        if artifact.sha256 and artifact.path:
            for mirror in self._network.mirrors_of(artifact.source):
                if artifact.source == "pypi":  # most mirrors keep /packages/ beside /simple/
                    url = f"{mirror.removesuffix('/simple')}/{artifact.path}"
                    listings[url] = f"{mirror}/{artifact.package}/"
                else:
                    listings[f"{mirror}/{artifact.path}"] = ""
        listings.setdefault(artifact.url, "")
        return [Route(url, self._host(artifact, url), page) for url, page in listings.items()]

    def _host(self, artifact: Artifact, url: str) -> Host:
        return self._hosts.setdefault((artifact.source, urlsplit(url).netloc), Host())

    def measure(self, artifacts: Iterable[Artifact]) -> None:
        """Races each source's hosts on the start of its largest file, until one is through."""
        by_size = sorted(artifacts, key=lambda artifact: artifact.size_bytes or 0)
        largest = {artifact.source: artifact for artifact in by_size}
        for artifact in largest.values():
            routes = self.routes(artifact)
            if len(routes) > 1 and (artifact.size_bytes or 0) > 2 * _RACE_BYTES:
                over = threading.Event()
                for route in routes:
                    threading.Thread(target=self._run, args=(route, over), daemon=True).start()
                over.wait(_RACE_S)
                over.set()

    def _run(self, route: Route, over: threading.Event) -> None:
        started, received = time.monotonic(), 0
        session = http.Session(self._network)
        with suppress(*NETWORK_ERRORS), session, session.ask(route.url) as response:
            is_file = not http.is_page(response)
            while is_file and not over.is_set() and (chunk := response.raw.read1(2**16)):
                received += len(chunk)
                route.host.bytes_per_s = received / max(time.monotonic() - started, 1e-3)
                if received >= _RACE_BYTES:
                    over.set()
