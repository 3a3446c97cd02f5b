"""A student's first install: the published package, its window, and the real registries.

Screenshots, logs and the report land in build/evidence/, whether or not it works.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from itertools import count

import psutil
import pytest

from tests.common import CHECKOUT
from tests.packaged import desktop
from tests.packaged.test_app import DIST, NO_PYTHON, packaged

EVIDENCE = CHECKOUT / "build/evidence"
PAUSE_S = 3  # between two looks at the screen
OPEN_S, INSTALL_S = 240, 1500

FRAMEWORKS = ["torch"]
if sys.platform == "darwin":  # JAX uses no GPU there
    no_metal = pytest.mark.xfail(reason="a virtual Mac may have no working Metal", strict=False)
    FRAMEWORKS = ["jax", pytest.param("torch", marks=no_metal)]


def package(pattern):
    return max(DIST.glob(f"gpu-wizard-{pattern}"), key=os.path.getmtime)


@pytest.fixture
def programs(tmp_path):
    """The folder of the two programs, once the package is in place."""
    place = tmp_path / "应用 程序"
    place.mkdir()
    if sys.platform == "linux":
        subprocess.run(
            ["tar", "-xf", package(f"*-linux-{platform.machine()}.tar.xz"), "-C", place], check=True
        )
        yield place / "gpu-wizard-app"
    elif sys.platform == "darwin":
        disk = tmp_path / "disk"
        attach = ["hdiutil", "attach", "-nobrowse", "-readonly", "-mountpoint", disk]
        subprocess.run([*attach, package("*.dmg")], check=True)
        subprocess.run(["ditto", disk / "GPU Wizard.app", place / "GPU Wizard.app"], check=True)
        subprocess.run(["hdiutil", "detach", "-force", disk])
        yield place / "GPU Wizard.app/Contents/MacOS"
    elif os.environ.get("CI"):  # the installer would take over a person's own Start menu entry
        # NSIS wants the folder last, and without quotes.
        subprocess.run(f'"{package("*-setup.exe")}" /S /D={place}', check=True)
        yield place
    else:
        with zipfile.ZipFile(package("*-portable.zip")) as archive:
            archive.extractall(place)
        yield place / "gpu-wizard"
    shutil.rmtree(place, ignore_errors=True)


@pytest.fixture
def evidence(framework, programs, home, user_folder):
    folder = EVIDENCE / framework
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield folder
    for log in (*home.state.glob("logs/*"), *user_folder.rglob("crash.log"), home.journal):
        with suppress(FileNotFoundError):
            shutil.copy(log, folder)
    argv = [programs / "gpu-wizard", "report", "--output", folder / "report.md"]
    subprocess.run([*argv, "--home", home.root], timeout=800)


@pytest.fixture
def wizard(framework, programs, home, evidence, tmp_path):
    """The running window, with no Python on its PATH."""
    plan = packaged("install", framework, "--dry-run", "--home", home.root)
    if {step["kind"] for step in plan["steps"] if step["admin"]} - {"long-paths"}:
        pytest.skip("Enter would agree to change this computer's driver")
    profile = tmp_path / "course.toml"
    profile.write_text(f'frameworks = ["{framework}"]')
    argv = [programs / "gpu-wizard-window", "--home", home.root, "--profile", profile]
    variables = os.environ | {"PATH": NO_PYTHON}
    with (evidence / "window.log").open("wb") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        running = subprocess.Popen(argv, env=variables, cwd=tmp_path, **streams)
    yield running
    if running.poll() is None:
        desktop.photograph(evidence / "stuck.png")
        for process in (*psutil.Process(running.pid).children(recursive=True), running):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    running.wait()


def states(home):
    """Of each step. Windows refuses to open a file at the moment that it is replaced."""
    with suppress(FileNotFoundError, PermissionError):
        records = json.loads(home.journal.read_bytes())["records"]
        return {step: record["state"] for step, record in records.items()}
    return {}


@pytest.mark.long
@pytest.mark.timeout(2700)
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_pressing_enter_installs_and_verifies(framework, wizard, home, evidence, qapp):
    window, numbers = desktop.window_of(wizard.pid), count(1)

    def looks(seconds, failure):
        deadline = time.monotonic() + seconds
        while True:
            time.sleep(PAUSE_S)
            assert wizard.poll() is None, "the window has ended"
            assert time.monotonic() < deadline, failure
            yield states(home)

    def photograph(name):
        desktop.photograph(evidence / f"{next(numbers):02}-{name}.png")

    # Each page puts the focus on its main button once it is ready. Until then Enter does nothing.
    # It is pressed seldom, so that the pages are photographed first.
    for look, steps in enumerate(looks(OPEN_S, "no install began"), 1):
        if steps:
            break
        if window.is_open():
            photograph("before")
            if look % 3 == 0:
                window.press_enter()

    seen = set()
    for steps in looks(INSTALL_S, "the install did not end"):
        running = {step.partition(":")[0] for step, state in steps.items() if state == "running"}
        for kind in running - seen:
            photograph(kind)
        seen |= running
        if not running and ("failed" in steps.values() or set(steps.values()) == {"done"}):
            break
    time.sleep(PAUSE_S)
    photograph("end")
    assert (steps[f"verify:{framework}"], set(steps.values())) == ("done", {"done"}), steps
    window.close()
    assert wizard.wait(60) == 0
