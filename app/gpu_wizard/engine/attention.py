"""Waits for the student before UAC's prompt, which Windows withdraws after two minutes."""

import sys

assert sys.platform == "win32"

import ctypes
import os
import threading
from ctypes import byref, wintypes

_AWAY_AFTER_MS = 60_000
_FLASH_UNTIL_IN_FRONT = 0x3 | 0xC  # FLASHW_ALL, FLASHW_TIMERNOFG
_GW_OWNER = 4

_user32, _kernel32 = ctypes.WinDLL("user32"), ctypes.WinDLL("kernel32")
_user32.GetForegroundWindow.restype = _kernel32.GetConsoleWindow.restype = wintypes.HWND
_user32.FindWindowExW.restype = _user32.GetWindow.restype = wintypes.HWND


class _Flash(ctypes.Structure):  # FLASHWINFO
    _fields_ = (
        ("size", wintypes.UINT),
        ("window", wintypes.HWND),
        ("flags", wintypes.DWORD),
        ("count", wintypes.UINT),
        ("pause_ms", wintypes.DWORD),
    )


class _LastInput(ctypes.Structure):  # LASTINPUTINFO
    _fields_ = (("size", wintypes.UINT), ("time_ms", wintypes.DWORD))


def prompt_owner() -> int | None:
    """Without an owner that is in front, the prompt only flashes in the taskbar."""
    window: int | None = _own_window() or _kernel32.GetConsoleWindow()
    return window


def wait_for_student(cancel: threading.Event) -> None:
    """Until our window is in front, and someone is at the computer."""
    window = _own_window()
    if not window or ctypes.windll.shell32.IsUserAnAdmin():  # then there will be no prompt
        return
    _user32.FlashWindowEx(byref(_Flash(ctypes.sizeof(_Flash), window, _FLASH_UNTIL_IN_FRONT)))
    while not is_watching() and not cancel.wait(0.2):
        pass


def is_watching() -> bool:
    last = _LastInput(ctypes.sizeof(_LastInput))
    is_known = _user32.GetLastInputInfo(byref(last))
    idle_ms = (_kernel32.GetTickCount() - last.time_ms) % 2**32 if is_known else 0
    return _is_ours(_user32.GetForegroundWindow()) and idle_ms < _AWAY_AFTER_MS


def _own_window() -> int | None:
    window = 0
    while window := int(_user32.FindWindowExW(None, wintypes.HWND(window), None, None) or 0):
        handle = wintypes.HWND(window)
        is_main = _user32.IsWindowVisible(handle) and not _user32.GetWindow(handle, _GW_OWNER)
        if is_main and _is_ours(window):
            return window
    return None


def _is_ours(window: int | None) -> bool:
    owner = wintypes.DWORD()
    _user32.GetWindowThreadProcessId(wintypes.HWND(window), byref(owner))
    return owner.value == os.getpid()
