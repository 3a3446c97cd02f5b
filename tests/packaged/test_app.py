import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tools.window_benchmark import first_paint_s

DIST = Path(os.environ.get("GPU_WIZARD_DIST") or Path(__file__).parents[2] / "dist")
FOLDER = DIST / "gpu-wizard"
PROGRAM = FOLDER / ("gpu-wizard.exe" if sys.platform == "win32" else "gpu-wizard")
# A Mac's is what Finder gives an app. Its python3 may only offer to install one.
_BARE_PATHS = {"win32": os.path.expandvars(r"%SystemRoot%\System32"), "darwin": os.defpath}
NO_PYTHON = _BARE_PATHS.get(sys.platform, "")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="about the Linux packages")


def packaged(*arguments, program=PROGRAM, **variables):
    done = subprocess.run(
        [program, *arguments, "--json"], capture_output=True, env=os.environ | variables
    )
    return json.loads(done.stdout)


def newest_glibc(folder):
    binaries = [x for x in folder.rglob("*") if x.is_file() and x.read_bytes()[:4] == b"\x7fELF"]
    needs = subprocess.check_output(["objdump", "--private-headers", *binaries], text=True)
    return max(map(int, re.findall(r"0x\w+ 0x\w+ \d+ GLIBC_2\.(\d+)", needs)))


@pytest.mark.long  # it needs packages that were compressed in full
def test_each_download_is_at_most_100_mb():
    sizes = {x.name: x.stat().st_size for x in DIST.glob("gpu-wizard-*") if x.suffix != ".sha256"}
    assert sizes and max(sizes.values()) <= 100e6, sizes


def test_the_script_that_builds_a_projects_packages_is_there():
    assert (FOLDER / "_internal/pyproject_hooks/_in_process/_in_process.py").is_file()


def test_a_real_install_passes_with_no_python_on_the_path(home, tmp_path):
    # Taichi needs Metal on a Mac, and on Windows a path that the code page can spell.
    framework = "jax" if sys.platform == "darwin" else "taichi"
    root = tmp_path / "my GPU" if sys.platform == "win32" else home.root
    answer = packaged("install", framework, "--yes", "--home", root, PATH=NO_PYTHON)
    assert [step for step in answer["steps"] if step["state"] != "done"] == []


@on_linux
@pytest.mark.long
def test_progress_shows_in_a_terminal(home):
    """The build leaves out the libraries of rich's other parts, and rich imports late."""
    command = [PROGRAM, "--lang", "zh_CN", "install", "taichi", "--yes", "--home", home.root]
    in_terminal = ["script", "-qec", shlex.join(map(str, command)), os.devnull]
    shown = subprocess.run(in_terminal, capture_output=True, env=os.environ | {"TERM": "xterm"})
    assert re.search("\x1b\\[2K… [\u4e00-\u9fff]", shown.stdout.decode())
    assert shown.returncode == 0


def test_a_report_does_not_take_our_own_variables_for_the_students(home):
    variables = packaged("report", "--home", home.root)["variables"]
    assert [line for line in variables if "_internal" in line] == []


def test_a_script_gets_the_edits_sources():
    assert "def record_entries(" in packaged("script", "taichi")["script"]


@pytest.mark.skipif(sys.platform == "win32", reason="a windowed .exe has no stream to report on")
def test_the_window_paints():
    assert first_paint_s([FOLDER / "gpu-wizard-window"]) > 0


def test_children_inherit_none_of_its_libraries_or_qt_variables(tmp_path):
    """The child is this very Python, which writes down what it was started with."""
    seen = tmp_path / "seen.json"
    (tmp_path / "sitecustomize.py").write_text(
        "import ctypes, json, os, sys\n"
        "folder = ctypes.create_unicode_buffer(999)\n"
        "if os.name == 'nt': ctypes.windll.kernel32.GetDllDirectoryW(999, folder)\n"
        f"json.dump(dict(os.environ, DLLS=folder.value), open({str(seen)!r}, 'w'))\n"
    )
    ours = {"PYTHONPATH": str(tmp_path), "LD_LIBRARY_PATH": "/the/users/own"}
    packaged("verify", "--python", sys.executable, **ours)
    inherited = json.loads(seen.read_text())
    assert inherited.pop("LD_LIBRARY_PATH") == "/the/users/own"
    added = {name: value for name, value in inherited.items() if os.environ.get(name) != value}
    assert {
        x: value
        for x, value in added.items()
        if re.search("QT|QML|PYI|_ORIG", x) or str(FOLDER) in value
    } == {}


@on_linux
def test_it_needs_no_glibc_past_2_28():
    assert newest_glibc(FOLDER) <= 28


@on_linux
def test_a_failure_before_the_window_gets_a_dialog_and_a_log(tmp_path, user_folder):
    broken = tmp_path / "app"
    subprocess.run(["cp", "-a", FOLDER, broken], check=True)
    (broken / "_internal/gpu_wizard/resources/style.qss").write_text("\n$no_such_colour")
    zenity = tmp_path / "zenity"
    zenity.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/shown')
    zenity.chmod(0o755)
    subprocess.run(
        [broken / "gpu-wizard-window"],
        env=os.environ | {"PATH": str(tmp_path)},
        capture_output=True,
    )
    (log,) = user_folder.rglob("crash.log")
    assert str(log) in (tmp_path / "shown").read_text()
    assert "no_such_colour" in log.read_text()
