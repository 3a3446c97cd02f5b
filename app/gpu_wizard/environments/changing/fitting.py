"""Fits the student's packages into a new solution, giving up as little of each as possible."""

import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from gpu_wizard.base import WizardError
from gpu_wizard.engine.context import is_unsolvable
from gpu_wizard.environments.changing import needs
from gpu_wizard.environments.changing.carry import Before
from gpu_wizard.environments.contents import Package


def fit(
    options: Mapping[Package, Sequence[str]], solve: Callable[[list[str]], object]
) -> dict[Package, str]:
    """For each package, the first of its options that `solve` accepts. Left out if none is."""
    taken: dict[Package, str] = {}

    def take(trial: dict[Package, str]) -> None:
        """All at once, since nearly all of a hundred packages will fit."""
        try:
            solve([*taken.values(), *trial.values()])
            taken.update(trial)
        except WizardError as error:
            if not is_unsolvable(error.problem):
                raise
            # The solver's complaint usually names the culprits. If not, halving finds them.
            words = set(re.findall(r"[\w-]+", error.problem.details))
            suspects = [package for package in trial if package.name in words]
            if not 0 < len(suspects) < len(trial):
                suspects = list(trial)[len(trial) // 2 :]
            if len(trial) > 1:
                take({package: trial[package] for package in trial if package not in suspects})
                take({package: trial[package] for package in suspects})

    for turn in range(max(map(len, options.values()), default=0)):
        waiting = (one for one in options if one not in taken and turn < len(options[one]))
        if trial := {package: options[package][turn] for package in waiting}:
            take(trial)
    return taken


def wheel_options(package: Package, before: Before, scratch: Path) -> list[str]:
    """Best first: the installed files, the same version built anew, or any version."""
    if not re.fullmatch(r"\w[\w-]* \d[\w.+!]*", f"{package.name} {package.version}", re.ASCII):
        return []
    options = [_as_it_is(package, before, scratch)] if before.is_portable(package) else []
    if needs.origin(before.contents, package):  # a namesake on the index is somebody else's
        return options
    if not options and needs.supports(before.contents, package, before.wanted.recipe.python):
        options = [f"{package.name}=={package.version}"]
    return [*options, package.name]


def conda_options(package: Package) -> list[str]:
    return [f"{package.name}=={package.version}", package.name]


def is_as_it_is(option: str) -> bool:
    """Whether the option is a `stand_in`, which keeps the installed files."""
    return " @ " in option


def _as_it_is(package: Package, before: Before, scratch: Path) -> str:
    contents, present = before.contents, needs.versions_in(before.contents)
    earlier = needs.requirements(contents, package, before.installed.recipe.python)
    # What the student has been doing without, as after "pip install --no-deps", is not added now.
    ignored = {one.name for one in earlier if not needs.is_met(one, present)}
    lines = []
    for one in needs.requirements(contents, package, before.wanted.recipe.python):
        if one.name not in ignored:
            extras = f"[{','.join(one.extras)}]" if one.extras else ""
            lines.append(f"{one.name}{extras}{one.specifier}")
    return stand_in(package.name, package.version, lines, scratch)


def stand_in(name: str, version: str, requirements: Iterable[str], scratch: Path) -> str:
    """A wheel with nothing but its requirements, so that no index needs to know the package."""
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {line}" for line in requirements]
    stem = f"{name.replace('-', '_')}-{version}"
    # uv remembers a wheel by its path, so other requirements need another one.
    path = Path(tempfile.mkdtemp(dir=scratch), f"{stem}-py3-none-any.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(lines))
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
    return f"{name} @ {path.as_uri()}"
