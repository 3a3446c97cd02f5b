"""Where an old recipe's parts lie on the machine, and the variables that lead to them."""

import plistlib
from contextlib import suppress
from pathlib import Path

from gpu_wizard.base import process
from gpu_wizard.base.versions import starts_with
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.elevated.nvidia import old_recipes as data
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.environments.activation import Setup
from gpu_wizard.hardware.nvidia.legacy.choose import recipe_of
from gpu_wizard.model.environment import Environment

ROOT = Path("/")
MAC_LINKS = "/usr/local/cuda"  # links into the last toolkit installed, and the driver's libcuda


def at(absolute: str) -> Path:
    return ROOT / absolute.lstrip("/")


def toolkit(old: OldRecipe) -> Path:
    return at(data.toolkit_folder(old.system, old.cuda))


def libraries(old: OldRecipe) -> Path:
    return at(data.library_folder(old.system, old.cuda))


def xcode(old: OldRecipe) -> Path | None:
    """Any copy will do, under any name: DEVELOPER_DIR selects it without an administrator."""
    copies = at("/Applications").glob("Xcode*.app")
    return next((each for each in copies if _is_its_xcode(old, each / "Contents")), None)


def xcode_is_selected(old: OldRecipe) -> bool:
    selected = process.run(["xcode-select", "--print-path"], variables={"DEVELOPER_DIR": None})
    return selected.ok and _is_its_xcode(old, Path(selected.stdout.strip()).parent)


def _is_its_xcode(old: OldRecipe, contents: Path) -> bool:
    with suppress(OSError, ValueError, KeyError):
        listing = plistlib.loads((contents / "version.plist").read_bytes())
        return starts_with(listing["CFBundleShortVersionString"], old.xcode)
    return False


def setup(environment: Environment, build: Build) -> Setup:
    old = recipe_of(environment.name, build)
    root, own = toolkit(old), libraries(old)
    values, folders = {"CUDA_HOME": str(root)}, [own, root / "extras/CUPTI" / own.name]
    paths = {"PATH": [root / "bin"], "LD_LIBRARY_PATH": folders}
    if old.system == "macos":
        paths["DYLD_LIBRARY_PATH"] = [at(MAC_LINKS) / "lib", *folders]
        if application := xcode(old):
            values["DEVELOPER_DIR"] = f"{application}/Contents/Developer"
    return Setup(values, paths)
