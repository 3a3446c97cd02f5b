"""Runs the Windows tests under Wine 10, in a Debian 13 chroot that it makes on first use.

    sudo python -m tests.manual.wine FOLDER [PYTEST ARGUMENTS]
    sudo python -m tests.manual.wine FOLDER --package     builds and tries the installer instead

Needs debootstrap, Xvfb, gcc-mingw-w64-x86-64, osslsigncode, nsis, xdotool, imagemagick and
micromamba.
"""

import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import msgspec

from gpu_wizard.environments.wheels import uv
from tests import machines
from tests.manual import windows_package
from tests.manual.chroot import CERTIFICATES, CHECKOUT, Chroot, screen
from tests.standins import drivers
from tests.standins.relay import conda_forge_mirror, supply_if_missing

MINGW = "x86_64-w64-mingw32-"
ICU = "78"


class Wine:
    def __init__(self, folder, display):
        self.drive = Path(folder).absolute() / "w"  # Z:\w inside
        self.system32 = self.drive / "prefix/drive_c/windows/system32"
        self.site = self.drive / "py/Lib/site-packages"
        mounts = {"/w": self.drive, "/tmp/.X11-unix": "/tmp/.X11-unix"}
        self.chroot = Chroot(self.drive.parent / "root", mounts)
        self.variables = {
            "DISPLAY": display,
            "WINEPREFIX": "/w/prefix",
            "WINEDEBUG": "-all",
            "WINEPATH": r"Z:\w\py;Z:\w\py\Library\bin",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=d;ucrtbase,mscms=n,b",
            "KMP_AFFINITY": "disabled",  # PyTorch's OpenMP misreads Wine's processor list
            "PYTHONPATH": r"Z:\src\app",
            "PYTHONUTF8": "1",
            "PYTHONPYCACHEPREFIX": r"Z:\w\bytecode",
            "SSL_CERT_FILE": f"Z:{CERTIFICATES}",
            "GPU_WIZARD_TEST_FILES": r"Z:\w\standins",
        }

    def run(self, *argv):
        """Through pipes: Wine's Python cannot use the standard streams that a shell hands it."""
        command = self.chroot.command(
            "/usr/lib/wine/wine64", *argv, variables=self.variables, cwd="/src"
        )
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as running:
            running.stdin.close()
            for line in running.stdout:
                print(line.decode(errors="replace"), end="", flush=True)
        return running.returncode

    def stop(self):
        self.chroot.run("wineserver", "-k", variables=self.variables, check=False)

    def prepare(self):
        self.drive.mkdir(parents=True, exist_ok=True)
        self.chroot.create(
            "trixie", "wine", "wine64", "fonts-wine", "fonts-dejavu-core", "fonts-wqy-microhei"
        )
        fresh = not self.system32.exists()
        if fresh:
            self.chroot.run("wineboot", "--init", variables=self.variables)
            self.chroot.run("wineserver", "--wait", variables=self.variables)
            self._conda("py", "python=3.12")
            for name in ("lib", "bin"):  # Linux-style twins of Lib and Scripts confuse Wine
                shutil.rmtree(self.drive / "py" / name, ignore_errors=True)
        target = ("--target", self.site, "--python-platform", "windows", "--python-version", "3.12")
        wanted = ("-r", CHECKOUT / "pyproject.toml", "--all-extras", "--quiet", "--system-certs")
        for arguments in (
            wanted,
            ("--no-deps", "--quiet", "--system-certs", "--reinstall", CHECKOUT),
        ):
            subprocess.run(
                uv("install", "--python", sys.executable, *target, *arguments), check=True
            )
        (self.drive / "py/Scripts").mkdir(exist_ok=True)
        shutil.copy(self.site / "bin/uv.exe", self.drive / "py/Scripts")
        if fresh:
            self._supply_what_windows_has()
        standins = self.drive / "standins"
        standins.mkdir(exist_ok=True)
        drivers.compile_into(standins, f"{MINGW}gcc", drivers.WINDOWS)
        make_installers(standins)
        make_pack(standins)

    def _conda(self, name, *specs):
        options = ["--yes", "--quiet", "--platform", "win-64", "--channel", "conda-forge"]
        places = ["--root-prefix", self.drive.parent / "mamba", "--prefix", self.drive / name]
        subprocess.run(["micromamba", "create", *options, *places, *specs], check=True)

    def _supply_what_windows_has(self):
        """NumPy needs Microsoft's C runtime; Qt needs ICU under plain names, and colour calls."""
        self._conda("icu", "--no-deps", f"icu={ICU}")
        donors = [
            self.drive / "py/ucrtbase.dll",
            *(self.drive / "icu").rglob(f"icu[ud][ct]{ICU}.dll"),
        ]
        for donor in donors:
            (self.system32 / donor.name).unlink(missing_ok=True)
            shutil.copy(donor, self.system32)
        core = (self.site / "PySide6/Qt6Core.dll").read_bytes()
        names = sorted(set(re.findall(rb"\b(?:ucnv|ucal|ucol|uenum|u)_\w+|\bUCNV_\w+", core)))
        forwards = "".join(f"{x.decode()} = icuuc{ICU}.{x.decode()}_{ICU}\n" for x in names)
        self._library("icuuc", "def", f"EXPORTS\n{forwards}", "-nostdlib", "-Wl,-e,0")
        colour = (
            "OpenColorProfileW",
            "CloseColorProfile",
            "WcsCreateIccProfile",
            "GetColorProfileFromHandle",
        )
        self._library("mscms", "c", "".join(f"void *{x}(void) {{ return 0; }}\n" for x in colour))

    def _library(self, name, language, text, *options):
        source, library = self.drive / f"{name}.{language}", self.system32 / f"{name}.dll"
        source.write_text(text)
        library.unlink(missing_ok=True)
        subprocess.run([f"{MINGW}gcc", "-shared", *options, "-o", library, source], check=True)


def make_installers(folder):
    """Self-signed, which Wine's WinVerifyTrust accepts and Windows' would not."""

    def call(line):
        subprocess.run(shlex.split(line), cwd=folder, check=True, capture_output=True)

    call(f"{MINGW}gcc {shlex.quote(str(drivers.HERE / 'installer.c'))} -o unsigned.exe")
    for maker in ("NVIDIA", "Microsoft"):
        subject, signed = f"/O={maker} Corporation/CN={maker} Corporation", f"{maker.lower()}.exe"
        (folder / signed).unlink(missing_ok=True)
        call(f"openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj '{subject}'")
        call(f"osslsigncode sign -certs cert -key key -in unsigned.exe -out {signed}")
    (folder / "altered.exe").write_bytes(
        (folder / "nvidia.exe").read_bytes().replace(b"STANDIN_EXIT", b"STANDIN_EXIX")
    )


def make_pack(folder):
    (folder / "windows.json").write_bytes(msgspec.json.encode(machines.windows()))
    arguments = ["pack", "torch", "--machine", "windows.json", "--output", "pack"]
    subprocess.run([sys.executable, "-m", "gpu_wizard", *arguments], cwd=folder, check=True)


def main(folder, *arguments):
    with screen() as display:
        wine = Wine(folder, display)
        # rattler asks Windows to check certificates, and Wine fails at their revocation.
        mirror = conda_forge_mirror()
        supply_if_missing(mirror, "win-64", "ninja", {"Library/bin/ninja.exe": ""})
        wine.variables["GPU_WIZARD_SOURCES"] = f"conda-forge={mirror.url}/conda-forge"
        try:
            wine.prepare()
            if arguments == ("--package",):
                return windows_package.check(wine)
            refusals = wine.drive / "refusals"
            refusals.write_text("")
            wine.variables["PYTHONPATH"] += r";Z:\src\tests\standins\scanner"
            wine.variables["STANDIN_REFUSALS"] = r"Z:\w\refusals"
            status = wine.run(
                r"Z:\w\py\python.exe",
                "-m",
                "pytest",
                "-p",
                "no:cacheprovider",
                "--tb=short",
                *(arguments or ["tests/windows"]),
            )
            print("Refused, as by a virus scanner:", dict(Counter(refusals.read_text().split())))
            return status
        finally:
            wine.stop()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
