"""HTTPS connections that open together share one look-up of their host's name.

A name server drops some of two dozen questions asked at once, and each loss costs five seconds.
"""

import socket
import threading
import time
from contextlib import suppress
from functools import lru_cache

from urllib3 import HTTPSConnectionPool
from urllib3.connection import HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError
from urllib3.util.connection import allowed_gai_family

_KEPT_S = 30
_locks: dict[str, threading.Lock] = {}


class _Connection(HTTPSConnection):
    def _new_conn(self) -> socket.socket:
        name = self._dns_host
        with _locks.setdefault(name, threading.Lock()):
            *others, last = _addresses(name, time.monotonic() // _KEPT_S)
        try:
            for address in others:
                self._dns_host = address
                with suppress(ConnectTimeoutError):  # which a refusal is too
                    return super()._new_conn()
            self._dns_host = last
            return super()._new_conn()
        finally:
            self._dns_host = name  # the certificate is checked against it


class Pool(HTTPSConnectionPool):
    ConnectionCls = _Connection


@lru_cache(64)
def _addresses(name: str, _period: float) -> list[str]:
    """Or else the name itself, so that connecting says what is wrong with it."""
    with suppress(OSError, UnicodeError):
        found = socket.getaddrinfo(name, None, allowed_gai_family(), socket.SOCK_STREAM)
        return [str(address[0]) for *_rest, address in found]
    return [name]
