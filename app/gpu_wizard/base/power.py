"""Sleep, battery, restart, and opening once after it."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from gpu_wizard.base import process, registry
from gpu_wizard.base.edits import write_atomically

LOW_BATTERY_PERCENT = 30

_ES_CONTINUOUS, _ES_SYSTEM_REQUIRED = 0x80000000, 0x1
_RUN_ONCE = r"HKCU\Software\Microsoft\Windows\CurrentVersion\RunOnce"
_RUN_ONCE_LIMIT = 260


@contextmanager
def awake() -> Iterator[None]:
    if sys.platform == "win32":
        import ctypes

        set_state = ctypes.windll.kernel32.SetThreadExecutionState
        set_state(ctypes.c_uint32(_ES_CONTINUOUS | _ES_SYSTEM_REQUIRED))
        try:
            yield
        finally:
            set_state(ctypes.c_uint32(_ES_CONTINUOUS))
    else:
        inhibit = ["systemd-inhibit", "--what=idle:sleep", "--who=GPU Wizard", "--no-ask-password"]
        if sys.platform == "darwin":
            inhibit = ["caffeinate", "-i"]
        with process.alongside([*inhibit, "cat"]):
            yield


def low_battery() -> int | None:
    """The charge in percent, if it is low and the computer is unplugged."""
    with suppress(OSError, AttributeError, RuntimeError):
        battery = psutil.sensors_battery()
        if battery and battery.power_plugged is False and battery.percent < LOW_BATTERY_PERCENT:
            return round(battery.percent)
    return None


def restart() -> process.Result:
    if sys.platform == "win32":
        return process.run(["shutdown", "/r", "/t", "0"], encoding=process.CONSOLE)
    if sys.platform == "darwin":
        return process.run(["osascript", "-e", 'tell application "System Events" to restart'])
    return process.run(["systemctl", "reboot"] if shutil.which("systemctl") else ["reboot"])


def open_once_at_login(argv: Sequence[str] | None) -> None:
    """None withdraws the request, which the program does as soon as it opens."""
    if sys.platform == "win32":
        line = process.windows_command_line(argv or ())
        registry.write(_RUN_ONCE, "GPU Wizard", line if 0 < len(line) <= _RUN_ONCE_LIMIT else None)
    elif sys.platform == "linux":
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        entry = config / "autostart/gpu-wizard-resume.desktop"
        if argv:
            line = " ".join(map(_desktop_quoted, argv))
            text = f"[Desktop Entry]\nType=Application\nName=GPU Wizard\nExec={line}\n"
            write_atomically(entry, text)
        else:
            entry.unlink(missing_ok=True)


def _desktop_quoted(argument: str) -> str:
    """Quoted for Exec, then escaped again as a desktop entry's string."""
    quoted = "".join(f"\\{letter}" if letter in '"`$\\' else letter for letter in argument)
    return '"' + quoted.replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%") + '"'
