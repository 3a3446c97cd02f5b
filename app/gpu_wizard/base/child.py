"""Runs our own risky code (NVML, the CUDA driver, rattler) in a process that can be killed.

A child is a module with `serve(request, reply)`. The request arrives as JSON on standard input,
and each reply leaves as one marked line, so that a library's own printing does no harm.
"""

import importlib
import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]
Reply = Callable[[Message], None]

ENTRY = Path(__file__).absolute().parent.with_name("__main__.py")
FLAG = "--child"
MARK = "@gpu-wizard "
CHILDREN = {
    "nvml": "gpu_wizard.hardware.nvidia.nvml",
    "self-test": "gpu_wizard.hardware.nvidia.self_test",
    "telemetry": "gpu_wizard.hardware.sensors_child",
    "conda": "gpu_wizard.environments.rattler_child",
}


def own_command() -> list[str]:
    """How to start this program again, with standard streams."""
    if getattr(sys, "frozen", False):
        suffix = ".exe" if sys.platform == "win32" else ""
        return [str(Path(sys.executable).with_name(f"gpu-wizard{suffix}"))]
    # By path, which works from any folder, and also for a copy that is not installed.
    return [sys.executable, "-P", str(ENTRY)]


def command(name: str) -> list[str]:
    return [*own_command(), FLAG, name, str(os.getpid())]


def request_bytes(request: Message) -> bytes:
    return json.dumps(request).encode()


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


def serve(name: str, parent_id: str) -> None:
    request = json.loads(sys.stdin.buffer.read() or b"{}")
    threading.Thread(target=_exit_with_parent, args=(int(parent_id),), daemon=True).start()
    importlib.import_module(CHILDREN[name]).serve(request, reply)
    os._exit(0)  # drivers and rattler's threads can hang an orderly exit


def reply(message: Message) -> None:
    sys.stdout.write(f"{MARK}{json.dumps(message)}\n")
    sys.stdout.flush()


def _exit_with_parent(parent_id: int) -> None:
    threading.Event().wait(0.3)  # most children are gone by then, without loading psutil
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
