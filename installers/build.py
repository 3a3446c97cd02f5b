"""Builds this system's packages into dist/: python3 installers/run.py package [--console]

The app is frozen in a Python from conda-forge, made for the oldest system that it should run on,
so the builder's own Python and libraries never raise that floor.
"""

import argparse
import asyncio
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import rattler

from gpu_wizard import __version__
from gpu_wizard.environments.wheels import uv
from installers.contents import ROOT
from installers.linux import wrap as linux
from installers.macos import wrap as macos
from installers.windows import wrap as windows

DIST = ROOT / "dist"
QT = "PySide6-Essentials==6.9.*"  # the last for glibc 2.28 and macOS 12
_LINUX_LIBRARIES = (
    *(
        "libxkbcommon",
        "xcb-util-cursor",
        "xcb-util-image",
        "xcb-util-keysyms",
        "xcb-util-renderutil",
    ),
    *("xcb-util-wm", "dbus", "fontconfig", "libglib", "libgl", "libegl", "libstdcxx", "zstd"),
)


def wheel_platform(system: str, machine: str, glibc: str) -> str | None:
    """Without it, uv picks wheels for the builder, and ignores MACOSX_DEPLOYMENT_TARGET."""
    machine = {"arm64": "aarch64"}.get(machine, machine)
    names = {"linux": f"manylinux_{glibc.replace('.', '_')}", "darwin": "apple-darwin"}
    return f"{machine}-{names[system]}" if system in names else None


def make_python(prefix: Path, console: bool) -> Path:
    glibc = "2.17" if console else "2.28"
    system = {
        "linux": {"__glibc": glibc, "__linux": "3.10", "__unix": "0"},
        "darwin": {"__osx": "12", "__unix": "0"},
        "win32": {"__win": "10"},
    }[sys.platform]
    specs = ["python=3.12", *(_LINUX_LIBRARIES if sys.platform == "linux" and not console else ())]

    async def create() -> None:
        virtual = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in system.items()
        ]
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=virtual)
        await rattler.install(records, prefix, show_progress=False)

    asyncio.run(create())
    python = prefix / ("python.exe" if sys.platform == "win32" else "bin/python")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["package"]]
    wanted = (
        [line for line in wanted if not line.startswith(("PySide6", "pyqtgraph"))]
        if console
        else [*wanted, QT]
    )
    install = uv("install", "--python", python, "--system-certs", "--quiet")
    if target := wheel_platform(sys.platform, platform.machine(), glibc):
        install += ["--python-platform", target]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "12.0"}
    for arguments in (wanted, ["--no-deps", "--reinstall", str(ROOT)]):
        subprocess.run([*install, *arguments], check=True, env=variables)
    return python


def freeze(python: Path, work: Path, console: bool) -> Path:
    """The folder lands in dist/, where `pyinstaller build.spec` puts it too."""
    variables = {"GPU_WIZARD_CONSOLE_ONLY": "1" if console else ""}
    if sys.platform == "linux":  # so that PyInstaller collects conda-forge's libraries, not ours
        variables["LD_LIBRARY_PATH"] = str(python.parent.parent / "lib")
    if sys.platform == "win32":
        variables["PATH"] = f"{python.parent / 'Library/bin'};{os.environ['PATH']}"
    output = work / "console" if console else DIST
    places = ["--workpath", str(work / "freeze"), "--distpath", str(output)]
    argv = [
        str(python),
        "-m",
        "PyInstaller",
        "--noconfirm",
        "--log-level=WARN",
        *places,
        "build.spec",
    ]
    subprocess.run(argv, check=True, cwd=ROOT, env=os.environ | variables)
    if sys.platform == "linux":  # only conda-forge's files: stripping can break a wheel's
        bulky = ("libpython*", "libstdc++*", "libgcc*", "python*/lib-dynload/*.so")
        inside = output / "gpu-wizard/_internal"
        subprocess.run(
            ["strip", *(path for name in bulky for path in inside.glob(name))], check=True
        )
    return output / "gpu-wizard"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--console", action="store_true", help="Linux: no window, for glibc 2.17")
    console = parser.parse_args().console
    work = ROOT / "build" / ("console" if console else "window")
    shutil.rmtree(work / "stage", ignore_errors=True)
    (work / "stage").mkdir(parents=True)
    DIST.mkdir(exist_ok=True)
    folder = freeze(make_python(work / "python", console), work, console)
    stem = DIST / f"gpu-wizard-{__version__}"
    if console:
        packages = [linux.tarball(folder, f"{stem}-linux-console")]
    else:
        wrap = {"linux": linux.packages, "win32": windows.packages, "darwin": macos.packages}
        packages = wrap[sys.platform](folder, stem, work / "stage")
    for package in packages:
        digest = hashlib.sha256(package.read_bytes()).hexdigest()
        Path(f"{package}.sha256").write_text(f"{digest}  {package.name}\n", newline="\n")
        print(f"{package.stat().st_size / 1e6:5.1f} MB  {package}")


if __name__ == "__main__":
    main()
