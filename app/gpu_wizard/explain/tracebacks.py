"""Reads which code was running when an error arose, from Python's or a notebook's traceback."""

import re
from dataclasses import dataclass

from gpu_wizard.explain.log import Log

_REACH = 6000
_FRAME = re.compile(
    r"\.pyx?(?=',line|:\d{1,5},?in|\]\(http|in[\w<])|<stdin>|<ipython-input|<string>|CellIn\[", re.I
)
_PATH = re.compile(r"[\w./~:+@-]*")
_INSTALLED = re.compile(r"(?:site|dist)-packages/(?:[\w.+-]+\.egg/)?(\w+)", re.I)
_STANDARD = re.compile(r"/lib(64)?/python\d|/Lib/|<frozen", re.I)
_SEVERITY = re.compile(r"(warning|:W(?:tensorflow|external))|(?<!dl)error|exception|fatal", re.I)
_START = re.compile(r"Traceback\(mostrecentcalllast\)", re.I)
_ERROR = re.compile(r"[a-z](Error|Exception):", re.I)


@dataclass(frozen=True)
class Frame:
    path: str  # empty for code that was typed in
    package: str  # the installed package that holds it; empty for the student's or a project's
    is_importing: bool  # its top level was running


def frames_before(log: Log, place: int) -> list[Frame]:
    """The innermost last, without those of the standard library."""
    text = _START.split(log.tight[max(0, place - _REACH) : place])[-1]
    frames = []
    for end in _FRAME.finditer(text):
        # Only the path's end is known, so the text before it is matched in reverse.
        backwards = _PATH.match(text[max(0, end.start() - 260) : end.start()][::-1])
        path = backwards[0][::-1] if backwards and end[0].startswith(".") else ""
        package = package_of(path)
        is_importing = "in<module>" in text[end.end() : end.end() + 45]
        if package or not _STANDARD.search(path):
            frames.append(Frame(path, package, is_importing))
    return frames


def package_of(path: str) -> str:
    """The installed package that holds this file. Empty if none does."""
    packages: list[str] = _INSTALLED.findall(path)
    return packages[-1] if packages else ""


def is_in_a_warning(log: Log, place: int) -> bool:
    marks = list(_SEVERITY.finditer(log.tight, max(0, place - 600), place + 8))
    return bool(marks and marks[-1][1])


def error_after_warning(log: Log, place: int) -> str | None:
    """If that place is in a mere warning, and the program later stopped: with what."""
    later = _START.search(log.tight, place) if is_in_a_warning(log, place) else None
    errors = list(_ERROR.finditer(log.tight, later.end())) if later else []
    return log.tight[errors[-1].start() :][:300] if errors else None


def last_error(log: Log) -> re.Match[str] | None:
    return next(reversed(log.read(r"[a-z](?:Error|Exception)(?::|\0)")), None)


def has_traceback(log: Log) -> bool:
    return bool(_START.search(log.tight))
