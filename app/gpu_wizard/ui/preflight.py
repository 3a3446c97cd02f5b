"""Finds out whether Qt can open a window. Qt itself would abort the process."""

import ctypes
import os
import re
import shutil
import sys
from pathlib import Path

from gpu_wizard.base import WizardError, _

_PACKAGES = {
    "apt-get": "apt-get install libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0"
    " libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1"
    " libxcb-render-util0 libxcb-shape0 libxcb-xkb1",
    "dnf": "dnf install mesa-libEGL mesa-libGL libxkbcommon-x11 xcb-util-cursor xcb-util-image"
    " xcb-util-keysyms xcb-util-renderutil xcb-util-wm",
    "pacman": "pacman -S libglvnd libxkbcommon-x11 xcb-util-cursor xcb-util-image"
    " xcb-util-keysyms xcb-util-renderutil xcb-util-wm",
    "zypper": "zypper install libglvnd libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4"
    " libxcb-image0 libxcb-keysyms1 libxcb-render-util0",
}


def require_a_window() -> None:
    if reason := why_no_window():
        raise WizardError("no-window", reason, _("Without a window: gpu-wizard install torch"))


def why_no_window() -> str | None:
    linux = sys.platform == "linux"
    wanted = os.environ.get("QT_QPA_PLATFORM")
    if linux and not (wanted or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return _("There is no display to open a window on.")
    try:
        from PySide6 import QtWidgets

        on_x11 = linux and (wanted == "xcb" or not (wanted or os.environ.get("WAYLAND_DISPLAY")))
        if on_x11:
            ctypes.CDLL(str(Path(QtWidgets.__file__).parent / "Qt/plugins/platforms/libqxcb.so"))
    except (ImportError, OSError) as error:
        return _cannot_load(str(error))
    return _("The display is not responding.") if on_x11 and not _display_answers() else None


def _cannot_load(error: str) -> str:
    missing = re.search(r"(\S+): cannot open shared object file", error)
    if not missing:
        return _("Qt, which draws the window, cannot be loaded: {error}").format(error=error)
    message = _("The window needs {library}, which is not installed.").format(library=missing[1])
    command = next((line for tool, line in _PACKAGES.items() if shutil.which(tool)), None)
    return f"{message}\n{_('To install it:')}\n    sudo {command}" if command else message


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server resets when its last client leaves, and would refuse Qt meanwhile.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
