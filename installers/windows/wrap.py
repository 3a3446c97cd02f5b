"""The per-user installer, and a portable zip. makensis also runs on Linux.

WINDOWS_SIGN_COMMAND, if set, is a line for the shell that signs the file named after it.
"""

import os
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

from gpu_wizard import __version__

HERE = Path(__file__).parent
SIGN = "WINDOWS_SIGN_COMMAND"


def packages(folder: Path, stem: Path, stage: Path) -> list[Path]:
    portable, installer = Path(f"{stem}-windows-portable.zip"), Path(f"{stem}-windows-setup.exe")
    # Smart App Control judges every library too, and not only the program.
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".exe", ".dll", ".pyd"):
            sign(path)
    with zipfile.ZipFile(portable, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder.parent))
    icon = next(stage.parent.glob("freeze/*/icon.ico"))
    values = {"VERSION": __version__, "FOLDER": folder, "ICON": icon, "OUTPUT": installer}
    makensis = shutil.which("makensis") or r"C:\Program Files (x86)\NSIS\makensis.exe"
    defines = [f"-D{name}={value}" for name, value in values.items()]
    if os.environ.get(SIGN):  # the uninstaller exists only while makensis runs
        defines.append(f'-X!uninstfinalize `$%{SIGN}% "%1"` = 0')
    subprocess.run(
        [makensis, "-V2", "-INPUTCHARSET", "UTF8", *defines, str(HERE / "installer.nsi")],
        check=True,
    )
    sign(installer)
    return [installer, portable]


def sign(path: Path) -> None:
    """A file that its own maker has signed stays as it is."""
    if (command := os.environ.get(SIGN)) and not is_signed(path):
        # Not check=True, whose error would print a password in the command.
        subprocess.call(f'{command} "{path}"', shell=True)
        if not is_signed(path):
            raise SystemExit(f"{SIGN} did not sign {path}")


def is_signed(path: Path) -> bool:
    """Whether it has a table of certificates, which is the fifth of a PE file's directories."""
    content = path.read_bytes()
    optional_header = struct.unpack_from("<I", content, 0x3C)[0] + 24
    is_64_bit = struct.unpack_from("<H", content, optional_header)[0] == 0x20B
    directories = optional_header + (112 if is_64_bit else 96)
    return bool(struct.unpack_from("<I", content, directories + 4 * 8 + 4)[0])
