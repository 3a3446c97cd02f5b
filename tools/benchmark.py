"""Runs GPU Wizard beside its peers, and prints the ratios of docs/measurements.md.

xvfb-run python -m tools.benchmark [--rounds N] [PART ...]

The parts are install, slow_install, pip, disk, choose and window. It needs Linux, micromamba, lspci
and 20 GB of disk. Each round of a race downloads CUDA PyTorch twice.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import msgspec
from uv import find_uv_bin

from gpu_wizard.base.requirements import package_name
from gpu_wizard.model.environment import environments
from gpu_wizard.model.home import Home
from tests import machines
from tests.manual.slow_line import SlowLine

WIZARD = [sys.executable, "-m", "gpu_wizard"]
SOURCES = dict(word.split("=", 1) for word in os.environ.get("GPU_WIZARD_SOURCES", "").split())
INDEX = ["--index-url", SOURCES["pypi"]] if "pypi" in SOURCES else []
SLOW_BYTES_PER_S = 40e6
OFFLINE = ["unshare", "--map-current-user", "--net"]
DETECT_AND_CHOOSE = """
from torchruntime.device_db import get_gpus
from torchruntime.platform_detection import get_torch_platform
print(get_torch_platform(get_gpus()))
"""


class Bench:
    def __init__(self, scratch, torch):
        self.torch = torch
        self.scratch, self.work = scratch, scratch / "work"
        self.home, self.machine = Home(self.work / "home"), scratch / "machine.json"
        self.machine.write_bytes(msgspec.json.encode(machines.linux(machines.RTX_4090)))
        self.peer_python, self.variables = self.work / "peer/bin/python", {}

    def timed(self, *argv, check=True):
        """With none of this computer's own settings, wheels or caches for pip, uv or conda."""
        theirs = ("PIP_", "UV_", "CONDA_", "MAMBA_", "XDG_", "PYTHONDONTWRITEBYTECODE")
        variables = {name: x for name, x in os.environ.items() if not name.startswith(theirs)}
        variables |= {"HOME": str(self.work), "PIP_CONFIG_FILE": os.devnull} | self.variables
        self.work.mkdir(exist_ok=True)
        started = time.perf_counter()
        done = subprocess.run(argv, env=variables, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return time.perf_counter() - started, done.stdout

    def forget(self):
        shutil.rmtree(self.work, ignore_errors=True)
        os.sync()  # so that nobody pays for the writes of the one before

    def first_import(self, python):
        return self.timed(python, "-c", "import torch, torchvision")[0]

    def ours(self):
        """It stops before the proofs, so the first import gains nothing from theirs."""
        self.forget()
        options = (self.home.root, self.torch, "--machine", self.machine, "--no-proofs")
        seconds, out = self.timed(sys.executable, "-m", "tools.timed_install", *options)
        self.cold_bytes, made = json.loads(out)["bytes"], environments(self.home)[0]
        # The peers get the same packages.
        from_conda = {file.package for file in made.lock().of_kind("conda")}
        extras = (one for one in made.recipe.conda_extras if package_name(one) in from_conda)
        self.conda = [f"python={made.recipe.python}", "pip", *extras]
        self.wheels = [f"{one.package}=={one.version}" for one in made.lock().of_kind("wheel")]
        return seconds + self.first_import(made.python)

    def wizard(self, *arguments):
        """Seconds less those of verifying, which fails where there is no card; and the bytes."""
        options = ("--yes", "--json", "--machine", self.machine, "--home", self.home.root)
        seconds, out = self.timed(*WIZARD, *arguments, "--registries-only", *options, check=False)
        answer = json.loads(out)
        verifying = [step for step in answer["steps"] if step["id"].startswith("verify:")]
        assert all(step["state"] == "done" or step in verifying for step in answer["steps"]), out
        return seconds - sum(step["seconds"] for step in verifying), answer["downloaded_bytes"]

    def micromamba(self):
        self.forget()
        places = ("--root-prefix", self.work / "mamba", "--prefix", self.peer_python.parents[1])
        channel = SOURCES.get("conda-forge", "conda-forge")
        create = ("micromamba", "create", "--yes", *places, "--override-channels", "-c", channel)
        return self.timed(*create, *self.conda)[0]

    def micromamba_and_uv(self):
        uv = (find_uv_bin(), "pip", "install", "--system-certs", "--python", self.peer_python)
        seconds = self.micromamba() + self.timed(*uv, *INDEX, *self.wheels)[0]
        return seconds + self.first_import(self.peer_python)

    def pip(self):
        self.micromamba()  # not timed: pip's user is taken to have a Python
        pip = (self.peer_python, "-m", "pip", "install", "--no-cache-dir")
        return self.timed(*pip, *INDEX, *self.wheels)[0] + self.first_import(self.peer_python)


def race(bench, rounds, *peers):
    seconds = defaultdict(list)
    for _round in range(rounds):
        for way in (bench.ours, *peers):
            seconds[way.__name__].append(way())
    print(f"cold install of {bench.cold_bytes / 1e9:.1f} GB, and a first import:")
    compare(seconds)


def install(bench, rounds):
    race(bench, rounds, bench.micromamba_and_uv)


def pip(bench, rounds):
    race(bench, rounds, bench.pip)


def slow_install(bench, rounds):
    """Where the network is the limit, as it is for students, and not the processor."""
    line = SlowLine(SLOW_BYTES_PER_S)
    bench.variables = dict.fromkeys(("https_proxy", "HTTPS_PROXY"), line.url)
    print(f"at {SLOW_BYTES_PER_S / 1e6:.0f} MB/s,", end=" ")
    race(bench, rounds, bench.micromamba_and_uv)
    line.shutdown()


def disk(bench, _rounds):
    """Also what a repeat and a second environment cost."""
    bench.ours()
    bench.wizard("install", bench.torch)  # the proofs, with all that they write
    again_s, again_bytes = bench.wizard("install", bench.torch)
    print(f"the same again: {again_bytes} bytes, {again_s:.2f} s before verify")
    with_cache = disk_bytes(bench.home.root)
    bench.wizard("install", bench.torch, "--name", "second")
    added = (disk_bytes(bench.home.root) - with_cache) / disk_bytes(bench.home.envs / "torch")
    print(f"a second environment adds {added:.1%} of the first one's size")
    bench.timed(*WIZARD, "uninstall", "second", "--yes", "--home", bench.home.root)
    bench.timed(*WIZARD, "clean", "--home", bench.home.root)
    cleaned = disk_bytes(bench.home.root)
    print(f"disk: {with_cache / 1e9:.2f} GB, and {cleaned / 1e9:.2f} GB after cleaning")
    bench.micromamba_and_uv()
    for what, folder in (("with its caches", bench.work), ("alone", bench.work / "peer")):
        theirs = disk_bytes(folder)
        print(f"  uv's environment {what}: {theirs / 1e9:.2f} GB; ours is {cleaned / theirs:.2f}")


def disk_bytes(folder):
    return int(subprocess.check_output(["du", "-s", "-B1", folder]).split()[0])


def choose(bench, _rounds):
    peers = bench.scratch / "peers"
    subprocess.run([sys.executable, "-m", "venv", peers], check=True)
    bench.timed(peers / "bin/pip", "install", "torchruntime", "env-doctor")
    commands = {
        "ours": [*WIZARD, "choose", "torch"],
        "torchruntime": [peers / "bin/python", "-c", DETECT_AND_CHOOSE],
        "env-doctor check": [peers / "bin/env-doctor", "check"],
    }
    seconds = {name: [] for name in commands}
    for _round in range(21):
        for name, argv in commands.items():
            taken, out = bench.timed(*OFFLINE, *argv, check=name != "env-doctor check")
            assert out, f"{name} gave no answer"
            seconds[name].append(taken)
    print("choose, with detection:")
    compare(seconds)


def window(bench, _rounds):
    bench.forget()
    module = "tools.window_benchmark"
    subprocess.run([sys.executable, "-m", module, "torch", bench.machine], check=True)


def compare(seconds):
    ours = statistics.median(seconds["ours"])
    for name, runs in seconds.items():
        median, spread = statistics.median(runs), f"{min(runs):.2f} to {max(runs):.2f}"
        print(f"  {name}: {median:.2f} s ({spread}); ours takes {ours / median:.2f} of that")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (install, slow_install, pip, disk, choose, window)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--torch", default="torch", help="such as torch==2.11")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.parts or parts:
            parts[part](Bench(Path(folder), arguments.torch), arguments.rounds)
            sys.stdout.flush()
