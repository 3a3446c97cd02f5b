#!/usr/bin/env python3
"""Runs GPU Wizard from a checkout. The first run makes .venv and installs what is needed there.

python3 installers/run.py [ARGUMENTS]          the wizard, or any of its commands
python3 installers/run.py test                 the tests, three at a time, less those marked long
python3 installers/run.py test --all           with those too
python3 installers/run.py test --quick         without the real installs or any marked slow or long
python3 installers/run.py test ARGUMENTS       plain pytest
python3 installers/run.py package              this system's packages, into dist/
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SUITES = {
    (): ["-m", "not long"],
    ("--all",): [],
    ("--quick",): ["--ignore=tests/installing", "-m", "not slow and not long"],
}


def set_up(extras: str) -> None:
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamp = VENV / f"ready-{digest}{extras}"
    if stamp.exists() or (VENV / f"ready-{digest}[dev]").exists():
        return
    print("Setting up .venv (once)...", file=sys.stderr, flush=True)
    if not PYTHON.exists() or subprocess.call([PYTHON, "-c", "import pip"]):
        venv.create(VENV, with_pip=True)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The set-up failed; pip's message is above.")
    stamp.touch()


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("GPU Wizard needs Python 3.11 or newer. The packaged app needs no Python.")
    if arguments[:1] == ["test"]:
        set_up("[dev]")
        screen = ["xvfb-run", "--auto-servernum"] if shutil.which("xvfb-run") else []
        options = arguments[1:]
        if tuple(options) in SUITES:
            options = ["--numprocesses=3", "--dist=loadgroup", *SUITES[tuple(options)]]
        # The tests write their own files without naming an encoding.
        variables = {"PYTHONUTF8": "1", **os.environ} if os.name == "nt" else None
        return subprocess.call([*screen, PYTHON, "-m", "pytest", *options], cwd=ROOT, env=variables)
    if arguments[:1] == ["package"]:
        set_up("")
        return subprocess.call([PYTHON, "-m", "installers.build", *arguments[1:]], cwd=ROOT)
    set_up("")
    with subprocess.Popen([PYTHON, "-m", "gpu_wizard", *arguments]) as wizard:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the wizard's to handle
    return wizard.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
