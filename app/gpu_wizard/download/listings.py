"""Reads an index's pages, and a wheel's requirements without downloading the wheel."""

import io
import re
import tarfile
import threading
import zipfile
import zlib
from contextlib import suppress
from functools import partial
from html import unescape
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote, urljoin, urlsplit

import msgspec
import requests

from gpu_wizard.base import WizardError
from gpu_wizard.download import http, patience
from gpu_wizard.download.failures import status_of
from gpu_wizard.download.remote_file import RemoteFile
from gpu_wizard.model.network import Network, without_login

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"
_LARGEST_FILE = 256 * 2**20
ABSENT = (403, 404, 410)  # a storage bucket says 403 for what it lacks
_BLOCK = 2**18
_ANCHOR = re.compile(r"""<a\s((?>[^<>"]++|"[^"]*+")*+)>""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?""")


class Hashes(msgspec.Struct, frozen=True, gc=False):
    sha256: str = ""


class File(msgspec.Struct, rename="kebab", gc=False):
    """One entry of a page, as PEP 691 has it."""

    filename: str
    href: str = msgspec.field(name="url")
    hashes: Hashes = Hashes()
    requires_python: str | None = None
    size: int | None = None
    upload_time: str | None = None
    yanked: bool | str = False
    core_metadata: bool | Hashes | None = None  # whether that lies beside it, if known
    page: str = ""

    @property
    def url(self) -> str:
        return without_login(urljoin(self.page, self.href))

    @classmethod
    def at(cls, url: str) -> "File":
        address, _mark, fragment = url.partition("#")
        hashes = Hashes(*re.findall(r"sha256=([0-9a-f]{64})", fragment)[:1])
        return cls(unquote(urlsplit(address).path).rpartition("/")[2], address, hashes)


class _Page(msgspec.Struct):
    files: list[File]


class Listings:
    """Threads may share one. Each method raises a WizardError that names the network's fault."""

    def __init__(
        self,
        network: Network,
        cancel: threading.Event | None = None,
        largest_bytes: int = _LARGEST_FILE,
    ) -> None:
        self._largest_bytes = largest_bytes  # of a file that is read into memory
        self._session = http.Session(network, cancel)

    def close(self) -> None:
        self._session.close()

    def page(self, url: str, absent: tuple[int, ...] = ABSENT) -> list[File] | None:
        """None if the server answers with one of the statuses that mean there is no such page."""
        if not (reply := self._get(url, {"Accept": _ACCEPT}, absent=absent)):
            return None
        response, body = reply
        if "json" in response.headers.get("Content-Type", ""):
            try:
                found = msgspec.json.decode(body, type=_Page).files
            except msgspec.DecodeError as error:
                raise http.failure(url, error) from None
        else:
            found = list(map(_linked, _ANCHOR.findall(body.decode("utf-8", "replace"))))
        for file in found:
            file.page = response.url
        return found

    def exists(self, url: str) -> bool:
        return self._get(url, {}, method="HEAD") is not None

    def metadata(self, file: File) -> str | None:
        """From the file that PEP 658 puts beside a wheel, or else from the wheel's own end."""
        if file.filename.endswith(".tar.gz"):
            return source_metadata_in(io.BytesIO(self.content(file.url) or b""))
        with suppress(WizardError):
            is_absent = file.core_metadata is False
            reply = None if is_absent else self._get(f"{file.url}.metadata", {})
            if reply and not http.is_page(reply[0]):
                return reply[1].decode("utf-8", "replace")
        return metadata_in(RemoteFile(partial(self.span, file.url), file.size or None, _BLOCK))

    def content(self, url: str) -> bytes | None:
        reply = self._get(url, {"Accept-Encoding": "identity"}, self._largest_bytes)
        return reply[1] if reply else None

    def span(self, url: str, start: int, count: int) -> tuple[int, bytes, int]:
        """Where the bytes start, the bytes, and the file's size. A server may send all of it."""
        headers = {"Range": f"bytes={start}-{start + count - 1}", "Accept-Encoding": "identity"}
        if not (reply := self._get(url, headers, self._largest_bytes)):
            raise FileNotFoundError(url)
        response, body = reply
        size = response.headers.get("Content-Range", "").rpartition("/")[2]
        return (start, body, int(size)) if size.isdecimal() else (0, body, len(body))

    def _get(
        self,
        url: str,
        headers: dict[str, str],
        most_bytes: int = 0,
        method: str = "GET",
        absent: tuple[int, ...] = ABSENT,
    ) -> tuple[requests.Response, bytes] | None:
        try:
            with self._session.open(url, method, headers) as response:
                return response, self._session.body(response, most_bytes)
        except http.NETWORK_ERRORS as error:
            if status_of(error) in absent:
                return None
            raise http.failure(url, error) from error


def metadata_in(wheel: Path | BinaryIO | RemoteFile) -> str | None:
    with (
        suppress(OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error),
        zipfile.ZipFile(wheel) as zip_,
    ):
        for entry in zip_.infolist():
            is_wanted = re.fullmatch(r"[^/]+\.dist-info/METADATA", entry.filename)
            if is_wanted and entry.file_size < patience.LARGEST_PAGE_BYTES:
                return zip_.read(entry).decode("utf-8", "replace")
    return None


def source_metadata_in(archive: BinaryIO) -> str | None:
    """What a source package required when its makers packed it. Nothing of it is run."""
    with (
        suppress(OSError, EOFError, tarfile.TarError, zlib.error),
        tarfile.open(fileobj=archive, mode="r:gz") as tar,
    ):
        for entry in tar:
            is_wanted = entry.isfile() and re.fullmatch(r"[^/]+/PKG-INFO", entry.name)
            is_small = entry.size < patience.LARGEST_PAGE_BYTES
            if is_wanted and is_small and (stream := tar.extractfile(entry)):
                return stream.read().decode("utf-8", "replace")
    return None


def _linked(attributes: str) -> File:
    pairs = _ATTRIBUTE.findall(attributes)
    found = {name.lower(): unescape("".join(values)) for name, *values in pairs}
    file = File.at(found.get("href", ""))
    file.requires_python, file.yanked = found.get("data-requires-python"), "data-yanked" in found
    file.upload_time = found.get("data-upload-time")
    return file
