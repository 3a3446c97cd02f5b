"""Files that both we and the student edit. base/edits.py says what such a module may use.

We write our text aside, as "wanted", and keep a copy of what we last merged in, as "written".
Whatever else differs in the real file is the student's, and stays.
"""

import difflib
import re
from pathlib import Path
from typing import Any, Iterator, List, Tuple

Changes = Iterator[Tuple[Path, Any]]
Lines = List[bytes]

WANTED, WRITTEN = ".gpu-wizard.json.wanted", ".gpu-wizard.json.written"

_PROMPT = re.compile(rb'PS1="\(|@set "PROMPT=')
_FIRST_RELEASE = re.compile(
    rb"# Use with: source|export (CONDA_PREFIX|CUDA_HOME|CUDA_PATH|CC|CXX|XLA_FLAGS)=.*/envs/"
    rb"|export (\w+)=.*\$\{\2:\+:\$\2\}|@for %%i in \(.%~dp0|@set .*%GPU_WIZARD_ENVS%"
)
_CONSTRAINT = re.compile(rb"(?mi)^constraint[ \t]*[=:][ \t]*")


def merge(path: str, prefix: str) -> Changes:
    name, current = Path(path).relative_to(prefix), _lines(Path(path))
    wanted = Path(prefix, WANTED, name).read_bytes()
    ours, written = wanted.splitlines(True), Path(prefix, WRITTEN, name)
    base = _lines(written) or _first_releases(current, ours)
    if not current or base != ours:
        yield Path(path), _merged(base, current, ours, ours)
    yield written, wanted


def pip_settings(path: str, constraints: str) -> Changes:
    """Adds one setting, to whatever "pip config" has written."""
    address = Path(constraints).as_uri().encode()  # because pip splits this value at spaces
    text = b"".join(_lines(Path(path)))
    if address not in text:
        if not re.search(rb"(?m)^\[install\]", text):
            text += b"[install]\n"
        start = re.search(rb"(?m)^\[install\].*\n", text).end()  # type: ignore[union-attr]
        theirs = _CONSTRAINT.search(text[start:].partition(b"\n[")[0])
        at = start + theirs.end() if theirs else start
        text = (
            text[:at] + (address + b" " if theirs else b"constraint = %b\n" % address) + text[at:]
        )
        yield Path(path), text


def later_edits(live: Path, earlier: Path) -> Changes:
    """The files of an earlier state, with the student's lines as they are now."""
    for name in _names(earlier):
        base, ours = _lines(live / WRITTEN / name), _lines(earlier / WRITTEN / name)
        current = _lines(live / name)
        if base and current and current != _lines(earlier / name):
            text = _merged(base, current, ours, _lines(live / WANTED / name))
            if text != b"".join(_lines(earlier / name)):
                yield earlier / name, text


def edited(prefix: Path) -> Iterator[str]:
    """The names of those that hold something of the student's."""
    for name in _names(prefix) or [Path("activate.sh"), Path("activate.bat")]:
        current = _lines(prefix / name)
        base = _lines(prefix / WRITTEN / name) or _first_releases(current, [])
        if set(_bare(current)) - set(_bare(base)):
            yield name.as_posix()
    for settings in ("pip.conf", "pip.ini"):
        lines = _bare(_lines(prefix / settings))
        if any(not re.fullmatch(rb"(\[install\]|constraint = \S+)?", line) for line in lines):
            yield settings


def _merged(base: Lines, current: Lines, ours: Lines, latest: Lines) -> bytes:
    """The student's lines go before or after ours. `latest` is what a kill may have left there."""
    if not current:
        return b"".join(ours)
    deleted = (set(_bare(base)) & set(_bare(latest))) - set(_bare(current))
    generated = set(_bare(latest)) - set(_bare(base))
    before: Lines = []
    after: Lines = []
    matcher = difflib.SequenceMatcher(None, _bare(base), _bare(current), autojunk=False)
    for tag, at, _end, start, stop in matcher.get_opcodes():
        if tag in ("insert", "replace"):
            theirs = (line for line in current[start:stop] if line.rstrip() not in generated)
            (before if (tag, at) == ("insert", 0) and base else after).extend(theirs)
    return b"".join([*before, *(line for line in ours if line.rstrip() not in deleted), *after])


def _first_releases(current: Lines, ours: Lines) -> Lines:
    """It kept no copy. Its activation scripts ended with the prompt, and its pins are today's."""
    end = next((at for at, line in enumerate(current) if _PROMPT.match(line)), None)
    if end is None:
        return [line for line in current if line.rstrip() in _bare(ours)]
    return [*filter(_FIRST_RELEASE.match, current[:end]), current[end]]


def _names(prefix: Path) -> List[Path]:
    found = (path for path in (prefix / WRITTEN).rglob("*") if path.is_file())
    return sorted(path.relative_to(prefix / WRITTEN) for path in found)


def _lines(path: Path) -> Lines:
    lines = path.read_bytes().splitlines(True) if path.is_file() else []
    return [line if line.endswith(b"\n") else line + b"\n" for line in lines]


def _bare(lines: Lines) -> Lines:
    return [line.rstrip() for line in lines]
