"""Breaks real installs of Taichi in seeded ways, and judges what the next runs make of it.

python -m tests.faults [--seed N] [--kills N] [--others N] [--no-links] [FAULT ...]

Nothing outside the home may change. Linux only: the home lies on a small disk in a mount namespace.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.faults import changes, first_install
from tests.faults.lab import forbid_hard_links

OWN_NAMESPACE = ["unshare", "--map-root-user", "--mount"]


@contextmanager
def opened(make_lab):
    with tempfile.TemporaryDirectory() as scratch:
        try:
            yield make_lab(Path(scratch))
        finally:
            subprocess.run(["umount", "--lazy", Path(scratch, "disk")])


def count_failures(fault, lab, arguments):
    name, seen, failures = fault.__name__, Counter(), 0
    count = arguments.kills if name in ("kill", "change_killed") else arguments.others
    for seed in range(arguments.seed, arguments.seed + count):
        lab.random.seed(f"{name} {seed}")
        try:
            seen.update(set(fault(lab)))
            lab.check_outside()
        except (AssertionError, OSError, subprocess.CalledProcessError) as error:
            failures += 1
            print(f"FAILED {name}, seed {seed}: {error}", flush=True)
            lab.start_over()
    print(f"{name}: {count} trials {dict(sorted(seen.items()))}", flush=True)
    return failures


def main():
    if os.environ.get("FAULTS_NAMESPACE") is None:
        again = [*OWN_NAMESPACE, sys.executable, "-m", "tests.faults", *sys.argv[1:]]
        return subprocess.call(again, env=os.environ | {"FAULTS_NAMESPACE": "1"})
    names = [fault.__name__ for fault in (*first_install.FAULTS, *changes.FAULTS)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=", ".join(names))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--others", type=int, default=10, help="trials of each other fault")
    parser.add_argument("--change", choices=changes.CHANGES, action="append", help="only this one")
    parser.add_argument("--no-links", action="store_true", help="as on a FAT or exFAT disk")
    arguments, failures = parser.parse_args(), 0
    if unknown := set(arguments.faults) - set(names):
        parser.error(f"no such fault: {', '.join(unknown)}")
    if arguments.no_links:
        forbid_hard_links()
    changing = partial(changes.Changes, changes=arguments.change or list(changes.CHANGES))
    for make_lab, module in ((first_install.FirstInstall, first_install), (changing, changes)):
        if faults := [one for one in module.FAULTS if one.__name__ in (arguments.faults or names)]:
            with opened(make_lab) as lab:
                failures += sum(count_failures(fault, lab, arguments) for fault in faults)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
