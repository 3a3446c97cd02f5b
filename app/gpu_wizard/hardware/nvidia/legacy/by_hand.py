"""What only the student can do on an old Mac. A step whose check holds passes without a word."""

from collections.abc import Iterator

from gpu_wizard.base import process
from gpu_wizard.base.i18n import _
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.environments.installers import ByHand
from gpu_wizard.hardware.nvidia.legacy import places
from gpu_wizard.model.home import Home

_HOMEBREW = ("coreutils", "llvm", "libomp")
# NVDAStartupWeb would not do: it is the part that decides whether to start the rest.
WEB_DRIVER_KEXT = "com.nvidia.web.NVDAResmanWeb"


def boot_loader(needs: tuple[str, ...]) -> ByHand:
    return ByHand(
        id="boot-loader",
        title=_("Check that macOS has loaded the web driver"),
        needs=needs,
        instructions=_(
            "macOS has not loaded the web driver. Allow NVIDIA’s software under Security & "
            "Privacy in System Preferences. On a Hackintosh, also edit the boot loader’s "
            "config.plist: for Clover, set NvidiaWeb to true under SystemParameters; for "
            "OpenCore, add nvda_drv_vrl=1 to boot-args. Then restart."
        ),
        check=lambda: WEB_DRIVER_KEXT in process.run(["kextstat"]).stdout,
    )


def xcode(old: OldRecipe) -> ByHand:
    instructions = _(
        "Download Xcode {version} from https://developer.apple.com/download/all/ with "
        "your Apple ID, and move it into Applications, beside any other Xcode."
    )
    return ByHand(
        id="xcode",
        title=_("Find Xcode {version}").format(version=old.xcode),
        instructions=instructions.format(version=old.xcode),
        check=lambda: places.xcode(old) is not None,
    )


def before_compiling(old: OldRecipe, home: Home) -> Iterator[ByHand]:
    # Bazel empties the compiler's environment, so DEVELOPER_DIR does not reach it.
    instructions = _(
        "Run “sudo xcode-select --switch” followed by the path of Xcode {version}, and then "
        "“sudo xcodebuild -license” to accept its licence."
    )
    yield ByHand(
        id="xcode-select",
        title=_("Check that Xcode {version} is selected").format(version=old.xcode),
        needs=("xcode",),
        instructions=instructions.format(version=old.xcode),
        check=lambda: places.xcode_is_selected(old),
    )
    yield ByHand(
        id="sip",
        title=_("Check that System Integrity Protection is off"),
        instructions=_(
            "Restart holding Command-R, open Utilities > Terminal, run “csrutil disable”, and "
            "restart. After the build, “csrutil enable” switches it on again."
        ),
        check=lambda: "status: disabled" in process.run(["csrutil", "status"]).stdout,
    )
    yield ByHand(
        id="homebrew",
        title=_("Find the build tools"),
        instructions=_("Run “{command}”.").format(command=f"brew install {' '.join(_HOMEBREW)}"),
        check=lambda: all(places.at(f"/usr/local/opt/{x}").exists() for x in _HOMEBREW),
    )
    yield ByHand(
        id="plain-path",
        title=_("Check the folder’s name"),
        instructions=_("Bazel fails in a path with spaces. Start again in another folder."),
        check=lambda: " " not in str(home.root),
    )
