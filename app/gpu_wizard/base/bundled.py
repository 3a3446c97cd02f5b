"""Finds the data files that ship with the program."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# Wheels and packaged apps hold the folder inside the package; a checkout holds it beside app/.
_ROOT = next(
    folder
    for folder in (_PACKAGE / "resources", _PACKAGE.parent.parent / "resources")
    if folder.is_dir()
)


def resource(*parts: str) -> Path:
    return _ROOT.joinpath(*parts)
