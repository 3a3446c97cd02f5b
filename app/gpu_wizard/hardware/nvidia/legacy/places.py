"""Where an old recipe's parts lie on the machine."""

import plistlib
from contextlib import suppress
from pathlib import Path

from gpu_wizard.base import process, starts_with
from gpu_wizard.elevated.nvidia.folders import library_folder, toolkit_folder
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe

ROOT = Path("/")
MAC_LINKS = "/usr/local/cuda"  # links into the last toolkit installed, and the driver's libcuda


def at(absolute: str) -> Path:
    return ROOT / absolute.lstrip("/")


def toolkit(old: OldRecipe) -> Path:
    return at(toolkit_folder(old.system, old.cuda))


def libraries(old: OldRecipe) -> Path:
    return at(library_folder(old.system, old.cuda))


def xcode(old: OldRecipe) -> Path | None:
    """Any copy will do, under any name: DEVELOPER_DIR selects it without an administrator."""
    copies = at("/Applications").glob("Xcode*.app")
    return next((copy for copy in copies if _is_its_xcode(old, copy / "Contents")), None)


def xcode_or_usual(old: OldRecipe) -> Path:
    """A script for another Mac cannot search."""
    return xcode(old) or at(f"/Applications/Xcode-{old.xcode}.app")


def xcode_is_selected(old: OldRecipe) -> bool:
    selected = process.run(["xcode-select", "--print-path"], variables={"DEVELOPER_DIR": None})
    return selected.ok and _is_its_xcode(old, Path(selected.stdout.strip()).parent)


def _is_its_xcode(old: OldRecipe, contents: Path) -> bool:
    with suppress(OSError, ValueError, KeyError):
        listing = plistlib.loads((contents / "version.plist").read_bytes())
        return starts_with(listing["CFBundleShortVersionString"], old.xcode)
    return False
