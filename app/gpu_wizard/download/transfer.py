"""The one downloader: several files at once, resumed with Range, checked by SHA-256.

A file moves to another host in mid-transfer, keeping its bytes, when its host refuses, stalls, or
proves much slower than another.
"""

import errno
import hashlib
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path

import requests

from gpu_wizard.base import Cancelled, WizardError, _, files
from gpu_wizard.download import http, patience, soundness
from gpu_wizard.download.http import NETWORK_ERRORS
from gpu_wizard.download.routes import MirrorSelector, Route
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import Network

CONNECTIONS = 3
MOST_FAILURES = 4  # tries in a row that bring nothing, before a host is given up for a file
PAUSE_S = 0.5
SPEED_WINDOW_S = 3.0
_REPORT_EVERY_S = 0.2
_UNMEASURED_BYTES_PER_S = 200e3
_BLOCK_BYTES, _FAST_BYTES_PER_S = 2**18, 5e6
_SMALL_BYTES = 30e6
_BUSY = (429, 503)


@dataclass
class Transfer:
    artifact: Artifact
    held_bytes: int = 0
    fetched_bytes: int = 0
    done: bool = False
    error: Exception | None = None


class Downloader:
    def __init__(self, cache: Cache, artifacts: Sequence[Artifact], network: Network) -> None:
        self.cache, self._network = cache, network
        self.mirrors = MirrorSelector(network)
        self.stop, self.writing = threading.Event(), threading.Lock()
        self.transfers = [Transfer(file, cache.bytes_held(file)) for file in artifacts]

    @property
    def artifacts(self) -> tuple[Artifact, ...]:
        """With the hash and size of each file that has arrived."""
        return tuple(transfer.artifact for transfer in self.transfers)

    def run(self, cancel: threading.Event, on_progress: Callable[[], None]) -> None:
        """Fetches all that it can, and then raises the first failure."""
        waiting: queue.SimpleQueue[Transfer] = queue.SimpleQueue()
        for transfer in _in_order(self.transfers):
            waiting.put(transfer)
        self.mirrors.measure(file for file in self.artifacts if not self.cache.has(file))
        workers = [
            threading.Thread(target=self._work, args=(waiting,), daemon=True)
            for _transfer in self.transfers[:CONNECTIONS]
        ]
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                while worker.is_alive():
                    on_progress()
                    worker.join(_REPORT_EVERY_S)
                    if cancel.is_set():
                        raise Cancelled
        finally:
            # A worker stuck on a silent socket is left to time out; it can no longer write.
            with self.writing:
                self.stop.set()
            on_progress()
        for transfer in self.transfers:
            if transfer.error:
                raise transfer.error

    def _work(self, waiting: "queue.SimpleQueue[Transfer]") -> None:
        failures = 0
        with http.Session(self._network, self.stop) as session:
            while not self.stop.is_set() and failures < 2:  # then the network itself is down
                try:
                    transfer = waiting.get_nowait()
                except queue.Empty:
                    return
                try:
                    file = transfer.artifact
                    if not (self.cache.has(file) or self.cache.recheck(file)):
                        _Fetch(self, session, transfer).run()
                    transfer.done, failures = True, 0
                except Exception as error:  # handed to the thread that called run()
                    transfer.error, failures = error, failures + 1


def _in_order(transfers: Sequence[Transfer]) -> list[Transfer]:
    """Python and the small wheels come early, as they take longest to set up for their size.

    The largest file keeps the line busy meanwhile. The other large ones follow by falling size,
    so that little is left to unpack after the last byte.
    """

    def turn(transfer: Transfer) -> int:
        if transfer.artifact.kind == "conda":
            return 0
        return 1 if (transfer.artifact.size_bytes or 0) < _SMALL_BYTES else 2

    by_size = sorted(transfers, key=lambda one: -(one.artifact.size_bytes or 0))
    return [*by_size[:1], *sorted(by_size[1:], key=turn)]


class _Fetch:
    """One file, from its first byte to its place in the cache."""

    def __init__(self, owner: Downloader, session: http.Session, transfer: Transfer) -> None:
        self._owner, self._session, self._transfer = owner, session, transfer
        self._artifact = transfer.artifact
        self._routes = owner.mirrors.routes(transfer.artifact)
        self._hash = hashlib.sha256()

    def run(self) -> None:
        artifact, partial = self._artifact, self._owner.cache.partial(self._artifact)
        partial.parent.mkdir(parents=True, exist_ok=True)
        # Once more than there are hosts: the damage may lie in bytes kept from an earlier run.
        for _attempt in range(len(self._routes) + 1):
            with partial.open("a+b", buffering=0) as file:
                last = self._complete(file)
            digest = self._hash.hexdigest()
            if digest == artifact.sha256 or (not artifact.sha256 and self._is_sound(partial)):
                size = self._transfer.held_bytes
                self._transfer.artifact = replace(artifact, sha256=digest, size_bytes=size)
                self._owner.cache.admit(self._transfer.artifact, partial)
                return
            files.remove(partial)
            self._transfer.held_bytes = 0
            if last and len(self._routes) > 1:
                self._routes.remove(last)
        name = artifact.file_name
        message = _(
            "{file} was downloaded twice and was damaged both times, so it was deleted."
        ).format(file=name)
        details = f"expected {artifact.sha256}\nreceived {digest}" if artifact.sha256 else ""
        raise WizardError(
            "hash-mismatch", message, _("Retry, or choose another download source."), details
        )

    def _is_sound(self, path: Path) -> bool:
        """The hash of a first download is believed ever after, so it must not be a damaged one."""
        is_package = self._artifact.kind == "wheel"
        return not is_package or soundness.is_sound(
            path, self._artifact.file_name, self._owner.stop
        )

    def _complete(self, file: FileIO) -> Route | None:
        """Appends to the file until it is whole. Returns the route that finished it."""
        transfer, route = self._transfer, None
        file.seek(0)
        self._hash = hashlib.file_digest(file, "sha256")
        transfer.held_bytes = file.tell()
        while transfer.held_bytes < (self._artifact.size_bytes or float("inf")):
            route, before = self._best_route(), transfer.held_bytes
            try:
                if self._stream(route, file):
                    break
            except NETWORK_ERRORS as error:
                if getattr(getattr(error, "response", None), "status_code", None) == 416:
                    break  # there is nothing more; the hash will tell
                if isinstance(error, patience.TooLarge):  # so its bytes are not the file's
                    file.truncate(0)
                    self._hash, transfer.held_bytes = hashlib.sha256(), 0
                progressed = transfer.held_bytes - before >= patience.LEAST_BYTES
                self._record_failure(route, error, progressed)
        return route

    def _best_route(self) -> Route:
        alive = [route for route in self._routes if route.failures < MOST_FAILURES]
        if not alive:
            raise http.failure(self._routes[0].url, self._routes[0].error or OSError())
        now = time.monotonic()
        route = min(
            alive, key=lambda it: (max(it.host.not_before, now), it.failures, -it.host.bytes_per_s)
        )
        pause_s = PAUSE_S * max(route.failures - 1, 0) ** 2
        if self._owner.stop.wait(max(route.host.not_before - now, pause_s)):
            raise Cancelled
        return route

    def _record_failure(self, route: Route, error: Exception, progressed: bool) -> None:
        response = getattr(error, "response", None)
        status, route.error = getattr(response, "status_code", None), error
        name = self._artifact.file_name
        if status == 404 and route.listing and route.follow_listing(self._session, name):
            return
        if response is not None and status in _BUSY:
            route.host.back_off(response.headers.get("Retry-After", ""))
        is_refusal = status is not None and status < 500 and status not in _BUSY
        if is_refusal or isinstance(error, http.LoginPage | patience.TooLarge):
            route.failures = MOST_FAILURES
        elif progressed:
            route.failures = 1
        else:
            route.failures += 1
        if status != 404:
            route.host.bytes_per_s /= 4

    def _stream(self, route: Route, file: FileIO) -> bool:
        """False if it left off for a faster host."""
        transfer, host = self._transfer, route.host
        with (
            self._session.ask(route.url, first_byte=transfer.held_bytes) as response,
            patience.paced(response, self._owner.stop) as count,
        ):
            host.connections += 1
            try:
                since, received = time.monotonic(), 0
                for chunk in self._new_bytes(response, count):
                    self._append(file, chunk)
                    received += len(chunk)
                    if (elapsed := time.monotonic() - since) > SPEED_WINDOW_S:
                        host.bytes_per_s = received / elapsed * max(host.connections, 1)
                        if self._has_better_than(route):
                            return False
                        since, received = time.monotonic(), 0
            finally:
                host.connections -= 1
        if transfer.held_bytes < (self._artifact.size_bytes or 0):
            raise requests.ConnectionError("the file ended early")
        return True

    def _has_better_than(self, route: Route) -> bool:
        """A host that was never measured is worth a try only when this one crawls."""
        sound = (other.host for other in self._routes if other is not route and not other.failures)
        hosts = [host for host in sound if host.not_before < time.monotonic()]
        for host in hosts:
            host.bytes_per_s = host.bytes_per_s or _UNMEASURED_BYTES_PER_S
        return any(host.bytes_per_s > 2 * route.host.bytes_per_s for host in hosts)

    def _new_bytes(
        self, response: requests.Response, count: Callable[[int], None]
    ) -> Iterator[bytes]:
        """From a host that ignores Range, the bytes that we hold are read past."""
        if http.is_page(response):
            raise http.LoginPage(response.url)
        ranged = response.headers.get("Content-Range", "").removeprefix("bytes ").partition("-")[0]
        surplus = self._transfer.held_bytes - (int(ranged) if ranged.isdecimal() else 0)
        if surplus < 0:
            raise requests.ConnectionError("it sent another part of the file")
        limit = self._artifact.size_bytes or patience.LARGEST_UNSIZED_BYTES
        is_alone = sum(not route.is_spare for route in self._routes) == 1
        for chunk in _chunks(response, may_wait=is_alone):
            count(len(chunk))
            self._transfer.fetched_bytes += len(chunk)
            yield chunk[surplus:]
            surplus = max(0, surplus - len(chunk))
            if self._transfer.held_bytes > limit:
                raise patience.TooLarge(f"more than {limit} bytes")

    def _append(self, file: FileIO, chunk: bytes) -> None:
        with self._owner.writing:
            if self._owner.stop.is_set():
                raise Cancelled
            if file.write(chunk) < len(chunk):
                raise OSError(errno.ENOSPC, "short write")
        self._hash.update(chunk)
        self._transfer.held_bytes += len(chunk)


def _chunks(response: requests.Response, may_wait: bool) -> Iterator[bytes]:
    """Whole blocks take half the processor time, but a host that starts to trickle goes unseen."""
    started, received = time.monotonic(), 0
    while True:
        is_fast = received > _BLOCK_BYTES + _FAST_BYTES_PER_S * (time.monotonic() - started)
        # read1 gives one TLS record at most, yet allocates all that is asked for.
        raw = response.raw
        chunk = raw.read(_BLOCK_BYTES) if may_wait and is_fast else raw.read1(2**16)
        if not chunk:
            return
        received += len(chunk)
        yield chunk
