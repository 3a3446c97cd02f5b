"""What only the student can do: set up an old Mac, and fetch the files that need a login."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gpu_wizard.base import _, minor
from gpu_wizard.base.actions import Computed, Exists, Not, Prints
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.engine.step import ByHand
from gpu_wizard.hardware.nvidia.detect import cudnn_release
from gpu_wizard.hardware.nvidia.legacy import places
from gpu_wizard.model.home import Home

_HOMEBREW = ("coreutils", "llvm", "libomp")
# NVDAStartupWeb would not do: it is the part that decides whether to start the rest.
_WEB_DRIVER_KEXT = r"com\.nvidia\.web\.NVDAResmanWeb"


def boot_loader(needs: tuple[str, ...]) -> ByHand:
    return ByHand(
        kind="restart",
        id="boot-loader",
        title=_("Check that macOS has loaded the web driver"),
        needs=needs,
        instructions=_(
            "macOS has not loaded the web driver. Allow NVIDIA’s software under Security & "
            "Privacy in System Preferences. On a Hackintosh, also edit the boot loader’s "
            "config.plist: for Clover, set NvidiaWeb to true under SystemParameters; for "
            "OpenCore, add nvda_drv_vrl=1 to boot-args. Then restart."
        ),
        until=[Prints(_WEB_DRIVER_KEXT, ["kextstat"])],
    )


def xcode(old: OldRecipe) -> ByHand:
    instructions = _(
        "Download Xcode {version} from https://developer.apple.com/download/all/ with your Apple "
        "ID, and move it into Applications. You can keep any other Xcode there too."
    )
    usual = places.xcode_or_usual(old)
    where = _("The script will look for it at {path}.").format(path=usual.as_posix())
    return ByHand(
        kind="xcode",
        title=_("Find Xcode {version}").format(version=old.xcode),
        instructions=instructions.format(version=old.xcode),
        until=[Computed(lambda: places.xcode(old) is not None, Exists(usual))],
        in_script=where,
    )


def before_compiling(old: OldRecipe, home: Home) -> Iterator[ByHand]:
    # Bazel empties the compiler's environment, so DEVELOPER_DIR does not reach it.
    instructions = _(
        "Run “sudo xcode-select --switch” followed by the path of Xcode {version}, and then "
        "“sudo xcodebuild -license” to accept its licence."
    )
    version = Prints(f"^Xcode {old.xcode}", ["xcodebuild", "-version"])
    yield ByHand(
        kind="xcode-select",
        title=_("Check that Xcode {version} is selected").format(version=old.xcode),
        needs=("xcode",),
        instructions=instructions.format(version=old.xcode),
        until=[Computed(partial(places.xcode_is_selected, old), version)],
    )
    yield ByHand(
        kind="sip",
        title=_("Check that System Integrity Protection is off"),
        instructions=_(
            "Restart while holding Command-R, open Utilities > Terminal, run “csrutil disable”, "
            "then restart again. After the build, "
            "run “csrutil enable” the same way to turn it back on."
        ),
        until=[Prints("status: disabled", ["csrutil", "status"])],
    )
    title, brew = _("Find the build tools"), f"brew install {' '.join(_HOMEBREW)}"
    instructions = _("Run “{command}”.").format(command=brew)
    present = [Exists(places.at(f"/usr/local/opt/{name}")) for name in _HOMEBREW]
    yield ByHand(kind="homebrew", title=title, instructions=instructions, until=present)
    title, plain = _("Check the folder name"), Not(Prints(" ", ["echo", home.root]))
    instructions = _(
        "The build tool, Bazel, does not work in a path with spaces. Start again in another folder."
    )
    yield ByHand(kind="plain-path", title=title, instructions=instructions, until=[plain])


def cudnn_archive(old: OldRecipe, path: Path) -> str | None:
    """The name to keep the student's file under, or None if it is not this recipe's cuDNN."""
    major, lesser = old.cudnn.split(".")[:2]
    library = rf"libcudnn\.{major}\.dylib" if old.system == "macos" else rf"libcudnn\.so\.{major}.*"
    has_header = has_library = False
    with tarfile.open(path) as tarred:
        for member in tarred:
            if member.name.split("/")[0] not in ("cuda", "."):
                return None  # spares reading the whole of somebody's other archive
            has_library |= bool(re.search(f"/{library}$", member.name))
            if member.name.endswith("/cudnn.h") and (header := tarred.extractfile(member)):
                release = cudnn_release(header.read(2**16).decode("latin-1"))
                has_header = minor(release or "") == f"{major}.{lesser}"
    return "cudnn.tgz" if has_header and has_library else None


def torch_wheel(old: OldRecipe, path: Path) -> str | None:
    """The wheel's proper file name, or None if it is not this recipe's PyTorch."""
    with zipfile.ZipFile(path) as wheel:
        cuda = re.search(r"cuda = '(\d+)\.", wheel.read("torch/version.py").decode("latin-1"))
        info = rf"(torch-{re.escape(minor(old.request))}\.[\w.+]*)\.dist-info/WHEEL"
        names = (re.fullmatch(info, name, re.ASCII) for name in wheel.namelist())
        found = next(filter(None, names), None)
        if not found or not cuda or cuda[1] != old.cuda.partition(".")[0]:
            return None
        tags = rf"Tag: (cp{old.python.replace('.', '')}-\w+-macosx_\w+)"
        tag = re.search(tags, wheel.read(found[0]).decode("latin-1"), re.ASCII)
    return f"{found[1]}-{tag[1]}.whl" if tag else None
