"""Faults in a change to an environment that holds a student's packages, files and edits. At the
next start it must be the old state or the new one, file for file, with all of those still there."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

from gpu_wizard.base.edits import write_atomically
from gpu_wizard.model.environment import RECEIPT
from tests.faults.lab import Lab, answer_of, causes, expect, files_in, filled
from tests.standins import indexes

CHANGES = {
    "version": ["taichi==1.7.2"],
    "python": ["taichi", "--python", "3.11"],
    "both": ["taichi==1.7.2", "--python", "3.11"],
}
_FILES = ("bin/train.sh", "share/mydata/x.csv", "lib/python3.12/site-packages/mine.py")
_EDITED = "lib/python3.12/site-packages/taichi/lang/misc.py"
_USE = """
import homework, humanize, markupsafe._speedups, mine, numpy
assert (humanize.__version__, numpy.__version__, mine.MINE) == ("4.11.0", "2.2.6", 1)
"""


class Changes(Lab):
    def __init__(self, scratch, changes):
        super().__init__(scratch)
        self.changes, self.prefix = changes, self.home.envs / "taichi"
        self._saved, self._undisturbed = scratch / "saved", {}
        assert not causes(self.install())
        ((name, wheel),) = indexes.wheel("homework", "1.0").items()
        (scratch / name).write_bytes(wheel)
        pip = [self.prefix / "bin/python", "-m", "pip", "--quiet", "--no-cache-dir"]
        wanted = ["humanize==4.11.0", "markupsafe", "numpy==2.2.6", scratch / name]
        subprocess.run(
            [*pip, "install", "--no-compile", "--no-warn-script-location", *wanted], check=True
        )
        subprocess.run([*pip, "config", "--site", "set", "global.timeout", "99"], check=True)
        for path in _FILES:
            write_atomically(self.prefix / path, "MINE = 1")
        for path in (_EDITED, "activate.sh"):
            with (self.prefix / path).open("a") as file:
                file.write("# my edit\n")
        assert not causes(self.install())
        self.old = self.environment_state()
        self._saved.mkdir()
        subprocess.run(["cp", "-a", self.home.envs, self.home.state, self._saved], check=True)

    def start_over(self):
        for folder in (self.home.envs, self.home.state, self.home.backups):
            shutil.rmtree(folder, ignore_errors=True)
        subprocess.run(["cp", "-a", *self._saved.iterdir(), self.home.root], check=True)

    def pick(self):
        """A change, from the old state. An undisturbed run of it gives the new one."""
        self.change = self.random.choice(self.changes)
        if self.change not in self._undisturbed:
            self.start_over()
            running = self.start_change()
            started = time.monotonic()
            assert not causes(answer_of(running))
            seconds = time.monotonic() - started
            self._undisturbed[self.change] = self.environment_state(), seconds
        self.new, self.seconds = self._undisturbed[self.change]
        self.start_over()

    def start_change(self):
        """Returns when the snapshot is begun. Until then the environment is only read."""
        running = self.start("install", *CHANGES[self.change], "--yes")
        while running.poll() is None and not self.phases():
            time.sleep(0.005)
        return running

    def phases(self):
        with suppress(OSError):
            return [
                path.name for path in (self.home.snapshots / "taichi").iterdir() if path.is_dir()
            ]

    def kill_within(self, running, seconds):
        """Returns the snapshot's phase, or nothing if the kill came too late."""
        with suppress(subprocess.TimeoutExpired):
            running.communicate(timeout=self.random.uniform(0, seconds))
            return None
        os.killpg(running.pid, signal.SIGKILL)
        running.communicate()
        return "in " + "+".join(sorted(self.phases() or ["none"]))

    def judge(self):
        """Starts the wizard again. Returns "old" or "new"."""
        listed = answer_of(self.start("list"))["environments"]["taichi"]
        later = self.prefix / "lib/saved-since.txt"
        assert later.read_text() == "mine"
        later.unlink()
        found = self.environment_state()
        nearest = min(self.old, self.new, key=lambda known: len(known.items() ^ found.items()))
        assert found == nearest, sorted(name for name, _hash in nearest.items() ^ found.items())[
            :10
        ]
        assert listed["state"] == "ok", listed["reason"]
        script = '. "$1/activate.sh"; python -Bc "$2" && pip config --site get global.timeout'
        used = subprocess.run(["bash", "-c", script, "_", self.prefix, _USE], capture_output=True)
        assert used.stdout == b"99\n", used.stderr
        assert all((self.prefix / path).read_text() == "MINE = 1" for path in _FILES[:2])
        assert "# my edit" in (self.prefix / "activate.sh").read_text()
        copies = [self.prefix / _EDITED, *files_in(self.home.backups)]
        assert any(path.exists() and "# my edit" in path.read_text() for path in copies)
        return "old" if nearest is self.old else "new"

    def work_on(self):
        (self.prefix / "lib/saved-since.txt").write_text("mine")


def change_killed(lab):
    """Sometimes the start that tidies up is killed too."""
    phase = None
    while not phase:
        lab.pick()
        phase = lab.kill_within(lab.start_change(), lab.seconds)
    lab.work_on()
    again = lab.random.random() < 0.4 and lab.kill_within(lab.start("list"), 2.5)
    return [phase, lab.judge(), *([f"again {again}"] if again else [])]


def undo_killed(lab):
    lab.pick()
    assert not causes(answer_of(lab.start_change()))
    lab.work_on()
    running = lab.start("undo", "taichi", "--yes")
    while running.poll() is None and lab.phases() == ["undo"]:
        time.sleep(0.005)
    phase = lab.kill_within(running, 1) or "too late"
    assert lab.judge() == "old"
    return [phase]


def change_on_full_disk(lab):
    """The next start finds the disk as full as ever."""
    lab.pick()
    lab.work_on()
    running = lab.start_change()
    time.sleep(lab.random.uniform(0, lab.seconds / 2))  # the rest is the proof
    with filled(lab.disk, running):
        named = expect(answer_of(running), "no-disk-space")
        answer_of(lab.start("list"))
        subprocess.run([lab.prefix / "bin/python", "-Bc", _USE], check=True)
    if not (lab.prefix / f"{RECEIPT}.proof").exists():  # there was no room for the verdict
        answer_of(lab.start("retry", "verify:taichi"))
    return [*named, lab.judge()]


FAULTS = (change_killed, undo_killed, change_on_full_disk)
