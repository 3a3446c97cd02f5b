"""Quotes a file's line for the student: short, printable, and without a password."""

import re

from gpu_wizard.project.facts import Line
from gpu_wizard.project.reading import limits

_SHOWN_LENGTH = 200
_SECRET = re.compile(r"(?<=://)(?!git@)(?:[^\s/]*|[^\s/:@]*:(?!\d+/)\S*)@|(?<=/)t/[\w-]{8,}/")


def line_of(file: str, text: str, number: int = 0) -> Line:
    plain = " ".join(text[: 4 * limits.LINE_LENGTH].split())
    if "://" in plain:
        plain = re.sub(r"(://[^\s?]*)\?[^\s#]*", r"\1", _SECRET.sub("", plain))
    if not plain.isprintable():
        plain = "".join(filter(str.isprintable, plain))
    is_long = len(plain) > _SHOWN_LENGTH
    return Line(file, plain[: _SHOWN_LENGTH - 1] + "…" if is_long else plain, number)


def number_of(text: str, part: str) -> int:
    """For the formats whose parsers forget lines: the first where a string begins so."""
    for opening in "\"'\n":
        if (place := text.find(opening + part[:100], 0, 100_000)) >= 0:
            return text.count("\n", 0, place + 1) + 1
    return 0
