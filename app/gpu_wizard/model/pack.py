"""What an offline pack's pack.json holds."""

import re
from dataclasses import dataclass, replace

from packaging.requirements import Requirement

from gpu_wizard.base import at_least
from gpu_wizard.model.build import Build
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Spec


@dataclass(frozen=True)
class Entry:
    framework: str
    build: Build
    lock: Lock

    def __post_init__(self) -> None:
        if not re.fullmatch(r"3\.[0-9]{1,2}", self.lock.recipe.python):
            raise ValueError("not a build that can be packed")

    def __str__(self) -> str:
        build = self.build
        return f"{self.framework} {build.version}+{build.variant} ({self.lock.recipe.platform})"

    def has_extras(self, spec: Spec) -> bool:
        held = {*self.lock.recipe.wheels, *self.lock.recipe.conda}
        return set(spec.packages) <= held and (not spec.jupyter or "ipykernel" in held)

    def as_packed(self) -> Build:
        """The build, narrowed to the one platform and Python that its files are for."""
        recipe = self.lock.recipe
        build = replace(self.build, on=(recipe.platform,), python=recipe.python, on_request=False)
        floor = recipe.system_version or "0"
        on_linux = recipe.platform.startswith("linux")
        return replace(build, glibc=floor) if on_linux else replace(build, macos=floor)

    def serves(self, wanted: Recipe) -> bool:
        held = self.lock.recipe
        parts = ("conda", "wheels", "archives", "pins")
        return (
            (held.platform, held.python) == (wanted.platform, wanted.python)
            and at_least(wanted.system_version, held.system_version)
            and all(set(getattr(wanted, part)) <= set(getattr(held, part)) for part in parts)
        )


@dataclass(frozen=True)
class Contents:
    entries: tuple[Entry, ...] = ()
    packages: tuple[str, ...] = ()  # the extras that it was made with
    jupyter: bool = False

    def __post_init__(self) -> None:
        for package in self.packages:
            Requirement(package)  # or a ValueError, which marks the file as damaged
