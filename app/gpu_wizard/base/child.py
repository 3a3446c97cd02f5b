"""Runs our own risky code, such as a call into a driver, in a process that can be killed.

A child is a module with `serve(request, reply)`. The request arrives as JSON on standard input,
and each reply leaves as one marked line, so that a library's own printing does no harm.
"""

import importlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]
Reply = Callable[[Message], None]

ENTRY = Path(__file__).absolute().parent.with_name("__main__.py")
FLAG = "--child"
MARK = "@gpu-wizard "


def own_command() -> list[str]:
    """How to start this program again, with standard streams."""
    if getattr(sys, "frozen", False):
        suffix = ".exe" if sys.platform == "win32" else ""
        return [str(Path(sys.executable).with_name(f"gpu-wizard{suffix}"))]
    # By path, which works from any folder, and also for a copy that is not installed.
    return [sys.executable, "-P", str(ENTRY)]


def command(module: str) -> list[str]:
    """The module is named from inside this package, such as "hardware.sensor_child"."""
    return [*own_command(), FLAG, module, str(os.getpid())]


def replies_to(
    on_reply: Reply, on_other: Callable[[str], None] | None = None
) -> Callable[[str], None]:
    """A line handler that sorts a child's replies from whatever else it prints."""

    def on_line(line: str) -> None:
        _before, marked, text = line.partition(MARK)
        try:
            message = json.loads(text) if marked else None
        except ValueError:  # cut short by a crash
            message = None
        if message is not None:
            on_reply(message)
        elif on_other and line:
            on_other(line)

    return on_line


def serve(module: str, parent_id: str) -> None:
    request = json.loads(sys.stdin.buffer.read() or b"{}")
    threading.Thread(target=_exit_with_parent, args=(int(parent_id),), daemon=True).start()
    importlib.import_module(f"gpu_wizard.{module}").serve(request, reply)
    os._exit(0)  # drivers and rattler's threads can hang an orderly exit


def reply(message: Message) -> None:
    print(MARK + json.dumps(message), flush=True)


def _exit_with_parent(parent_id: int) -> None:
    threading.Event().wait(0.3)  # most children are gone by then, without loading psutil
    while os.name == "posix" and os.getppid() == parent_id:  # far cheaper than psutil's questions
        time.sleep(0.3)
    import psutil

    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(0.3)
    except psutil.NoSuchProcess:
        pass
    except psutil.AccessDenied:
        return
    os._exit(1)
