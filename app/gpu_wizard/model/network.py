"""Sources, their mirrors, and the way to them. An empty address is the tool's own default."""

import base64
import os
import posixpath
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from gpu_wizard.base import BadInput, _, bundled_toml

CHINA = "china"

_PROXY_SCHEMES = ("http", "https", "socks4", "socks5h")
LINUX_STORES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs",
    "/etc/ssl/cert.pem",
    "/etc/ssl/ca-bundle.pem",
)


_known = partial(bundled_toml, "sources.toml")


@dataclass(frozen=True, kw_only=True)
class Network:
    """The fields hold addresses as they were given. The methods give them without passwords."""

    origins: dict[str, str] = field(default_factory=dict)  # replacements, trusted for hashes
    mirrors: dict[str, tuple[str, ...]] = field(default_factory=dict)
    region: str = ""
    proxy: str = ""

    def with_origins(self, words: Iterable[str]) -> "Network":
        return replace(self, origins=self.origins | dict(map(_source_and_url, words)))

    def with_mirrors(self, words: Iterable[str]) -> "Network":
        """Each word is a region, SOURCE=URL, or an address whose form shows what it mirrors."""
        network = self
        for word in words:
            region = word.strip().lower()
            if region in ("cn", "中国", *_known()["regions"]):
                region = region if region in _known()["regions"] else CHINA
                network = replace(network, region=region)
                continue
            source, url = _source_and_url(word)
            urls = tuple(dict.fromkeys((*network.mirrors.get(source, ()), url)))
            network = replace(network, mirrors=network.mirrors | {source: urls})
        return network

    def with_proxy(self, proxy: str) -> "Network":
        if not (proxy := proxy.strip()):
            return replace(self, proxy="")
        # With socks5h, the proxy also looks names up.
        proxy = re.sub("^socks5?://", "socks5h://", proxy, flags=re.IGNORECASE)
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not is_address(proxy, _PROXY_SCHEMES) or urlsplit(proxy).path.strip("/"):
            raise BadInput(_("That is not a proxy address. One looks like http://127.0.0.1:7890."))
        return replace(self, proxy=proxy)

    def without_passwords(self) -> "Network":
        """Still usable, by whoever supplies them in another way."""
        origins = {source: _bare(source, url) for source, url in self.origins.items()}
        mirrors = {
            source: tuple(_bare(source, url) for url in urls)
            for source, urls in self.mirrors.items()
        }
        return replace(self, origins=origins, mirrors=mirrors, proxy=without_login(self.proxy))

    def without_secrets(self) -> "Network":
        """For another computer, which has a proxy of its own."""
        origins = {source: public(url) for source, url in self.origins.items()}
        mirrors = {source: tuple(map(public, urls)) for source, urls in self.mirrors.items()}
        return Network(origins=origins, mirrors=mirrors, region=self.region)

    def over(self, other: "Network") -> "Network":
        """With the other's sources where it has none of its own, and with passwords it lacks."""
        origins = other.origins | {
            source: url
            for source, url in self.origins.items()
            if url != _bare(source, other.origins.get(source, ""))
        }
        mirrors = {
            source: tuple(dict.fromkeys((*self.mirrors.get(source, ()), *urls)))
            for source, urls in other.mirrors.items()
        }
        region = self.region or other.region
        return replace(self, origins=origins, mirrors=self.mirrors | mirrors, region=region)

    def origin(self, source: str) -> str:
        return _bare(source, self.origins.get(source) or str(_known()["origins"][source]))

    def mirrors_of(self, source: str) -> list[str]:
        own = (_bare(source, url) for url in self.mirrors.get(source, ()))
        regional = _known()["regions"].get(self.region, {}).get(source, [])
        return list(dict.fromkeys((*own, *regional)))

    def with_password(self, url: str) -> str:
        """As it must be asked for. A password goes only to the host that it was given for."""
        given = [*self.origins.items()]
        given += [(source, address) for source, urls in self.mirrors.items() for address in urls]
        alike = [(_bare(source, one), one) for source, one in given if _site(one) == _site(url)]
        if not alike or "@" in urlsplit(url).netloc:
            return url

        def nearness(pair: tuple[str, str]) -> tuple[int, bool]:
            # A host may keep several sources, and an index's files lie beside its pages.
            paths = [urlsplit(address).path or "/" for address in (pair[0], url)]
            return len(posixpath.commonpath(paths)), pair[0] != pair[1]

        bare, address = max(alike, key=nearness)
        if url.startswith(bare):
            return address + url.removeprefix(bare)
        return urlsplit(url)._replace(netloc=urlsplit(address).netloc).geturl()

    def addresses(self, source: str) -> list[str]:
        """For lists and hashes, which come from the origin whenever it answers."""
        return list(dict.fromkeys((self.origin(source), *self.mirrors_of(source))))

    def nearest(self, source: str) -> str:
        """For a tool that fetches by itself, from one address."""
        return next(iter(self.mirrors_of(source)), self.origin(source))

    def variables(self) -> dict[str, str]:
        """For tools that read only variables, and know no Linux without a store of certificates."""
        from urllib.request import getproxies

        import certifi

        bundle = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE", "")
        if sys.platform == "linux" and not any(Path(store).exists() for store in LINUX_STORES):
            bundle = bundle or certifi.where()
        variables = {"SSL_CERT_FILE": bundle, "PIP_CERT": bundle}  # the second, for an old pip
        system = getproxies()  # the variables, or else the settings of Windows or macOS
        for scheme in ("http", "https"):
            proxy = self.proxy or system.get(scheme, "")
            variables |= dict.fromkeys((f"{scheme}_proxy", f"{scheme.upper()}_PROXY"), proxy)
        if system and not self.proxy:
            variables["NO_PROXY"] = system.get("no", "localhost,127.0.0.1")
        return {name: value for name, value in variables.items() if value}


def public(url: str) -> str:
    """Without a password, a signed query or a conda channel's token."""
    parts = urlsplit(url)
    path = re.sub(r"^/t/[^/]+", "", parts.path)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def without_login(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)


def authorization(url: str) -> str:
    """The header's value for the name and password in an address, if it has any."""
    parts = urlsplit(url)
    if parts.username is None:
        return ""
    login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
    return f"Basic {base64.b64encode(login).decode()}"


def _bare(source: str, address: str) -> str:
    """Only in a conda channel's address is /t/WORD a token."""
    return public(address) if address and source == "conda-forge" else without_login(address)


def _site(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return parts.scheme, parts.netloc.rpartition("@")[2].lower().removesuffix(usual_port)


def is_address(url: str, schemes: tuple[str, ...] = ("http", "https")) -> bool:
    """Whether a connection could be tried, so that a slip is named here and not deep in a tool."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna"), parts.port
    except ValueError:
        return False
    plain = url.isprintable() and " " not in url and re.fullmatch(rb"[\w.:-]+", host)
    return bool(plain) and parts.scheme in schemes and port != 0


def _source_and_url(word: str) -> tuple[str, str]:
    source, equals, url = word.strip().partition("=")
    if not equals or "://" in source:
        url = word.strip()
        forms = {
            "pypi": "/simple/?$",
            "conda-forge": "/conda-forge/?$",
            "pytorch": "(/whl|pytorch-wheels)/?$",
            "amd": "/whl-next/?$",
        }
        source = next((name for name, form in forms.items() if re.search(form, url)), "")
    source, url = source.strip().lower(), url.strip()
    if source not in _known()["origins"] or not is_address(url):
        remedy = _("Enter “china”, or SOURCE=URL where SOURCE is one of: {names}.")
        remedy = remedy.format(names=_(", ").join(_known()["origins"]))
        word = re.sub(r"(://|=|^)(?:(?!://)[^=])*:(?!//).*@", r"\1", word)  # it may be misspelt
        raise BadInput(_("“{word}” is not a mirror address.").format(word=word), remedy)
    return source, url.rstrip("/")
