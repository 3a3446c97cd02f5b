"""The program that runs each framework's proof in the student's Python."""

import os
import shutil
import subprocess
import sys

import pytest

from gpu_wizard.base import resource

HANGS_AT_THE_END = """
import atexit, sys, time

class Library:
    def __del__(self, sleep=time.sleep):
        sleep(600)

sys.library = Library()
atexit.register(print, "tidied up")

def prove(device, report):
    assert device == "cpu", "no such device"
"""


@pytest.mark.parametrize(("device", "status"), [("cpu", 0), ("other", 1)])
def test_a_library_that_hangs_as_python_exits_does_not_hold_up_the_proof(tmp_path, device, status):
    probe = shutil.copy(resource("probes", "probe.py"), tmp_path)
    (tmp_path / "prove_toy.py").write_text(HANGS_AT_THE_END)
    command = [sys.executable, probe, "toy", device]
    done = subprocess.run(command, capture_output=True, text=True, timeout=20)
    assert done.returncode == status
    assert "tidied up" in done.stdout
    assert ("no such device" in done.stderr) == bool(status)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_program_that_fails_silently_has_its_own_exit_status_named(tmp_path):
    julia = tmp_path / "julia"
    julia.write_text("#!/bin/sh\nexit 139\n")
    julia.chmod(0o755)
    command = [sys.executable, resource("probes", "probe.py"), "julia", "cuda"]
    variables = os.environ | {"PATH": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, env=variables, timeout=20)
    assert done.returncode == 1
    assert "exit status 139" in done.stderr
