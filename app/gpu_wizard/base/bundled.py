"""Finds the data files that ship with the program."""

from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent.parent
# Wheels and packaged apps hold the folder inside the package; a checkout holds it beside app/.
_ROOT = next(filter(Path.is_dir, (_PACKAGE / "resources", _PACKAGE.parent.parent / "resources")))


def resource(*parts: str) -> Path:
    return _ROOT.joinpath(*parts)


@cache
def bundled_toml(*parts: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(resource(*parts).read_text("utf-8"))
