"""Faults in a first install. After each, the next run must verify or name the cause, and then
verify with no help. The environment must equal an undisturbed one."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

from gpu_wizard.environments.private_files import is_editable
from gpu_wizard.model.environment import RECEIPT
from tests.faults.lab import Lab, answer_of, causes, expect, files_in, filled


class FirstInstall(Lab):
    """With one undisturbed install to compare with."""

    def __init__(self, scratch):
        super().__init__(scratch)
        started = time.monotonic()
        first = self.install()
        self.install_s = time.monotonic() - started
        assert not causes(first), first
        self.whole_bytes, self.reference = first["downloaded_bytes"], self.environment_state()

    def start_over(self):
        for entry in self.disk.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        self.disk.chmod(0o777)
        self.install()

    def start_afresh(self):
        """Returns at a random moment of a first install."""
        shutil.rmtree(self.home.root)
        running = self.start("install", "taichi", "--yes")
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
        differing = self.environment_state().items() ^ self.reference.items()
        assert not differing, sorted(name for name, _digest in differing)[:10]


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
    with filled(lab.disk, running := lab.start_afresh()):
        named = expect(answer_of(running), "no-disk-space") + expect(lab.install(), "no-disk-space")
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
    """A snapshot lies among them, and its links lead to the environment's own files."""
    records = [lab.home.marker, *files_in(lab.home.state), *lab.home.envs.glob(f"*/{RECEIPT}")]
    records = [path for path in records if not would_pass_for_an_edit(path)]
    homework = lab.home.envs / "taichi/homework.py"
    homework.write_text("mine")
    for path in {lab.home.journal, *lab.random.sample(records, len(records) // 2)}:
        lab.spoil(path)
    fetched, named = lab.recover("environment-damaged")
    assert (fetched, homework.read_text()) == (0, "mine")
    homework.unlink()
    lab.check_environment()
    return named


def would_pass_for_an_edit(path):
    """A link to a file such as activate.sh, where the wizard must keep what a student changes."""
    return path.stat().st_nlink > 1 and is_editable(str(path), path.stat())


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
    both = [lab.start_afresh(), lab.start("install", "taichi", "--yes")]
    answers = list(map(answer_of, both))
    assert not all(map(causes, answers)), "each kept the other out"
    assert sum(each.get("downloaded_bytes", 0) for each in answers) == lab.whole_bytes
    lab.check_environment()
    return [cause for each in answers for cause in expect(each, "home-busy")]


FAULTS = (
    *(kill, full_disk, read_only, damaged_downloads, damaged_cache, damaged_records),
    *(deleted_environment, two_wizards),
)
