"""The one place that starts processes: argument lists, deadlines and a clean environment."""

import locale
import os
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gpu_wizard.base.errors import Cancelled

Argv = Sequence[str | Path]
Variables = Mapping[str, str | None]  # None removes the variable
OnLine = Callable[[str], None]

NOT_STARTED = -1000
LOCALE = locale.getpreferredencoding(False)  # what Python and most tools write into a pipe
CONSOLE = "oem" if sys.platform == "win32" else LOCALE  # what Windows' own commands write
_KEPT_LINES = 4000
_POLL_S, _PATIENT_POLL_S = 0.05, 0.5
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


@dataclass(frozen=True)
class Result:
    exit_code: int
    stdout: str = ""
    stderr: str = ""
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    @property
    def output(self) -> str:
        return f"{self.stdout}\n{self.stderr}".strip()


def run(
    argv: Argv,
    *,
    variables: Variables | None = None,
    stdin: bytes = b"",
    cwd: Path | None = None,
    timeout_s: float | None = None,
    cancel: threading.Event | None = None,
    on_stdout: OnLine | None = None,
    on_stderr: OnLine | None = None,
    shielded: bool = False,
    encoding: str = LOCALE,
    lasting: bool = False,
) -> Result:
    """Runs a program to its end. The callbacks run in the calling thread, a line at a time.

    A shielded program is out of reach of the terminal's Ctrl+C. A lasting one talks for hours,
    so its standard output is not kept, and `cancel` is looked at less often.
    """
    try:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env=environment(variables),
            creationflags=_NO_WINDOW,
            start_new_session=shielded,
        )
    except OSError as error:
        number = getattr(error, "winerror", None)  # Windows' words are in the user's language
        reason = f"[WinError {number}] {error.strerror}" if number else error.strerror
        return Result(NOT_STARTED, stderr=f"{argv[0]}: {reason}")

    stdout = deque[str](maxlen=1 if lasting else _KEPT_LINES)
    stderr = deque[str](maxlen=_KEPT_LINES)
    sinks = ((stdout, on_stdout), (stderr, on_stderr))
    lines: queue.SimpleQueue[tuple[int, bytes | None]] = queue.SimpleQueue()
    _in_background(_feed, process.stdin, stdin)
    _in_background(_drain, process.stdout, 0, lines)
    _in_background(_drain, process.stderr, 1, lines)

    deadline = time.monotonic() + (timeout_s or float("inf"))
    open_pipes, exited, timed_out = len(sinks), False, False
    try:
        while open_pipes or not _wait(process, _POLL_S):
            if cancel and cancel.is_set():
                break
            if time.monotonic() > deadline:
                timed_out = True
                break
            try:
                pipe, line = lines.get(timeout=_PATIENT_POLL_S if exited or lasting else _POLL_S)
            except queue.Empty:
                if exited:  # a daemon that it started holds the pipes open
                    break
                exited = process.poll() is not None
                continue
            if line is None:
                open_pipes -= 1
                continue
            kept, callback = sinks[pipe]
            kept.append(line.decode(encoding, "replace").rstrip("\r\n"))
            if callback:
                callback(kept[-1])
    finally:
        if process.poll() is None:
            _kill_tree(process)
    if cancel and cancel.is_set() and process.returncode != 0:
        raise Cancelled
    code = -1 if process.returncode is None else process.returncode
    return Result(code, "\n".join(stdout), "\n".join(stderr), timed_out)


def start_detached(argv: Argv, cwd: Path, variables: Variables | None = None) -> None:
    """Starts a program that outlives us, in a console of its own on Windows."""
    console, env = getattr(subprocess, "CREATE_NEW_CONSOLE", 0), environment(variables)
    process = subprocess.Popen(
        argv, cwd=cwd, env=env, start_new_session=True, creationflags=console
    )
    _in_background(process.wait)


@contextmanager
def alongside(argv: Argv) -> Iterator[None]:
    """Keeps an optional helper running, one that ends when its standard input does."""
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with ExitStack() as stack:
        with suppress(OSError):
            helper = subprocess.Popen(
                argv, stdin=pipe, stdout=quiet, stderr=quiet, env=environment()
            )
            stack.enter_context(helper)
        yield


def windows_command_line(argv: Argv) -> str:
    return subprocess.list2cmdline(argv)


def environment(variables: Variables | None = None) -> dict[str, str]:
    """The user's variables, less what PyInstaller and its Qt hook added for our own sake."""
    merged: dict[str, str | None] = dict(os.environ)
    if bundle := getattr(sys, "_MEIPASS", None):
        for name, value in os.environ.items():
            if name.startswith(("_PYI", "PYSIDE")) or name.endswith("_LIBRARY_PATH_ORIG"):
                merged[name] = None
            elif name.endswith(("PATH", "FONTCONFIG_FILE")) and bundle in value:
                kept = [part for part in value.split(os.pathsep) if not part.startswith(bundle)]
                merged[name] = os.pathsep.join(kept) or None
    merged.update(variables or {})
    return {name: value for name, value in merged.items() if value is not None}


def _in_background(task: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=task, args=arguments, daemon=True).start()


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:
        pipe.write(data)


def _drain(
    pipe: IO[bytes], index: int, lines: "queue.SimpleQueue[tuple[int, bytes | None]]"
) -> None:
    with pipe:
        for line in pipe:
            lines.put((index, line))
    lines.put((index, None))


def _wait(process: "subprocess.Popen[bytes]", timeout_s: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(timeout_s)
    return process.returncode is not None


def _kill_tree(process: "subprocess.Popen[bytes]") -> None:
    import psutil

    descendants = []
    with suppress(psutil.Error):
        psutil.Process(process.pid).suspend()  # or it may start another after they are listed
    with suppress(psutil.Error):
        descendants = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
    # A process stuck inside a broken driver ignores the signal; leave it behind.
    _wait(process, 3)
