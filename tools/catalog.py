"""The maintainer's check of the catalog against PyPI and conda-forge.

python -m tools.catalog resolve [FRAMEWORK...]   resolves each build for each platform
python -m tools.catalog resolve legacy           resolves only the old set-ups
python -m tools.catalog check [NAME[==VERSION]]  compares its rows with the wheels on PyPI
python -m tools.catalog draft [FRAMEWORK...]     prints entries for new releases
python -m tools.catalog export                   prints a file for --catalog
"""

import io
import json
import os
import shutil
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

from gpu_wizard.base import units
from gpu_wizard.base.bundled import resource
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.versions import minor
from gpu_wizard.catalog import catalog as catalog_module
from gpu_wizard.catalog.inputs import Situation
from gpu_wizard.choose import choose
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.elevated.nvidia import old_recipes as legacy
from gpu_wizard.engine.context import Context, Tally
from gpu_wizard.environments import conda
from gpu_wizard.environments.wheel_solver import WheelSolver
from gpu_wizard.jobs import refresh
from gpu_wizard.jobs.registry import Registry, oldest_machine
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model.build import Build
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Asked, Request
from tests.standins import old_systems

CATALOG = load_catalog()
FACTS = (
    *("python", "device", "glibc", "macos", "cuda", "driver_only", "cudnn", "kernels", "cc"),
    *("companions", "extras", "conda_extras"),
)
CHECKED_SERIES = 2  # older ones have facts that their wheels do not tell
SCRATCH = Path(tempfile.gettempdir(), f"gpu-wizard-catalog-{os.getpid()}")


def context(folder=SCRATCH):
    home = Home(Path(folder, threading.current_thread().name))
    home.temp.mkdir(parents=True, exist_ok=True)
    quiet = {"emit": lambda _event: None, "cancel": threading.Event(), "log_file": io.StringIO()}
    return Context(home=home, network=Network(), step_id="", tally=Tally(), elevation=None, **quiet)


@cache
def conda_files(recipe):
    return conda.resolve(recipe, context())


def recipes_of(name):
    """Each with its label."""
    for build in CATALOG.builds(name):
        for platform in build.on if build.source in ("pypi", "conda-forge") else ():
            # uv cannot name glibc 2.27 from afar.
            nameable = replace(build, glibc=build.glibc.replace("2.27", "2.28"))
            situation = Situation(oldest_machine(nameable, platform), CATALOG, None, ())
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


def draft(*names):
    """From the same reader as `refresh`, which finds only the builds on PyPI."""
    requests = [Request(name) for name in names or readable()]
    for finding in refresh.look_up(requests, Workspace(Home(SCRATCH), CATALOG)).findings:
        print(drafted(finding))


def drafted(finding):
    lines = [f"# Left out of {finding.title}: {reason}" for reason in finding.left_out]
    rows = {}
    for build in finding.builds:
        facts = {name: getattr(build, name) for name in FACTS}
        own = {name: it for name, it in facts.items() if it != getattr(Build, name, None)}
        text = ", ".join(f"{name} = {json.dumps(value)}" for name, value in own.items())
        rows.setdefault((build.variant, text), []).extend(build.on)
    if rows:
        lines += [f"[[{finding.framework}]]", f'version = "{finding.version}"', "builds = ["]
        for (variant, text), platforms in rows.items():
            lines.append(f'  {{ variant = "{variant}", on = {json.dumps(platforms)}, {text} }},')
        lines.append("]")
    return "\n".join([*lines, ""])


def check(*words):
    """Each framework's newest two series, or the releases that are named as NAME==VERSION."""
    wanted = []
    for name, _equals, version in (word.partition("==") for word in words or readable()):
        listed = dict.fromkeys(one.version for one in CATALOG.listed(name) if one.source == "pypi")
        series = list(dict.fromkeys(map(minor, listed)))[:CHECKED_SERIES]
        versions = [version] if version else [it for it in listed if minor(it) in series]
        wanted += [(name, it) for it in versions]
    faults = 0
    with closing(Registry(Network(), threading.Event())) as registry:
        for name, version in wanted:
            found = refresh.read_release(CATALOG.frameworks[name], version, CATALOG, registry)
            listed = [build for build in CATALOG.listed(name) if build.version == version]
            wrong = list(differences(listed, found.builds)) if found.builds else []
            state = "DIFFERS" if wrong else "ok" if found.builds else "unread"
            heading = f"{state:8}{name} {version}, {units.size(found.read_bytes)} read"
            print("\n    ".join([heading, *wrong, *found.left_out]), flush=True)
            faults += bool(wrong)
    return bool(faults)


def differences(listed, read):
    """Between a release's rows for PyPI in the catalog, and the builds read from its wheels."""
    ours, theirs = facts_by_place(listed), facts_by_place(read)
    for place in sorted(ours.keys() | theirs.keys()):
        label = " ".join(place[:2])
        if place not in ours or place not in theirs:
            yield f"{label}: only {'in the catalog' if place in ours else 'on PyPI'}"
            continue
        for name in FACTS:
            ours_is, theirs_is = ours[place][name], theirs[place][name]
            is_rounded = name == "cudnn" and f"{theirs_is}.".startswith(f"{ours_is}.")
            if ours_is != theirs_is and not is_rounded:
                yield f"{label}: {name} is {theirs_is}, not {ours_is}"


def facts_by_place(builds):
    """A variant may come twice for one platform, the second time for older systems."""
    places = {}
    for build in (build for build in builds if build.source == "pypi"):
        for platform in build.on:
            facts = {name: getattr(build, name) for name in FACTS}
            facts["glibc"] = build.glibc if platform.startswith("linux") else None
            facts["macos"] = build.macos if platform.startswith("osx") else None
            earlier = sum(place[:2] == (build.variant, platform) for place in places)
            places[build.variant, platform, earlier] = facts
    return places


def readable():
    return [name for name, framework in CATALOG.frameworks.items() if framework.reader]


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
    tasks = {"resolve": resolve, "check": check, "draft": draft, "export": export}
    try:
        sys.exit(tasks[sys.argv[1]](*sys.argv[2:]) if set(sys.argv[1:2]) & set(tasks) else __doc__)
    finally:
        shutil.rmtree(SCRATCH, ignore_errors=True)
