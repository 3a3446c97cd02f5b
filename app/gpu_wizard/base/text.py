"""Reads the text files that people save."""

import re
from pathlib import Path
from typing import Any

from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _

MAX_FILE_BYTES = 32 * 2**20

# What Notepad, PowerShell, and a Chinese or a Western Windows save. With more to choose from, a
# short text is often misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "gb18030", "cp1252"]

_DEEPEST_KEY = 32  # tomllib's memory grows with the square of a dotted key's length
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""


class MistakeInFile(BadInput):
    """Bad input that names its file and line."""

    @classmethod
    def at(cls, path: Path, line: int, error: BadInput) -> "MistakeInFile":
        if isinstance(error, MistakeInFile):  # it lies in a file that this one includes
            return error
        place, said = _("{path}, line {line}: {message}"), error.problem.message
        message = place.format(path=path, line=line, message=said)
        full_stop = "" if message.endswith((".", "。")) else "."
        return cls(message + full_stop, error.problem.remedy)


def read_user_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode_user_input(file.read(MAX_FILE_BYTES + 1), str(path))
    except (OSError, ValueError) as error:  # the second, for a NUL in the path
        raise cannot_read(path, error) from None


def cannot_read(path: Path | str, error: object) -> BadInput:
    why = getattr(error, "strerror", error)  # the system's words, without the path again
    return BadInput(_("Cannot read {path}: {error}").format(path=path, error=why))


def decode_user_input(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    if len(data) > MAX_FILE_BYTES:
        message = _("{name} is larger than the limit of {limit} MiB.")
        raise BadInput(message.format(name=name, limit=MAX_FILE_BYTES // 2**20))
    # Mostly English files would pass for cp1252 with smaller samples or a lower threshold.
    found = from_bytes(data, cp_isolation=_ENCODINGS, chunk_size=2**14, language_threshold=0.7)
    if (decoded := found.best()) is None:
        message = _("{name} is not a text file, or its encoding is not supported.")
        raise BadInput(message.format(name=name), _("Save it again with UTF-8 encoding."))
    text = str(decoded).replace("\r\n", "\n").replace("\r", "\n")
    # Text pasted from a web page or a chat has spaces that only look plain, or are invisible.
    return re.sub("[\u200b\ufeff]", "", re.sub("[\xa0\u202f\u3000]", " ", text))


def parse_toml(text: str) -> dict[str, Any]:
    """Decimals stay text, because 2.10 is not 2.1. Raises ValueError or RecursionError."""
    import tomllib

    if re.search(f"(?:{_KEY_PART}){{{_DEEPEST_KEY}}}", text):
        raise ValueError(
            _("a name has more than {limit} parts separated by dots").format(limit=_DEEPEST_KEY)
        )
    return tomllib.loads(text, parse_float=str)


def read_or_empty(path: Path) -> str:
    """For files that programs write in UTF-8, and that may be absent or forbidden."""
    try:
        return path.read_bytes().decode("utf-8", "replace")
    except OSError:
        return ""
