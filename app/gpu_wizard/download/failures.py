"""Names the cause of a failed request."""

import re
import ssl
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

import requests

from gpu_wizard.base import WizardError, _
from gpu_wizard.download.patience import TooLarge, TooSlow

# Windows and macOS word these in the user's language, so only the numbers tell.
_OUT_OF_DATE = (
    *(9, 10),  # OpenSSL's X509_V_ERR_CERT_NOT_YET_VALID and X509_V_ERR_CERT_HAS_EXPIRED
    0x800B0101,  # Windows' CERT_E_EXPIRED, which stands for both
    *(-67819, -67818),  # macOS's errSecCertificateNotValidYet and errSecCertificateExpired
)


class LoginPage(requests.RequestException):
    """A web page came in place of a file."""


def status_of(error: BaseException | None) -> int | None:
    """The server's, if it refused. Also for a failure that was raised from such an error."""
    responses = (getattr(cause, "response", None) for cause in _causes(error))
    return next((int(one.status_code) for one in responses if one is not None), None)


def failure(url: str, error: Exception, details: str = "") -> WizardError:
    said, status = str(error), status_of(error)
    refusals = [one for one in _causes(error) if isinstance(one, ssl.SSLCertVerificationError)]
    if isinstance(error, LoginPage) or status == 511:
        cause, message = "captive-portal", _("{host} sent a web page instead of the file.")
        remedy = _("Your network may need you to log in. Open a browser and log in, then retry.")
    elif any(getattr(one, "verify_code", None) in _OUT_OF_DATE for one in refusals):
        cause = "wrong-clock"
        message = _(
            "The security certificate for {host} is not valid on this computer’s date, {date}."
        )
        remedy = _("If that is not today’s date, correct the computer’s clock, then retry.")
    elif status == 407 or re.search("Tunnel connection failed: 407|SOCKS5 authentication", said):
        cause, message = "proxy-misconfigured", _("The proxy needs a valid name and password.")
        remedy = _("Put them in its address, as in {example}.").format(example="NAME:PASSWORD@HOST")
    elif isinstance(error, requests.exceptions.ProxyError) or "SOCKS" in said:
        cause = "proxy-misconfigured"
        message = _("The proxy is not responding, or it cannot connect to {host}.")
        remedy = _(
            "Start your proxy app, check the proxy address (it usually starts with http://), "
            "or turn the proxy off."
        )
    elif refusals:
        cause, message = "ssl-certificate", _("The security certificate for {host} is not trusted.")
        remedy = _(
            "If your network needs you to log in, do that first. Otherwise, "
            "install the network’s certificate on this computer."
        )
    elif status == 401:
        cause, message = "download-refused", _("{host} needs a valid name and password.")
        remedy = _("Put them in its address, as in {example}.").format(example="NAME:PASSWORD@HOST")
    elif status:
        cause, message = "download-refused", _("{host} refused the request (error {status}).")
        remedy = _("Try again later, or use a mirror.")
    elif isinstance(error, TooLarge):
        cause, message = "download-refused", _("{host} sent a file that is too large to read.")
        remedy = _("Try again later, or use a mirror.")
    else:
        cause, message = "download-timeout", _("Could not connect to {host}.")
        if isinstance(error, TooSlow):
            message = _("{host} is answering too slowly.")
        remedy = _(
            "Check your connection or use a mirror, then retry. Your download progress is saved."
        )
    host, today = urlsplit(url).hostname, time.strftime("%Y-%m-%d")
    details = f"{details}\n{said}".strip()
    return WizardError(cause, message.format(host=host, status=status, date=today), remedy, details)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """requests and urllib3 wrap an error in their own, as an argument or as its cause."""
    found = [error] if error else []
    for one in found:  # which grows
        yield one
        inner = (one.__cause__, getattr(one, "reason", None), *one.args)
        found += [it for it in inner if isinstance(it, BaseException) and it not in found]
