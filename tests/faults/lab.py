"""A student's folders, with the home on a small disk of its own, and the wizard as a process."""

import ctypes
import errno
import hashlib
import json
import os
import platform
import random
import shutil
import signal
import struct
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import msgspec

from gpu_wizard.model.environment import RECEIPT
from gpu_wizard.model.home import Home
from tests import machines

NO_PRIVILEGES = ["setpriv", "--bounding-set=-all"]  # or root would write through any permission


class Lab:
    def __init__(self, scratch):
        self.disk, self.outside = scratch / "disk", scratch / "outside"
        self.home = Home(self.disk / "我的 GPU")
        self.temp = self.outside / "temp"
        for folder in (self.disk, self.outside, self.temp):
            folder.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4g", "tmpfs", self.disk], check=True)
        (self.outside / "machine.json").write_bytes(msgspec.json.encode(machines.linux()))
        self.untouched = self._outside_state()
        self.random = random.Random()

    def start(self, *command):
        own = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        options = ["--json", "--machine", "machine.json", "--home", self.home.root]
        return subprocess.Popen(
            [*NO_PRIVILEGES, sys.executable, "-m", "gpu_wizard", *command, *options],
            cwd=self.outside,
            env=own | {"HOME": str(self.outside), "TMPDIR": str(self.temp), "LANGUAGE": "en"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def install(self):
        return answer_of(self.start("install", "taichi", "--yes"))

    def check_outside(self):
        changed = {
            str(path) for path, _time in self._outside_state().items() ^ self.untouched.items()
        }
        assert not changed, f"something changed outside the home: {sorted(changed)}"

    def _outside_state(self):
        paths = {self.outside, *self.outside.rglob("*"), *self.disk.iterdir()} - {self.home.root}
        # A proof gets the student's temporary folder, and Taichi makes one of its own there.
        paths -= {self.temp, *self.temp.glob("taichi-*")}
        return {path: path.stat().st_mtime_ns for path in paths}

    def environment_state(self):
        """By content, except for the installers' own records, which hold dates."""
        return {
            str(path.relative_to(self.home.envs)): "record"
            if path.suffix == ".json" or path.name in ("RECORD", f"{RECEIPT}.lock")
            else hashlib.sha1(path.read_bytes()).hexdigest()
            for path in files_in(self.home.envs)
            if path.parent.name != "__pycache__" and path.name not in ("history", "CACHEDIR.TAG")
        }


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def answer_of(running):
    out, err = running.communicate(timeout=500)
    assert out and b"Traceback" not in out.partition(b'"details"')[0], err.decode()
    answer = json.loads(out)
    assert (running.returncode == 0) == (not causes(answer)), err.decode()
    return answer


def causes(answer):
    problems = [answer.get("error"), *(step["problem"] for step in answer.get("steps", ()))]
    return {problem["cause"]: problem for problem in problems if problem}


def expect(answer, *allowed):
    assert set(causes(answer)) <= set(allowed), causes(answer)
    return list(causes(answer))


@contextmanager
def filled(disk, running):
    """Takes all the room, and until the wizard ends also whatever that frees."""
    ballast = disk / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            signal_all(running, signal.SIGSTOP)  # filling takes longer than some steps
            while running.poll() is None:
                with suppress(OSError):
                    room = shutil.disk_usage(disk).free
                    os.posix_fallocate(file.fileno(), ballast.stat().st_size, room)
                signal_all(running, signal.SIGCONT)
                time.sleep(0.02)
        yield
    finally:
        ballast.unlink()


def signal_all(running, number):
    with suppress(ProcessLookupError):
        os.killpg(running.pid, number)


def forbid_hard_links():
    """The kernel then answers this process and its children as it does on FAT and exFAT."""
    link, linkat = {"x86_64": (86, 265), "aarch64": (37, 37)}[platform.machine()]
    load, jump_if, answer, refuse, allow = 0x20, 0x15, 0x06, 0x50000 | errno.EPERM, 0x7FFF0000
    rules = [(load, 0, 0, 0), (jump_if, 2, 0, link), (jump_if, 1, 0, linkat)]
    rules += [(answer, 0, 0, allow), (answer, 0, 0, refuse)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    program = struct.pack("HP", len(rules), ctypes.addressof(code))
    set_seccomp, as_filter = 22, 2
    assert ctypes.CDLL(None).prctl(set_seccomp, as_filter, program, 0, 0) == 0
