"""The code of a notebook. Its outputs may be gigabytes, so it is searched, and never parsed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from gpu_wizard.base import _
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.files import Files

_CHUNK_BYTES = limits.MIB
_VALUE_BYTES = limits.MIB // 4
# Inside a JSON string these quotes would be escaped, so only real keys match.
_KEY = re.compile(rb'"(cells|cell_type|source|input|language_info)"\s{0,9}:\s{0,99}')
_STRING = rb'"(?>[^"\\]++|\\.)*+"'
_TEXT = re.compile(rb"%s|\[(?>\s*+%s\s*+,?)*+\s*+\]" % (_STRING, _STRING))
_PYTHON_MAGICS = ("%%time", "%%capture", "%%writefile", "%%prun")
_SHELL_MAGICS = ("%%bash", "%%sh", "%%script bash")
_MAGIC = re.compile(r"(?m)^[ \t]*+(?:[!%]|(?:pip3?|conda) install ).*")


@dataclass
class Notebook:
    code: str = ""
    commands: list[str] = field(default_factory=list)
    python: str = ""  # the version that it was last run with


def read_notebook(files: Files, name: str) -> Notebook:
    values = _first_values(files, name)
    last = dict(values)
    if "cells" not in last and files.notebook_bytes <= limits.NOTEBOOK_BYTES:
        raise files.unreadable(name, _("it is not a Jupyter notebook"))
    language = dict(re.findall(r'"(name|version)": ?"([^"]*)"', last.get("language_info", "")))
    if "python" not in language.get("name", "python").lower():
        return Notebook()
    notebook = Notebook(python=language.get("version", ""))
    notebook.code = "\n".join(_python_of(cell, notebook.commands) for cell in _code_cells(values))
    return notebook


def _first_values(files: Files, name: str) -> list[tuple[str, str]]:
    values, size = [], 0
    with files.open(name) as file:
        for key, value in _values(files, name, file):
            size += len(key) + len(value)
            if size > limits.CODE_BYTES:
                files.note_cut(name)
                break
            values.append((key, value))
    files.bytes_read += size
    return values


def _code_cells(values: list[tuple[str, str]]) -> list[str]:
    parts = [(key, value) for key, value in values if key not in ("cells", "language_info")]
    # Editors differ in whether a cell's type comes before its text.
    step = 1 if parts and parts[0][0] == "cell_type" else -1
    cells, is_code = [], False
    for key, value in parts[::step]:
        if key == "cell_type":
            is_code = value.strip().lower() == "code"
        elif is_code:
            cells.append(value)
    return cells[::step]


def _python_of(cell: str, commands: list[str]) -> str:
    cell = cell.replace("\r\n", "\n").replace("\\\n", " ").lstrip("\n")
    if cell.startswith(_SHELL_MAGICS):
        commands += cell.split("\n")[1:]
    if cell.startswith("%%") and not cell.startswith(_PYTHON_MAGICS):
        return ""
    commands += _MAGIC.findall(cell)
    return _MAGIC.sub("", cell)


def _values(files: Files, name: str, file: BinaryIO) -> Iterator[tuple[str, str]]:
    buffer, is_last = b"", False
    while not is_last:
        if files.notebook_bytes > limits.NOTEBOOK_BYTES:
            files.note_limit()
            return
        try:
            chunk = file.read(_CHUNK_BYTES)
        except OSError as error:
            raise files.unreadable(name, error.strerror) from None
        files.notebook_bytes += len(chunk)
        buffer, is_last = buffer + chunk, len(chunk) < _CHUNK_BYTES
        # A key near the end waits for the next chunk, which holds the rest of its value.
        end = len(buffer) if is_last else len(buffer) - _VALUE_BYTES
        for found in _KEY.finditer(buffer):
            if found.start() >= end:
                break
            yield found[1].decode(), _value(buffer, found)
        buffer = buffer[end:]


def _value(buffer: bytes, key: re.Match[bytes]) -> str:
    if key[1] == b"language_info":
        about = buffer[key.end() + 1 : key.end() + 1000].decode(errors="replace")
        return re.sub(r"\{[^{}]*\}", "", about).partition("}")[0]
    if text := _TEXT.match(buffer, key.end(), key.end() + _VALUE_BYTES):
        with suppress(ValueError):
            return "".join(json.loads(text[0].decode(errors="replace"), strict=False))
    return ""
