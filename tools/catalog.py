"""The maintainer's check of the catalog against PyPI and conda-forge.

python -m tools.catalog resolve [FRAMEWORK...]   resolves each build for each platform
python -m tools.catalog resolve legacy           resolves only the old set-ups
python -m tools.catalog draft                    prints entries for new releases
python -m tools.catalog export                   prints a file for --catalog
"""

import io
import os
import re
import shutil
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

from gpu_wizard.base import units
from gpu_wizard.base.bundled import resource
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.versions import numbers
from gpu_wizard.catalog import catalog as catalog_module
from gpu_wizard.catalog.inputs import Situation
from gpu_wizard.choose import choose
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.elevated.nvidia import old_recipes as legacy
from gpu_wizard.engine.context import Context, Tally
from gpu_wizard.environments import conda
from gpu_wizard.environments.wheel_solver import WheelSolver
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Asked
from tests.standins import old_systems

CATALOG = load_catalog()
SYSTEMS = {"linux": "linux", "win": "windows", "osx": "macos"}
PROJECTS = {
    "torch": "torch",
    "tensorflow": "tensorflow",
    "jax": "jax",
    "cupy": "cupy-cuda12x",
    "taichi": "taichi",
}
SCRATCH = Path(tempfile.gettempdir(), f"gpu-wizard-catalog-{os.getpid()}")


def context(folder=SCRATCH):
    home = Home(Path(folder, threading.current_thread().name))
    home.temp.mkdir(parents=True, exist_ok=True)
    quiet = {"emit": lambda _event: None, "cancel": threading.Event(), "log_file": io.StringIO()}
    return Context(home=home, network=Network(), step_id="", tally=Tally(), elevation=None, **quiet)


def oldest_machine(build, platform):
    """The oldest system that the entry claims to run on, and that uv can name from afar."""
    system, arch = platform.split("-")
    arch = "x86_64" if arch == "64" else "arm64"
    return Machine(
        os=SYSTEMS[system],
        os_version=build.macos,
        arch=arch,
        glibc=build.glibc.replace("2.27", "2.28"),
        gpus=(),
    )


@cache
def conda_files(recipe):
    return conda.resolve(recipe, context())


def recipes_of(name):
    """Each with its label."""
    for build in CATALOG.builds(name):
        for platform in build.on if build.source in ("pypi", "conda-forge") else ():
            situation = Situation(oldest_machine(build, platform), CATALOG, None, ())
            label = f"{name} {build.version} {build.variant} {platform}"
            yield label, recipe_for(name, build, situation, Asked())


def old_recipes():
    for old in legacy.recipes():
        word = f"{old.framework}=={old.request}"
        machine = old_systems.MAC if old.system == "macos" else old_systems.XENIAL
        recipe = choose(machine, parse_spec([word], CATALOG), CATALOG)[old.framework].recipe
        yield f"legacy {word} {recipe.platform}", recipe


def resolve_one(entry):
    label, recipe = entry
    try:
        found = list(conda_files(replace(recipe, wheels=(), pins=(), conda_twins=())))
        if recipe.wheels:
            found += WheelSolver(recipe, Path(sys.executable), context()).resolve(prefer={})
    except WizardError as error:
        return f"FAILED {label}: {' '.join(error.problem.details.split())[:500]}"
    return f"ok     {label}, {units.size(sum(each.size_bytes or 0 for each in found))}"


def resolve(*names):
    entries = [
        entry
        for name in names or (*CATALOG.frameworks, legacy.SOURCE)
        for entry in (old_recipes() if name == legacy.SOURCE else recipes_of(name))
    ]
    failures = 0
    with ThreadPoolExecutor(3) as pool:
        for line in pool.map(resolve_one, entries):
            print(line, flush=True)
            failures += line.startswith("FAILED")
    print(f"{len(entries) - failures} of {len(entries)} resolved")
    return bool(failures)


def draft():
    for name, project in PROJECTS.items():
        companions = ("torchvision", "torchaudio") if name == "torch" else ()
        recipe = Recipe(
            platform="linux-64", system_version="2.39", python="3.13", wheels=(project, *companions)
        )
        solver = WheelSolver(recipe, Path(sys.executable), context())
        found = {wheel.package: wheel.version for wheel in solver.resolve(prefer={})}
        print(drafted(name, found) or f"# {name}: {found[project]} is in the catalog")


def drafted(name, found):
    """The newest entry again, with the versions that PyPI now resolves to."""
    known, newest = CATALOG.builds(name)[0].version, found[PROJECTS[name]]
    if numbers(newest) <= numbers(known):
        return None
    entry = resource("catalog", f"{name}.toml").read_text("utf-8").split(f"[[{name}]]")[1]
    entry = re.sub(
        r'"([\w-]+)==[\w.]+"',
        lambda x: f'"{x[1]}=={found[x[1]]}"' if x[1] in found else x[0],
        entry,
    )
    cuda = ", ".join(
        f"{x} {version}" for x, version in found.items() if re.search("cudnn|cuda-runtime", x)
    )
    note = f"# DRAFT: check kernels, Python and glibc. PyPI's build brings: {cuda or 'no CUDA'}"
    return f"{note}\n[[{name}]]{entry.replace(known, newest, 1)}"


def export():
    # Plain keys must come before any table.
    order = {"distributions": 0, "hardware": 1}
    paths = sorted(resource("catalog").glob("*.toml"), key=lambda path: order.get(path.stem, 2))
    print(
        f"format = {catalog_module.FORMAT}\n",
        *(path.read_text("utf-8") for path in paths if path.stem != "legacy"),
        sep="\n",
    )


if __name__ == "__main__":
    tasks = {"resolve": resolve, "draft": draft, "export": export}
    try:
        sys.exit(tasks[sys.argv[1]](*sys.argv[2:]) if set(sys.argv[1:2]) & set(tasks) else __doc__)
    finally:
        shutil.rmtree(SCRATCH, ignore_errors=True)
