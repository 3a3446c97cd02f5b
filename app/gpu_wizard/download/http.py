"""HTTP sessions that trust the system's certificates, and failures that name their cause.

Certificates are always verified; nothing here, and no setting, switches that off.
"""

import json
import os
import re
import ssl
import sys
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
import truststore
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool

from gpu_wizard import __version__
from gpu_wizard.base import WizardError, _
from gpu_wizard.download import lookups
from gpu_wizard.model.network import LINUX_STORES, Network

USER_AGENT = f"gpu-wizard/{__version__}"
TIMEOUT_S = (8.0, 20.0)  # to connect, and between two reads
CONNECTIONS = 24  # that threads may have open through one session
_SHORT_BYTES = 2**14


class LoginPage(requests.RequestException):
    """A web page came in place of a file."""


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


class _SystemTrust(HTTPAdapter):
    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, ssl_context=_context(), **kwargs)
        self.poolmanager.pool_classes_by_scheme = {
            "http": HTTPConnectionPool,
            "https": lookups.Pool,
        }

    def proxy_manager_for(self, proxy: str, **kwargs: Any) -> Any:
        return super().proxy_manager_for(proxy, ssl_context=_context(), **kwargs)


class Session(requests.Session):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self._proxy = network.proxy
        self._settings: dict[tuple[str, str], Any] = {}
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
        proxies = dict.fromkeys(("http", "https"), self._proxy) if self._proxy else None
        response = self.request(
            method, url, headers=headers, proxies=proxies, stream=True, timeout=TIMEOUT_S
        )
        if not response.ok:
            if response.raw.length_remaining in range(_SHORT_BYTES):
                response.raw.drain_conn()  # so that the connection can be used again
            response.close()
            response.raise_for_status()
        return response


def get_json(url: str, network: Network) -> Any:
    try:
        with Session(network) as session, session.ask(url) as response:
            if response.content.lstrip().startswith(b"<"):
                raise LoginPage(url)
            return json.loads(response.content)  # which, unlike response.json(), skips a BOM
    except (requests.RequestException, ValueError) as error:
        raise failure(url, error) from error


def get_page(url: str, network: Network) -> str:
    try:
        with Session(network) as session, session.ask(url) as response:
            return response.text
    except requests.RequestException as error:
        raise failure(url, error) from error


def size_of(url: str, network: Network) -> int | None:
    try:
        with Session(network) as session, session.ask(url, "HEAD") as response:
            return None if is_page(response) else int(response.headers["Content-Length"])
    except (requests.RequestException, KeyError, ValueError):
        return None


def is_page(response: requests.Response) -> bool:
    return "text/html" in response.headers.get("Content-Type", "")


def diagnosed(error: WizardError, network: Network, address: str = "") -> WizardError:
    """A tool's network errors are obscure, so we try the same address ourselves."""
    named = re.search(r"https?://[^\s`'\")]+", error.problem.details)
    url = named[0] if named else address
    try:
        if url:
            with Session(network) as session, session.ask(url) as page:
                if is_page(page) and not re.search(r"\.(whl|conda|zst|tar\.gz)|simple", page.text):
                    raise LoginPage(url)
    except requests.RequestException as found:
        if getattr(found.response, "status_code", None) != requests.codes.not_found:
            return failure(url, found, error.problem.details)
    return error


def failure(url: str, error: Exception, details: str = "") -> WizardError:
    said, status = str(error), getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, LoginPage) or status == 511:
        cause, message = "captive-portal", _("{host} sent a web page instead of the file.")
        remedy = _("Your network may need you to log in. Open a browser and log in, then retry.")
    elif isinstance(error, requests.exceptions.ProxyError) or status == 407 or "SOCKS" in said:
        cause = "proxy-misconfigured"
        message = _("The proxy is not responding, or it cannot connect to {host}.")
        remedy = _(
            "Start your proxy app, check the proxy address (it usually starts with http://), "
            "or turn the proxy off."
        )
    elif re.search("has expired|not yet valid|validity period", said):
        cause = "wrong-clock"
        message = _(
            "The security certificate for {host} is not valid on this computer’s date, {date}."
        )
        remedy = _("If that is not today’s date, correct the computer’s clock, then retry.")
    elif "CERTIFICATE_VERIFY_FAILED" in said or "CertVerification" in said:
        cause, message = "ssl-certificate", _("The security certificate for {host} is not trusted.")
        remedy = _(
            "If your network needs you to log in, do that first. Otherwise, "
            "install the network’s certificate on this computer."
        )
    elif status:
        cause, message = "download-refused", _("{host} refused the request (error {status}).")
        remedy = _("Try again later, or use a mirror.")
    else:
        cause, message = "download-timeout", _("Could not connect to {host}.")
        remedy = _(
            "Check your connection or use a mirror, then retry. Your download progress is saved."
        )
    host, today = urlsplit(url).hostname, time.strftime("%Y-%m-%d")
    details = re.sub(r"(?<=://)[^/\s]+@", "", f"{details}\n{said}".strip())
    return WizardError(cause, message.format(host=host, status=status, date=today), remedy, details)


def _context() -> ssl.SSLContext:
    kind = _LinuxTrust if sys.platform == "linux" else truststore.SSLContext
    return kind(ssl.PROTOCOL_TLS_CLIENT)
