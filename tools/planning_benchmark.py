"""Planning a project against `uv pip compile` of the list that comes out, both with no cache.

python -m tools.planning_benchmark [FOLDER...]
"""

import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec
from uv import find_uv_bin

from tests import machines

ROUNDS = 5
USUAL = {  # dated, and all on PyPI
    "vision": (
        "2023-11-01",
        "torch==2.1.0 torchvision timm einops opencv-python tensorboard scipy",
    ),
    "language": ("2024-09-01", "torch==2.4.0 transformers==4.44.2 datasets accelerate peft wandb"),
    "homework": ("2026-03-01", "torch numpy matplotlib pandas scikit-learn tqdm jupyterlab"),
}


def timed(*argv):
    started = time.perf_counter()
    done = subprocess.run(list(map(str, argv)), capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout


def compare(folder, scratch, *options):
    machine, listing, ours, theirs = scratch / "machine.json", scratch / "list.txt", [], []
    machine.write_bytes(msgspec.json.encode(machines.linux(machines.RTX_4090)))
    planning = ("project", folder, "--plan", "--json", "--machine", machine, "--registries-only")
    for _round in range(ROUNDS):
        seconds, said = timed(sys.executable, "-m", "gpu_wizard", *planning, *options)
        ours.append(seconds)
        plan = json.loads(said)
        built = {part["name"] for part in plan["builds"]}  # uv would build these to read them
        pins = (f"{name}=={at}" for name, at in plan["packages"].items() if name not in built)
        listing.write_text("\n".join(pins))
        python = next(iter(plan["frameworks"].values()))["python"]
        cold = ("--no-cache", "--no-python-downloads", "--system-certs", "--python", sys.executable)
        theirs.append(
            timed(find_uv_bin(), "pip", "compile", listing, *cold, "--python-version", python)[0]
        )
    own, peer = statistics.median(ours), statistics.median(theirs)
    times = f"{own:.1f} s, uv {peer:.1f} s, ratio {own / peer:.1f}"
    print(f"{folder.name}: {len(plan['packages'])} packages, {times}")


def main(*folders):
    compileall.compile_dir(Path(__file__).parent.parent / "app", quiet=2)  # as in an installed app
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for folder in folders:
            compare(Path(folder), scratch)
        for title, (day, lines) in () if folders else USUAL.items():
            (scratch / title).mkdir()
            (scratch / title / "requirements.txt").write_text(lines.replace(" ", "\n"))
            compare(scratch / title, scratch, "--as-of", day)


if __name__ == "__main__":
    main(*sys.argv[1:])
