"""Turns bytes of unknown encoding into text, deliberately."""

import codecs
import re
import sys
from contextlib import suppress
from pathlib import Path

from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _

MAX_FILE_BYTES = 32 * 2**20

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

_CHINESE = re.compile("[\u4e00-\u9fff]")


class MistakeInFile(BadInput):
    """Bad input that names its file and line."""

    @classmethod
    def at(cls, path: Path, line: int, error: BadInput) -> "MistakeInFile":
        if isinstance(error, MistakeInFile):  # it lies in a file that this one includes
            return error
        message = _("{path}, line {line}: {message}").format(
            path=path, line=line, message=error.problem.message
        )
        return cls(
            message if message.endswith((".", "。")) else f"{message}.", error.problem.remedy
        )


def decode(data: bytes) -> str:
    """Reads UTF-8, UTF-16 (PowerShell, wsl.exe), the Windows code page, or GBK."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if abs(even - odd) * 8 > len(data[:4096]):
        return data.decode("utf-16-le" if odd > even else "utf-16-be", "replace")
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8")
    # One cut character must not turn a whole Chinese log into another encoding's nonsense.
    lenient = data.decode("utf-8", "replace")
    if len(_CHINESE.findall(lenient)) > 2 * lenient.count("\ufffd"):
        return lenient
    for encoding in ("gb18030", "mbcs" if sys.platform == "win32" else "cp1252"):
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    return lenient


def read_user_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode_user_input(file.read(MAX_FILE_BYTES + 1), str(path))
    except (OSError, ValueError) as error:  # the second, for a NUL in the path
        message, why = _("Cannot read {path}: {error}"), getattr(error, "strerror", error)
        raise BadInput(message.format(path=path, error=why)) from None


def decode_user_input(data: bytes, name: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        message = _("{name} is larger than the limit of {limit} MiB.")
        raise BadInput(message.format(name=name, limit=MAX_FILE_BYTES // 2**20))
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    # Text pasted from a web page or a chat has spaces that only look plain, or are invisible.
    return re.sub("[\u200b\ufeff]", "", re.sub("[\xa0\u202f\u3000]", " ", text))


def read_or_empty(path: Path) -> str:
    """For files that describe the machine, and may be absent or forbidden."""
    try:
        return decode(path.read_bytes())
    except OSError:
        return ""
