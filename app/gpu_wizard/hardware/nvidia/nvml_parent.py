"""Starts the child that asks NVML. It imports little, so that it can be used before the rest."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gpu_wizard.base import child, process

DEADLINE_S = 15.0

_under_way: list[tuple[threading.Thread, child.Message]] = []


def ask() -> child.Message:
    asker, answer = _under_way.pop() if _under_way else _start()
    asker.join()
    return answer


@contextmanager
def asking_ahead() -> Iterator[None]:
    """Within it, the first `ask` takes the answer of a child that starts now."""
    if sys.platform != "darwin":  # a Mac has no NVML, and is never asked
        _under_way.append(_start())
    try:
        yield
    finally:
        _under_way.clear()


def _start() -> tuple[threading.Thread, child.Message]:
    answer: child.Message = {}

    def run() -> None:
        argv = child.command("hardware.nvidia.nvml")
        result = process.run(argv, timeout_s=DEADLINE_S, on_stdout=child.replies_to(answer.update))
        if not result.ok:
            answer["fault"] = "timeout" if result.timed_out else "crash"

    asker = threading.Thread(target=run, daemon=True)
    asker.start()
    return asker, answer
