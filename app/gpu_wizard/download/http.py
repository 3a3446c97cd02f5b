"""HTTP sessions that trust the system's certificates, and failures that name their cause.

Certificates are always verified; nothing here, and no setting, switches that off.
"""

import json
import os
import re
import ssl
import sys
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import requests
import truststore
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from gpu_wizard import __version__
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.model.network import Network

USER_AGENT = f"gpu-wizard/{__version__}"
TIMEOUT_S = (8.0, 20.0)  # to connect, and between two reads

_LINUX_STORES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs",
    "/etc/ssl/ca-bundle.pem",
)
_LOOPBACK = "localhost,127.0.0.1"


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
        headers = {"Accept-Encoding": "identity"} | (
            {"Range": f"bytes={first_byte}-"} if first_byte else {}
        )
        proxies = dict.fromkeys(("http", "https"), self._proxy) if self._proxy else None
        response = self.request(
            method, url, headers=headers, proxies=proxies, stream=True, timeout=TIMEOUT_S
        )
        if not response.ok:
            response.close()
            response.raise_for_status()
        return response


def tool_variables(network: Network) -> dict[str, str]:
    """For uv, rattler and Julia, which read only variables, and know no Linux without a store."""
    bare = sys.platform == "linux" and not any(Path(store).exists() for store in _LINUX_STORES)
    bundle = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE")
    variables = {"SSL_CERT_FILE": bundle or (DEFAULT_CA_BUNDLE_PATH if bare else "")}
    system = getproxies()  # the variables, or else the settings of Windows or macOS
    for scheme in ("http", "https"):
        proxy = network.proxy or system.get(scheme, "")
        variables |= dict.fromkeys((f"{scheme}_proxy", f"{scheme.upper()}_PROXY"), proxy)
    if system and not network.proxy:
        variables["NO_PROXY"] = system.get("no", _LOOPBACK)
    return {name: value for name, value in variables.items() if value}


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
            with Session(network) as session, session.ask(url) as response:
                if is_page(response) and not re.search(
                    r"\.(whl|conda|zst|tar\.gz)|simple", response.text
                ):
                    raise LoginPage(url)
    except requests.RequestException as found:
        if getattr(found.response, "status_code", None) != requests.codes.not_found:
            return failure(url, found, error.problem.details)
    return error


def failure(url: str, error: Exception, details: str = "") -> WizardError:
    said, status = str(error), getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, LoginPage) or status == 511:
        cause, message = "captive-portal", _("A web page came in place of the file from {host}.")
        remedy = _("Open a browser and log in to the network, then retry.")
    elif isinstance(error, requests.exceptions.ProxyError) or status == 407 or "SOCKS" in said:
        cause, message = (
            "proxy-misconfigured",
            _("The proxy does not answer, or will not connect to {host}."),
        )
        remedy = _(
            "Start the proxy program, correct its address (it usually "
            "begins with http://), or switch it off."
        )
    elif re.search("has expired|not yet valid|validity period", said):
        cause, message = "wrong-clock", _("The certificate of {host} is not valid on {date}.")
        remedy = _("If that is not today’s date, set the computer’s clock, then retry.")
    elif "CERTIFICATE_VERIFY_FAILED" in said or "CertVerification" in said:
        cause, message = "ssl-certificate", _("The certificate of {host} is not trusted.")
        remedy = _(
            "Log in to the network if it asks for that, or install its certificate in the system."
        )
    elif status:
        cause, message = "download-refused", _("{host} refused the request with status {status}.")
        remedy = _("Try again later, or use a mirror.")
    else:
        cause, message = "download-timeout", _("The connection to {host} failed.")
        remedy = _("Check the network or use a mirror, then retry. What has arrived is kept.")
    message = message.format(
        host=urlsplit(url).hostname, status=status, date=time.strftime("%Y-%m-%d")
    )
    return WizardError(
        cause, message, remedy, re.sub(r"(?<=://)[^/\s]+@", "", f"{details}\n{said}".strip())
    )


def _context() -> ssl.SSLContext:
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
