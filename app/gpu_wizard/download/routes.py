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

from gpu_wizard.download import http
from gpu_wizard.download.http import NETWORK_ERRORS
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import Network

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
    is_spare: bool = False  # only for when the others fail
    failures: int = 0
    error: Exception | None = field(default=None, repr=False)

    def follow_listing(self, session: http.Session, file_name: str) -> bool:
        listing, self.listing = self.listing, ""
        with suppress(*NETWORK_ERRORS), session.ask(listing) as page:
            for link in map(unescape, re.findall(r'href="([^"#]+)', session.text(page))):
                if unquote(link).rpartition("/")[2] == file_name:
                    self.url = urljoin(page.url, link)
                    return True
        return False


def pypi_path(url: str) -> str:
    """Under a mirror. If the index has another layout, a guess that the mirror's page corrects."""
    path = urlsplit(url).path
    _start, found, rest = path.rpartition("/packages/")
    return f"packages/{rest if found else path.rpartition('/')[2]}"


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
        routes = [Route(url, self._host(artifact, url), page) for url, page in listings.items()]
        # PyTorch's pages link to another host, which has failed alone (pytorch/pytorch#189056).
        if artifact.listed_at and artifact.path and artifact.source != "pypi":
            beside_its_page = f"{artifact.listed_at}/{artifact.path}"
            if unquote(beside_its_page) not in map(unquote, listings):
                host = self._host(artifact, beside_its_page)
                routes.append(Route(beside_its_page, host, is_spare=True))
        return routes

    def _host(self, artifact: Artifact, url: str) -> Host:
        return self._hosts.setdefault((artifact.source, urlsplit(url).netloc), Host())

    def measure(self, artifacts: Iterable[Artifact]) -> None:
        """Races each source's hosts on the start of its largest file, until one is through."""
        by_size = sorted(artifacts, key=lambda artifact: artifact.size_bytes or 0)
        largest = {artifact.source: artifact for artifact in by_size}
        for artifact in largest.values():
            routes = [route for route in self.routes(artifact) if not route.is_spare]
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
