# PyInstaller: one folder with a console program and a windowed one.
#     pyinstaller build.spec            ->  dist/gpu-wizard/
# GPU_WIZARD_CONSOLE_ONLY=1 leaves out Qt and the windowed program.
import os
import sys
from pathlib import Path

import uv
from PyInstaller.utils.hooks import collect_submodules, copy_metadata

root = Path(SPECPATH)
sys.path[:0] = [str(root), str(root / "app")]

from gpu_wizard import __version__
from installers import contents

window = not os.environ.get("GPU_WIZARD_CONSOLE_ONLY")
made = contents.generate(Path(workpath), window)

analysis = Analysis(
    [str(root / "app/gpu_wizard/__main__.py")],
    pathex=[str(root / "app")],
    binaries=[(uv.find_uv_bin(), ".")],
    datas=[(str(root / "resources"), "gpu_wizard/resources"), *made.datas, *copy_metadata("gpu-wizard")],
    # Commands and children are imported by name.
    hiddenimports=[
        *collect_submodules("gpu_wizard", lambda name: window or not contents.needs_qt(name)),
        *collect_submodules("pyproject_hooks"),
    ],
    excludes=contents.excluded_modules(window),
    runtime_hooks=[str(root / "installers/linux/use_system_fonts.py")],
    # The sources stay too: scripts carry some of them, and WSL runs them all.
    # pyproject_hooks runs one of its files, which nothing imports, in the student's Python.
    module_collection_mode={"gpu_wizard": "pyz+py", "pyproject_hooks": "pyz+py"},
)
archive = PYZ(analysis.pure)


def program(name, console):
    return EXE(
        archive,
        analysis.scripts,
        name=name,
        console=console,
        exclude_binaries=True,
        icon=made.icon and str(made.icon),
        version=contents.windows_version(name, __version__),
        manifest=str(root / "installers/windows/app.manifest") if sys.platform == "win32" else None,
        codesign_identity=os.environ.get("MACOS_SIGNING_IDENTITY") or None,
        entitlements_file=str(root / "installers/macos/entitlements.plist"),
    )


# The windowed one goes first: a macOS bundle opens the first program that it is given.
programs = [program("gpu-wizard-window", False)] if window else []
programs.append(program("gpu-wizard", True))
folder = COLLECT(
    *programs, contents.needed([*analysis.binaries, *analysis.datas]), name="gpu-wizard"
)

if sys.platform == "darwin" and window:
    BUNDLE(
        folder,
        name="GPU Wizard.app",
        icon=str(made.icon),
        bundle_identifier="org.gpu-wizard.app",
        version=__version__,
        info_plist={
            "CFBundleExecutable": "gpu-wizard-window",
            "CFBundleLocalizations": ["en", "zh_CN"],
            "LSBackgroundOnly": False,
            "LSMinimumSystemVersion": "12.0",
            "NSHighResolutionCapable": True,
        },
    )
