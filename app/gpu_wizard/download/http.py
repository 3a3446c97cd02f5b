"""HTTP sessions that trust the system's certificates, and failures that name their cause.

Certificates are always verified; nothing here, and no setting, switches that off.
"""

import json
import os
import re
import ssl
import sys
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
import truststore
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.exceptions import HTTPError

from gpu_wizard import __version__
from gpu_wizard.base import WizardError
from gpu_wizard.download import lookups, patience
from gpu_wizard.download.failures import LoginPage, failure, status_of
from gpu_wizard.model.network import LINUX_STORES, Network, authorization, without_login

__all__ = ["LoginPage", "failure"]

USER_AGENT = f"gpu-wizard/{__version__}"
TIMEOUT_S = (8.0, 20.0)  # to connect, and between two reads
CONNECTIONS = 24  # that threads may have open through one session
NETWORK_ERRORS = (requests.RequestException, HTTPError)
_SHORT_BYTES = 2**14
_SIGNS_OF_AN_INDEX = r"\.(whl|conda|zst|tar\.gz)|simple"


class _LinuxTrust(ssl.SSLContext):
    """Reads each file of certificates once. truststore takes 40 ms for every connection."""

    def __init__(self, _protocol: int) -> None:
        self._lock, self._loaded = threading.Lock(), set[str]()

    def load_verify_locations(
        self, cafile: Any = None, capath: Any = None, cadata: Any = None
    ) -> None:
        with self._lock:
            if (place := os.path.realpath(cafile or capath)) not in self._loaded:
                super().load_verify_locations(cafile, capath, cadata)
                self._loaded.add(place)

    def wrap_socket(self, *arguments: Any, **options: Any) -> ssl.SSLSocket:
        usual = ssl.get_default_verify_paths()  # which follow SSL_CERT_FILE and SSL_CERT_DIR
        if file := usual.cafile or next(filter(os.path.isfile, LINUX_STORES), None):
            with suppress(ssl.SSLError):  # an empty or damaged one trusts nobody
                self.load_verify_locations(file)
        if usual.capath:
            self.load_verify_locations(capath=usual.capath)
        return super().wrap_socket(*arguments, **options)


class _Plain(HTTPAdapter):
    def proxy_headers(self, proxy: str) -> dict[str, str]:
        """requests' own fails on a password outside Latin-1."""
        return {"Proxy-Authorization": login} if (login := authorization(proxy)) else {}


class _SystemTrust(_Plain):
    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, ssl_context=_context(), **kwargs)
        self.poolmanager.pool_classes_by_scheme = {
            "http": HTTPConnectionPool,
            "https": lookups.Pool,
        }

    def proxy_manager_for(self, proxy: str, **kwargs: Any) -> Any:
        return super().proxy_manager_for(proxy, ssl_context=_context(), **kwargs)


class Session(requests.Session):
    def __init__(self, network: Network, cancel: threading.Event | None = None) -> None:
        super().__init__()
        self._network, self._cancel = network, cancel or threading.Event()
        self._settings: dict[tuple[str, str], Any] = {}
        self.mount("http://", _Plain(pool_maxsize=CONNECTIONS))
        self.mount("https://", _SystemTrust(pool_maxsize=CONNECTIONS))
        self.headers["User-Agent"] = USER_AGENT

    def merge_environment_settings(self, url: Any, *arguments: Any, **options: Any) -> Any:
        """Once for each host, since requests reads the whole environment twice for it."""
        if (host := urlsplit(url)[:2]) not in self._settings:
            self._settings[host] = super().merge_environment_settings(url, *arguments, **options)
        return self._settings[host]

    def ask(self, url: str, method: str = "GET", first_byte: int = 0) -> requests.Response:
        """The body is left unread. Raises for a refusal."""
        headers = {"Range": f"bytes={first_byte}-"} if first_byte else {}
        return self.open(url, method, headers | {"Accept-Encoding": "identity"})

    def open(self, url: str, method: str, headers: dict[str, str]) -> requests.Response:
        return patience.in_time(lambda: self._open(url, method, headers), self._cancel)

    def body(self, response: requests.Response, most_bytes: int = 0) -> bytes:
        return patience.body_of(response, most_bytes or patience.LARGEST_PAGE_BYTES, self._cancel)

    def text(self, response: requests.Response) -> str:
        return self.body(response).decode("utf-8", "replace")

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        """requests would read all of a redirect's body into memory."""
        if (target := super().get_redirect_target(resp)) and not _is_short(resp):
            resp.raw.close()
        return target

    def _open(self, url: str, method: str, headers: dict[str, str]) -> requests.Response:
        url, proxy = self._network.with_password(url), self._network.proxy

        def log_in(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = authorization(url)
            return request

        response = self.request(
            method,
            without_login(url),
            headers=headers,
            auth=log_in if authorization(url) else None,  # which leaves it to ~/.netrc
            proxies=dict.fromkeys(("http", "https"), proxy) if proxy else None,
            stream=True,
            timeout=TIMEOUT_S,
        )
        if not response.ok:
            if _is_short(response):
                response.raw.drain_conn()  # so that the connection can be used again
            response.close()
            response.raise_for_status()
        return response


def get_json(url: str, network: Network, cancel: threading.Event | None = None) -> Any:
    try:
        with Session(network, cancel) as session, session.ask(url) as response:
            if (body := session.body(response)).lstrip().startswith(b"<"):
                raise LoginPage(url)
            return json.loads(body)  # which, unlike response.json(), skips a BOM
    except (*NETWORK_ERRORS, ValueError) as error:
        raise failure(url, error) from error


def get_page(url: str, network: Network, cancel: threading.Event | None = None) -> str:
    try:
        with Session(network, cancel) as session, session.ask(url) as response:
            return session.text(response)
    except NETWORK_ERRORS as error:
        raise failure(url, error) from error


def size_of(url: str, network: Network) -> int | None:
    try:
        with Session(network) as session, session.ask(url, "HEAD") as response:
            return None if is_page(response) else int(response.headers["Content-Length"])
    except (requests.RequestException, KeyError, ValueError):
        return None


def is_page(response: requests.Response) -> bool:
    return "text/html" in response.headers.get("Content-Type", "")


def diagnosed(
    error: WizardError, network: Network, address: str = "", cancel: threading.Event | None = None
) -> WizardError:
    """A tool's network errors are obscure, so we try the same address ourselves."""
    named = re.search(r"https?://[^\s`'\")]+", error.problem.details)
    url = named[0] if named else address
    try:
        if url:
            with Session(network, cancel) as session, session.ask(url) as page:
                if is_page(page) and not re.search(_SIGNS_OF_AN_INDEX, session.text(page)):
                    raise LoginPage(url)
    except NETWORK_ERRORS as found:
        if status_of(found) != requests.codes.not_found:
            return failure(url, found, error.problem.details)
    return error


def _is_short(response: requests.Response) -> bool:
    return response.raw.length_remaining in range(_SHORT_BYTES)


def _context() -> ssl.SSLContext:
    kind = _LinuxTrust if sys.platform == "linux" else truststore.SSLContext
    return kind(ssl.PROTOCOL_TLS_CLIENT)
