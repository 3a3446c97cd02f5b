"""Presses a running program's keys from outside, and photographs the screen."""

import ctypes
import subprocess
import sys

from PySide6.QtGui import QGuiApplication

TITLE = "GPU Wizard"


class Xdotool:
    def __init__(self, pid):
        self._search = ["search", "--all", "--onlyvisible", "--pid", str(pid), "--name", TITLE]

    def is_open(self):
        return subprocess.run(["xdotool", *self._search], capture_output=True).returncode == 0

    def press_enter(self):
        self._press("Return")

    def close(self):
        self._press("ctrl+q")

    def _press(self, key):
        window = subprocess.check_output(["xdotool", *self._search], text=True).split()[-1]
        subprocess.run(["xdotool", "windowfocus", window, "key", key], check=True)


class WindowMessages:
    """They arrive even if the window is not in front, which Windows seldom lets a program ask."""

    CLOSE, KEY_DOWN, KEY_UP, RETURN = 0x10, 0x100, 0x101, 0x0D
    DOWN, UP = 0x001C0001, 0xC01C0001  # the key's scan code, and its state before and after

    def __init__(self, pid):
        self._pid, self._user32 = pid, ctypes.WinDLL("user32")
        self._user32.FindWindowExW.restype = ctypes.c_void_p

    def is_open(self):
        return self._window() is not None

    def press_enter(self):
        self._post(self.KEY_DOWN, self.RETURN, self.DOWN)
        self._post(self.KEY_UP, self.RETURN, self.UP)

    def close(self):
        self._post(self.CLOSE, 0, 0)

    def _post(self, message, *values):
        assert self._user32.PostMessageW(self._window(), message, *map(ctypes.c_size_t, values))

    def _window(self):
        window, owner = ctypes.c_void_p(), ctypes.c_ulong()
        while window := ctypes.c_void_p(self._user32.FindWindowExW(None, window, None, TITLE)):
            self._user32.GetWindowThreadProcessId(window, ctypes.byref(owner))
            if owner.value == self._pid and self._user32.IsWindowVisible(window):
                return window
        return None


class SystemEvents:
    """It needs the Accessibility permission, which GitHub's Macs give to osascript."""

    def __init__(self, pid):
        self._process = f"(first process whose unix id is {pid})"

    def is_open(self):
        return self._tell(f"exists window 1 of {self._process}").stdout.strip() == "true"

    def press_enter(self):
        self._press("key code 36")

    def close(self):
        self._press('keystroke "q" using command down')

    def _press(self, key):
        done = self._tell(f"set frontmost of {self._process} to true", "delay 0.5", key)
        assert done.returncode == 0, done.stderr

    def _tell(self, *lines):
        script = "\n".join(['tell application "System Events"', *lines, "end tell"])
        argv = ["osascript", "-e", script]
        return subprocess.run(argv, capture_output=True, text=True, timeout=60)


def window_of(pid):
    return {"linux": Xdotool, "win32": WindowMessages, "darwin": SystemEvents}[sys.platform](pid)


def photograph(path):
    if sys.platform == "darwin":  # where only the system's own tool is sure of the permission
        subprocess.run(["screencapture", "-x", path], timeout=60)
    else:
        QGuiApplication.primaryScreen().grabWindow(0).save(str(path))
