"""What a snapshot, an undo and a second environment cost with CUDA PyTorch. It needs no GPU.

    python -m tools.change_benchmark FOLDER [--older VERSION]

FOLDER gets a home of some 25 GB, which a second run uses again. Linux only.
"""

import argparse
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.engine.step import Stage
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.install import arriving
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model.environment import environments
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Gpu, this_system

MACHINE = replace(this_system(), driver="580.95.05", gpus=(Gpu("RTX 4090", "10de:2684"),))


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def job_for(home, word, name="torch"):
    catalog = load_catalog()
    return Job.start(Workspace(home, catalog), parse_spec([word], catalog).named(name), MACHINE)


def run(job, until):
    job.run.execute(lambda _event: None, threading.Event(), until=until)
    assert not job.run.in_state("failed"), job.run.records


def disk_bytes(*folders):
    said = subprocess.check_output(["du", "--summarize", "--total", "--block-size=1", *folders])
    return int(said.split()[-2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--older", default="2.15")
    arguments = parser.parse_args()
    home = Home.at(arguments.folder)
    for made in environments(home):
        uninstall(home, made.name)

    run(job_for(home, "torch"), Stage.INSTALL)
    first, before = disk_bytes(home.envs / "torch"), disk_bytes(home.root)
    run(job_for(home, "torch", "second"), Stage.INSTALL)
    more = disk_bytes(home.root) - before
    print(f"second environment: {more / 1e6:.0f} MB, {more / first:.1%} of {first / 1e6:.0f} MB")

    for _round in range(3):
        job = job_for(home, f"torch=={arguments.older}")
        run(job, Stage.DOWNLOAD)
        made, copy = job.environments["torch"], home.root / "linked"
        linking_s = timed(subprocess.check_call, ["cp", "-al", made.prefix, copy])
        files.remove(copy)
        snapshot_s = timed(change.begin, made, arriving(made, forced=False))
        installing_s = timed(run, job, Stage.INSTALL)
        keeping_s = timed(change.keep, made)  # as after a passed proof
        undo = [sys.executable, "-m", "gpu_wizard", "undo", "torch", "--yes", "--home", home.root]
        undo_s = timed(subprocess.check_output, undo)
        print(
            f"snapshot {snapshot_s:.2f} s ({snapshot_s / linking_s:.1f} × cp -al), "
            f"install {installing_s:.1f} s, looking for edits {keeping_s:.2f} s, "
            f"undo {undo_s:.2f} s ({undo_s / linking_s:.1f} × cp -al)"
        )


if __name__ == "__main__":
    main()
