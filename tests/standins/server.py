"""A loopback file server that can misbehave in the ways that real ones do."""

import base64
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

LOGIN_PAGE = b"<!DOCTYPE html><html><body>Please sign in to the campus network</body></html>"
_PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: TYPE\r\nConnection: close\r\n"
_NEVER_ENDING = {  # how each begins, what it repeats, and the pause between
    "trickle": (_PAGE + b"\r\n", b" ", 0.05),
    "trickle-headers": (_PAGE + b"Comment: ", b" ", 0.05),
    "endless": (_PAGE + b"\r\n", b" " * 2**18, 0.002),
    "endless-redirect": (b"HTTP/1.1 302 Found\r\nLocation: PATH\r\n\r\n", b" " * 2**18, 0.002),
}
_MOST_BYTES = 150 * 10**6  # of those, so that a client without limits cannot fill the memory


class Server:
    """Serves `files` (bytes or paths). Each request takes the next of `faults`, then `always`.

    A fault is "cut", "stall", "ignore-range", "corrupt", "login", an HTTP status, or one of
    `_NEVER_ENDING`. `login` is a NAME:PASSWORD that it wants, as a server or as a proxy.
    """

    def __init__(self, files=None, faults=(), always=None, bytes_per_s=None, tls=None, login=""):
        self.login = login and f"Basic {base64.b64encode(login.encode()).decode()}"
        self.files, self.faults, self.always = dict(files or {}), list(faults), always
        self.bytes_per_s = bytes_per_s  # shared by all connections, like a real line
        self.requests, self.sent_bytes, self.fault_for = [], 0, {}  # the last is by path
        self.closing, self._line = threading.Event(), threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner, self._http.handle_error = self, lambda *_arguments: None
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def pace(self, size):
        with self._line:
            self.sent_bytes += size
            if self.bytes_per_s:
                time.sleep(size / self.bytes_per_s)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_arguments):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        server, path = self.server.owner, unquote(urlsplit(self.path).path)
        server.requests.append((self.command, path, dict(self.headers)))
        fault = server.faults.pop(0) if server.faults and self.command == "GET" else server.always
        fault, body = server.fault_for.get(path, fault), server.files.get(path)
        as_proxy = "://" in self.path
        given = self.headers.get("Proxy-Authorization" if as_proxy else "Authorization")
        if server.login and given != server.login:
            return self._answer(407 if as_proxy else 401, b"who?", {})
        if fault in _NEVER_ENDING:
            return self._go_on(*_NEVER_ENDING[fault])
        if fault == "login":
            return self._answer(200, LOGIN_PAGE, {"Content-Type": "text/html"})
        if isinstance(fault, int) or body is None:
            return self._answer(
                fault if isinstance(fault, int) else 404,
                b"no",
                {"Retry-After": "1"} if fault == 429 else {},
            )
        body = body.read_bytes() if isinstance(body, Path) else body
        if fault == "corrupt":
            body = body[:-1] + bytes([body[-1] ^ 1])
        page = path.endswith(("/", ".html"))
        headers = {"Content-Type": "text/html" if page else "application/octet-stream"}
        wanted = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if fault == "ignore-range":
            return self._answer(200, body, headers)
        headers["Accept-Ranges"] = "bytes"
        if not wanted:
            return self._answer(200, body, headers, fault)
        first = int(wanted[1]) if wanted[1] else max(0, len(body) - int(wanted[2]))
        last = min(len(body) - 1, int(wanted[2])) if wanted[1] and wanted[2] else len(body) - 1
        if first >= len(body):
            return self._answer(416, b"", {"Content-Range": f"bytes */{len(body)}"})
        headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
        return self._answer(206, memoryview(body)[first : last + 1], headers, fault)

    def _go_on(self, opening, block, pause_s):
        server, self.close_connection = self.server.owner, True
        kind = b"text/html" if self.path.endswith("/") else b"application/octet-stream"
        with suppress(OSError):
            self.wfile.write(opening.replace(b"TYPE", kind).replace(b"PATH", self.path.encode()))
            for _turn in range(_MOST_BYTES // len(block)):
                if server.closing.wait(pause_s):
                    break
                server.pace(len(block))
                self.wfile.write(block)
            server.closing.wait(60)

    def _answer(self, status, body, headers, fault=None):
        server = self.server.owner
        with suppress(OSError):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "HEAD":
                return
            if fault in ("cut", "stall"):
                body, self.close_connection = body[: (len(body) + 2) // 3], True
            step = min(2**16, max(1, int(server.bytes_per_s or 2**30) // 20))
            for start in range(0, len(body), step):
                if server.closing.is_set():
                    break
                server.pace(len(body[start : start + step]))
                self.wfile.write(body[start : start + step])
            if fault == "stall":
                server.closing.wait(120)
