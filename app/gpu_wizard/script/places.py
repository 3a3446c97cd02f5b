"""Takes this computer out of paths and addresses, so that they hold on another."""

import json
import re
from pathlib import Path, PurePath, PurePosixPath
from urllib.parse import urlsplit

from gpu_wizard.model.home import Home
from gpu_wizard.script.shells import Part, Word

WORK = PurePosixPath("cache/script")  # as in the preludes, which empty it at each run

_BELOW = r"((?:[\\/]+[\w.+-]+)*)"


def inside(path: Path, home: Home) -> PurePosixPath:
    return PurePosixPath(path.relative_to(home.root).as_posix())


def word(text: str, home: Home) -> Word:
    """With the script's own home wherever the text names this one."""
    pieces = re.split(re.escape(str(home.root)) + _BELOW, text)
    parts: list[Part] = [
        PurePosixPath(*re.findall(r"[^\\/]+", piece)) if index % 2 else piece
        for index, piece in enumerate(pieces)
    ]
    return tuple(part for part in parts if part != "") if len(parts) > 1 else text


def without_home(text: str, home: Home) -> str:
    return re.sub(re.escape(str(home.root)) + r"[\\/]?", "", text)


def template(path: PurePath, text: str, home: Home, windows: bool) -> str:
    """Puts marks where the home was. resources/script/assist.py fills them in on the target."""
    root, separator = str(home.root), "\\" if windows else "/"
    text = text.replace(home.root.as_uri(), "@HOME_URI@").replace("\r\n", "\n")
    if path.suffix == ".py":
        root, separator = ascii(root)[1:-1], ascii(separator)[1:-1]
    elif path.suffix == ".json":
        root, separator = json.dumps(root)[1:-1], json.dumps(separator)[1:-1]
    elif path.suffix == ".sh":
        root = root.replace("'", "'\"'\"'")
    return re.sub(
        f"(@HOME@|%GPU_WIZARD_ENVS%){_BELOW}",
        lambda found: separator.join([found[1], *re.findall(r"[^\\/]+", found[2])]),
        text.replace(root, "@HOME@"),
    )


def public(url: str) -> str:
    """Without a password, a signed query or a conda channel's token."""
    parts = urlsplit(url)
    path = re.sub(r"^/t/[^/]+", "", parts.path)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
