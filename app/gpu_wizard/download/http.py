"""HTTP sessions that trust the system's certificates, and failures that name their cause.

Certificates are always verified; nothing here, and no setting, switches that off.
"""

import json
import re
import ssl
import time
from typing import Any
from urllib.parse import urlsplit

import requests
import truststore
from requests.adapters import HTTPAdapter

from gpu_wizard import __version__
from gpu_wizard.base import WizardError, _
from gpu_wizard.model.network import Network

USER_AGENT = f"gpu-wizard/{__version__}"
TIMEOUT_S = (8.0, 20.0)  # to connect, and between two reads


class LoginPage(requests.RequestException):
    """A web page came in place of a file."""


class _SystemTrust(HTTPAdapter):
    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, ssl_context=_context(), **kwargs)

    def proxy_manager_for(self, proxy: str, **kwargs: Any) -> Any:
        return super().proxy_manager_for(proxy, ssl_context=_context(), **kwargs)


class Session(requests.Session):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self._proxy = network.proxy
        self.mount("https://", _SystemTrust())
        self.headers["User-Agent"] = USER_AGENT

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
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
