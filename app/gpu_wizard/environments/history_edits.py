"""conda's history of an environment. base/edits.py says what such a module may use."""

import os
import shutil
import time
from pathlib import Path
from typing import Any, Iterator, List, Optional, Tuple

Changes = Iterator[Tuple[Path, Any]]


def created_by_path(prefix: str) -> Changes:
    """Else VS Code activates it by name, which fails or picks the student's own of that name."""
    history, conda = Path(prefix, "conda-meta", "history"), _conda()
    text = history.read_bytes() if history.is_file() else b""
    if conda and b" create -" not in text:
        now = time.strftime("%Y-%m-%d %H:%M:%S")
        entry = f"==> {now} <==\n# cmd: {conda} create --prefix {prefix}\n"
        yield history, entry.encode("utf-8", "replace") + text


def _conda() -> Optional[Path]:
    """Anaconda keeps itself off PATH on Windows, but lists its own folder with its environments."""
    listing = Path.home() / ".conda" / "environments.txt"
    lines: List[bytes] = listing.read_bytes().splitlines() if listing.is_file() else []
    programs = filter(None, (os.environ.get("CONDA_EXE"), shutil.which("conda")))
    roots = [Path(program).resolve().parent.parent for program in programs]
    roots += [Path(line.decode("utf-8", "replace")) for line in lines if line]
    found = (root / name for root in roots for name in ("bin/conda", "Scripts/conda.exe"))
    return next(filter(os.path.isfile, found), None)
