"""Breaks a real install of Taichi in seeded ways, and judges what the next runs make of it.

python -m tests.faults [--seed N] [--kills N] [--others N] [FAULT ...]

After each fault the next run must verify or name the cause, and then verify with no help. The
environment must equal an undisturbed one, and nothing outside the home may change. Linux only: the
home lies on a small disk in a mount namespace of its own.
"""

import argparse
import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec

from gpu_wizard.model.environment import RECEIPT
from gpu_wizard.model.home import Home
from tests import machines

OWN_NAMESPACE = ["unshare", "--map-root-user", "--mount"]
NO_PRIVILEGES = ["setpriv", "--bounding-set=-all"]  # or root would write through any permission


class Lab:
    """A student's folders, and one undisturbed install to compare with."""

    def __init__(self, scratch):
        self.disk, self.outside = scratch / "disk", scratch / "outside"
        self.home = Home(self.disk / "我的 GPU")
        for folder in (self.disk, self.outside):
            folder.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2g", "tmpfs", self.disk], check=True)
        (self.outside / "machine.json").write_bytes(msgspec.json.encode(machines.linux()))
        self.untouched = self._outside_state()
        self.random = random.Random()
        started = time.monotonic()
        first = self.install()
        self.install_s = time.monotonic() - started
        assert not causes(first), first
        self.whole_bytes, self.reference = first["downloaded_bytes"], self._environment_state()

    def start(self):
        own = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        command = ["install", "taichi", "--yes", "--json", "--machine", "machine.json"]
        return subprocess.Popen(
            [
                *NO_PRIVILEGES,
                sys.executable,
                "-m",
                "gpu_wizard",
                *command,
                "--home",
                self.home.root,
            ],
            cwd=self.outside,
            env=own | dict.fromkeys(("HOME", "TMPDIR"), str(self.outside)) | {"LANGUAGE": "en"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def install(self):
        return answer_of(self.start())

    def start_afresh(self):
        """Returns at a random moment of a first install."""
        shutil.rmtree(self.home.root)
        running = self.start()
        time.sleep(self.random.uniform(0, self.install_s))
        return running

    def recover(self, *allowed):
        """Returns the bytes that it took, and the causes named on the way."""
        fetched, named = 0, []
        for _run in range(3):
            answer = self.install()
            fetched += answer.get("downloaded_bytes", 0)
            if not causes(answer):
                return fetched, named
            named += expect(answer, *allowed)
        raise AssertionError(f"stuck on {named}")

    def spoil(self, path):
        """As a power cut, a bad disk or a virus scanner would."""
        how, size = self.random.choice(["delete", "cut", "zero", "garble"]), path.stat().st_size
        if how == "delete":
            path.unlink()
            return
        with path.open("r+b") as file:
            file.seek(self.random.randint(0, size // 2))
            if how == "cut":
                file.truncate()
            else:
                count = min(size - file.tell(), 2**20)
                file.write(bytes(count) if how == "zero" else self.random.randbytes(count))

    def check_environment(self):
        differing = self._environment_state().items() ^ self.reference.items()
        assert not differing, sorted(name for name, _digest in differing)[:10]

    def check_outside(self):
        assert self._outside_state() == self.untouched, "something changed outside the home"

    def _outside_state(self):
        paths = {self.outside, *self.outside.rglob("*"), *self.disk.iterdir()} - {self.home.root}
        return {path: path.stat().st_mtime_ns for path in paths}

    def _environment_state(self):
        """By content, except for the installers' own records, which hold dates."""
        return {
            str(path.relative_to(self.home.envs)): "record"
            if path.suffix == ".json" or path.name == "RECORD"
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


def kill(lab):
    while (running := lab.start_afresh()).poll() is not None:  # too late, so it does not count
        answer_of(running)
    os.killpg(running.pid, signal.SIGKILL)
    running.communicate()
    step = "before the first step"
    with suppress(OSError):
        records = json.loads(lab.home.journal.read_bytes())["records"]
        step = next((name for name in records if records[name]["state"] != "done"), "at the end")
    held = sum(path.stat().st_size for path in files_in(lab.home.files))
    fetched, _named = lab.recover()
    assert held + fetched == lab.whole_bytes, "bytes that had arrived were fetched again"
    lab.check_environment()
    return [step]


def full_disk(lab):
    running, ballast = lab.start_afresh(), lab.disk / "ballast"
    with ballast.open("wb", buffering=0) as file:
        while running.poll() is None:  # and takes whatever the wizard frees
            with suppress(OSError):
                room = shutil.disk_usage(lab.disk).free
                os.posix_fallocate(file.fileno(), ballast.stat().st_size, room)
            time.sleep(0.02)
    named = expect(answer_of(running), "no-disk-space") + expect(lab.install(), "no-disk-space")
    ballast.unlink()
    lab.recover()
    lab.check_environment()
    return named


def read_only(lab):
    running, named = lab.start_afresh(), []
    os.killpg(running.pid, signal.SIGSTOP)
    subprocess.run(["chmod", "-R", "a-w", lab.disk], check=True)
    os.killpg(running.pid, signal.SIGCONT)
    for answer in (answer_of(running), lab.install()):
        named += expect(answer, "file-access", "bad-input")
    subprocess.run(["chmod", "-R", "u+w", lab.disk], check=True)
    lab.recover()
    lab.check_environment()
    return named


def damaged_downloads(lab):
    """With the unpacked copies gone too, so that the downloads are needed."""
    for path in lab.random.sample(files_in(lab.home.files), 5):
        status = path.stat()
        lab.spoil(path)
        if path.exists() and lab.random.random() < 0.5:  # a bad disk leaves the date alone
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    for folder in {lab.home.envs, *lab.home.cache.iterdir()} - {lab.home.files}:
        shutil.rmtree(folder)
    fetched, named = lab.recover("cache-damaged")
    assert 0 < fetched < lab.whole_bytes
    lab.check_environment()
    return named


def damaged_cache(lab):
    """Many of its files are the environment's own, through hard links."""
    part = lab.random.choice([x for x in sorted(lab.home.cache.iterdir()) if files_in(x)])
    found = files_in(part)
    for path in lab.random.sample(found, len(found) // 3 + 1):
        lab.spoil(path)
    if lab.random.random() < 0.5:
        shutil.rmtree(lab.home.envs)
        shutil.rmtree(lab.home.state / "locks")
    _fetched, named = lab.recover("cache-damaged", "environment-damaged")
    lab.check_environment()
    return named


def damaged_records(lab):
    records = [lab.home.marker, *files_in(lab.home.state), *lab.home.envs.glob(f"*/{RECEIPT}")]
    homework = lab.home.envs / "taichi/homework.py"
    homework.write_text("mine")
    for path in {lab.home.journal, *lab.random.sample(records, len(records) // 2)}:
        lab.spoil(path)
    fetched, named = lab.recover()
    assert (fetched, homework.read_text()) == (0, "mine")
    homework.unlink()
    lab.check_environment()
    return named


def deleted_environment(lab):
    """Whole, or as far as `rm -r FOLDER/*` got before it was stopped."""
    doomed = [path for path in files_in(lab.home.envs) if path.name != RECEIPT]
    if lab.random.random() < 0.5:
        shutil.rmtree(lab.home.envs / "taichi")
    else:
        for path in doomed[: lab.random.randint(1, len(doomed))]:
            path.unlink()
    fetched, named = lab.recover("environment-damaged")
    assert fetched == 0
    lab.check_environment()
    return named


def two_wizards(lab):
    both = [lab.start_afresh(), lab.start()]
    answers = list(map(answer_of, both))
    assert not all(map(causes, answers)), "each kept the other out"
    assert sum(each.get("downloaded_bytes", 0) for each in answers) == lab.whole_bytes
    lab.check_environment()
    return [cause for each in answers for cause in expect(each, "home-busy")]


FAULTS = {
    each.__name__: each
    for each in (
        *(kill, full_disk, read_only, damaged_downloads, damaged_cache, damaged_records),
        *(deleted_environment, two_wizards),
    )
}


def try_all(lab, arguments):
    failures = 0
    for name in arguments.faults or FAULTS:
        seen, count = Counter(), arguments.kills if name == "kill" else arguments.others
        for seed in range(arguments.seed, arguments.seed + count):
            lab.random.seed(f"{name} {seed}")
            try:
                seen.update(set(FAULTS[name](lab)))
                lab.check_outside()
            except AssertionError as error:
                failures += 1
                print(f"FAILED {name}, seed {seed}: {error}", flush=True)
                for entry in lab.disk.iterdir():
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
                lab.disk.chmod(0o777)
                lab.install()
        print(f"{name}: {count} trials {dict(seen)}", flush=True)
    return failures


def main():
    if os.environ.get("FAULTS_NAMESPACE") is None:
        again = [*OWN_NAMESPACE, sys.executable, "-m", "tests.faults", *sys.argv[1:]]
        return subprocess.call(again, env=os.environ | {"FAULTS_NAMESPACE": "1"})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=", ".join(FAULTS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--others", type=int, default=10, help="trials of each other fault")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return int(try_all(Lab(Path(scratch)), arguments) > 0)
        finally:
            subprocess.run(["umount", "--lazy", Path(scratch, "disk")])


if __name__ == "__main__":
    sys.exit(main())
