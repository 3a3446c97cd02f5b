"""How long a reply may take, and how large it may be. docs/teachers.md states these limits.

A socket's own time-out starts again with every byte, so it never ends a trickle.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress

import requests
import urllib3

from gpu_wizard.base import Cancelled

HEADERS_S = 60.0  # with the name's look-up, the handshake and any redirects
WINDOW_S, LEAST_BYTES = 30.0, 2**14  # a body must bring so much in each such time
PAGE_S = 600.0
LARGEST_PAGE_BYTES = 64 * 2**20
LARGEST_UNSIZED_BYTES = 8 * 10**9  # of a download whose size no list gives
_POLL_S = 0.2


class TooSlow(requests.Timeout):
    pass


class TooLarge(requests.RequestException):
    pass


def in_time(ask: Callable[[], requests.Response], cancel: threading.Event) -> requests.Response:
    """Until the headers are in there is no socket to close, so a late thread is left behind."""
    answer: Future[requests.Response] = Future()

    def attempt() -> None:
        try:
            answer.set_result(ask())
        except BaseException as error:  # handed to the thread that waits
            answer.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    deadline = time.monotonic() + HEADERS_S
    while not wait([answer], _POLL_S).done:
        if cancel.is_set() or time.monotonic() > deadline:
            answer.add_done_callback(_close)
            raise Cancelled if cancel.is_set() else TooSlow(f"no answer in {HEADERS_S:g} s")
    return answer.result()


def _close(late: Future[requests.Response]) -> None:
    if not late.exception():
        late.result().close()


def body_of(response: requests.Response, most_bytes: int, cancel: threading.Event) -> bytes:
    """For what is read into memory. The limit is on its size once it is decompressed."""
    body = bytearray()
    if (response.raw.length_remaining or 0) > most_bytes:
        raise TooLarge(f"more than {most_bytes} bytes")
    with paced(response, cancel, PAGE_S) as count:
        for block in response.iter_content(LEAST_BYTES):
            count(len(block))
            body += block
            if len(body) > most_bytes:
                raise TooLarge(f"more than {most_bytes} bytes")
    return bytes(body)


@contextmanager
def paced(
    response: requests.Response, cancel: threading.Event, longest_s: float = float("inf")
) -> Iterator[Callable[[int], None]]:
    """Yields a function to count the bytes with. A reply that falls behind is cut off."""
    over, verdicts, received = threading.Event(), list[Exception](), 0

    def count(size: int) -> None:
        nonlocal received
        received += size
        if verdicts:
            raise verdicts[0]

    def watch() -> None:
        started = since = time.monotonic()
        before = 0
        while not verdicts:
            if over.wait(_POLL_S):
                return
            now = time.monotonic()
            if received - before >= LEAST_BYTES:
                since, before = now, received
            if cancel.is_set():
                verdicts.append(Cancelled())
            elif now - since > WINDOW_S or now - started > longest_s:
                verdicts.append(TooSlow(f"only {received} bytes in {now - started:.0f} s"))
        with suppress(OSError, ValueError, RuntimeError):  # it has just ended by itself
            response.raw.shutdown()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield count
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        if not verdicts:
            raise
    finally:
        over.set()
    if verdicts:  # even without an error: a reply of no stated length seems whole when it is cut
        raise verdicts[0]
