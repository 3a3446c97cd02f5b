"""The last resort: an unexpected failure leaves a log file, and a message that names it."""

import faulthandler
import os
import platform
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpu_wizard import __version__
from gpu_wizard.base import files, process
from gpu_wizard.base.errors import Problem
from gpu_wizard.base.i18n import _
from gpu_wizard.base.passwords import without_passwords

_WARNING_ICON = 0x30


def record(error: BaseException | str) -> Problem:
    """Logs an exception, or the text that an earlier run left when it aborted."""
    details = error if isinstance(error, str) else "".join(traceback.format_exception(error))
    details, log = without_passwords(details), _folder() / "crash.log"
    remedy = _("Please send {path} to the person who is helping you.").format(path=log)
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{time.ctime()}, {__version__}, {platform.platform()}\n{details}\n")
    except OSError:
        remedy = ""
    if isinstance(error, str):
        message = _("GPU Wizard closed unexpectedly last time.")
    else:
        message = _("An unexpected error occurred: {error}").format(error=repr(error))
    return Problem("unexpected", message, remedy, details)


@contextmanager
def watching_for_aborts() -> Iterator[Problem | None]:
    """A crash inside a library leaves no time for a dialog. Yields the previous run's, if any."""
    trace = _folder() / "abort.log"
    try:
        trace.parent.mkdir(parents=True, exist_ok=True)
        file = trace.open("a+", encoding="utf-8", errors="replace")
    except OSError:
        yield None
        return
    with file:
        file.seek(0)
        earlier = file.read()
        file.truncate(0)
        faulthandler.enable(file)
        try:
            crashed = "Fatal Python error" in earlier or "access violation" in earlier
            yield record(earlier) if crashed else None
        finally:
            faulthandler.disable()
    with suppress(OSError):
        trace.unlink()
        files.remove_if_empty(trace.parent)
        if trace.parent.parent.name == "gpu-wizard":  # the logs have a folder inside ours
            files.remove_if_empty(trace.parent.parent)


def alert(text: str) -> None:
    """A dialog that needs no Qt, for someone who double-clicked and has no terminal to read."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, text, "GPU Wizard", _WARNING_ICON)
    elif sys.platform == "darwin":
        script = 'on run argv\ndisplay alert "GPU Wizard" message (item 1 of argv)\nend run'
        process.run(["/usr/bin/osascript", "-e", script, text])
    elif os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        for argv in (
            ["zenity", "--error", "--no-markup", "--text"],
            ["kdialog", "--error"],
            ["notify-send", "GPU Wizard"],
            ["xmessage"],
        ):
            if process.run([*argv, text]).exit_code != process.NOT_STARTED:
                return


def _folder() -> Path:
    import platformdirs

    return platformdirs.user_log_path("gpu-wizard", appauthor=False)
