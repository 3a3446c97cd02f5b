"""Standard streams that cannot stop the work: closed ones, and pipes that nobody reads any more."""

import io
import os
import stat
import sys
from typing import Any


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:  # as in "gpu-wizard install torch | head"; Windows says EINVAL
            return len(data)


def make_safe() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
        elif mode == "w" and stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), mode, closefd=False))
            setattr(sys, name, io.TextIOWrapper(pipe, stream.encoding, line_buffering=True))


def allow_chinese_output() -> None:
    """Windows writes redirected output in its code page, and a Western one has no Chinese.

    A code page that has it stays, because PowerShell reads the output back in that code page.
    """
    stream = sys.stdout
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return
    if not "简".encode(stream.encoding, "ignore"):
        stream.reconfigure(encoding="utf-8", errors="replace")
