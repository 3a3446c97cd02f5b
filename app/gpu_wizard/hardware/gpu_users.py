"""Names the programs that a driver knows only by number, and finds their environments."""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePath

import psutil

from gpu_wizard.model.readings import Program

_INTERPRETER = re.compile(r"(python[\d.w]*|julia)(\.exe)?", re.IGNORECASE)
_LONGEST_NAME = 80


def identified(programs: Iterable[Program]) -> tuple[Program, ...]:
    """Those from an environment come first: on a desktop, most are browsers and the like."""
    found = map(_identified, programs)
    return tuple(sorted(found, key=lambda one: (not one.environment, -(one.memory_bytes or 0))))


def _identified(program: Program) -> Program:
    try:
        process = psutil.Process(program.pid)
        name, environment = _describe(process)
        seconds = max(0, round(time.time() - process.create_time()))
    except (psutil.Error, OSError):  # it has ended, or runs outside this container
        return program
    return replace(program, name=name, environment=environment, running_seconds=seconds)


@lru_cache(maxsize=512)  # a Process equals only itself, even after its number is used again
def _describe(process: psutil.Process) -> tuple[str, str | None]:
    try:
        words = process.cmdline()
    except psutil.AccessDenied:
        words = []
    places = (_environment_of(path) for path in _executables(process, words))
    environment = next(filter(None, places), None)
    return _printable(title(words) or process.name()), environment and _printable(environment)


def title(words: list[str]) -> str:
    """An interpreter with its script. The other arguments may hold secrets, and are left out."""
    if not words or not _INTERPRETER.fullmatch(program := PurePath(words[0]).name):
        return ""
    rest = iter(words[1:])
    for word in rest:
        if word in ("-c", "-e"):
            break
        if word == "-m":
            return f"{program} -m {next(rest, '')}".strip()
        if word in ("-W", "-X", "-t"):  # these take a value
            next(rest, "")
        elif not word.startswith("-"):
            return f"{program} {PurePath(word).name}"
    return program


def _executables(process: psutil.Process, words: list[str]) -> Iterator[Path]:
    """The command comes first, because a venv's Python is only a link to another."""
    with suppress(psutil.AccessDenied):
        if words and PurePath(words[0]).name != words[0]:
            yield Path(words[0]) if Path(words[0]).is_absolute() else Path(process.cwd(), words[0])
        elif words and (found := shutil.which(words[0], path=process.environ().get("PATH", ""))):
            yield Path(found)
    with suppress(psutil.AccessDenied):
        yield Path(process.exe())


def _environment_of(executable: Path) -> str | None:
    for folder in executable.parents[:3]:
        with suppress(OSError):
            if (folder / "conda-meta").is_dir() or (folder / "pyvenv.cfg").is_file():
                is_nameless = folder.name.lstrip(".") in ("venv", "env")
                return f"{folder.parent.name}/{folder.name}" if is_nameless else folder.name
    return None


def _printable(text: str) -> str:
    """Anyone on a shared server can give a program a name that steers a terminal."""
    return "".join(sign if sign.isprintable() else "?" for sign in text[:_LONGEST_NAME])
