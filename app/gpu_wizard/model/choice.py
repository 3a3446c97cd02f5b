"""The answer: which driver, which builds, and why."""

from dataclasses import dataclass
from typing import Any, Literal

from gpu_wizard.base.versions import branch
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Request

Action = Literal["keep", "install", "upgrade", "downgrade"]


@dataclass(frozen=True, kw_only=True)
class DriverChoice:
    action: Action = "keep"
    target: str | None = None
    reasons: tuple[str, ...] = ()
    offer: str | None = None  # the branch that would unlock something newer
    wanted: str | None = None  # the branch to ask an administrator for
    lowest: int = 0  # any branch from here to `highest` serves the chosen builds
    highest: int | None = None
    module: str = "either"

    def is_met_by(self, driver: str | None) -> bool:
        return driver is not None and self.lowest <= branch(driver) <= (self.highest or 9999)


@dataclass(frozen=True, kw_only=True)
class Selection:
    framework: str
    reasons: tuple[str, ...]
    build: Build | None = None
    recipe: Recipe | None = None
    download_mb: int | None = None
    in_wsl: bool = False
    guess: bool = False
    refused: bool = False  # it could be installed, but not as asked
    nearest: Request | None = None

    @property
    def device(self) -> str:
        return self.build.device if self.build else "none"

    @property
    def title(self) -> str:
        return FRAMEWORKS[self.framework].label(self.build)


@dataclass(frozen=True)
class Choice:
    driver: DriverChoice
    selections: tuple[Selection, ...]

    def __getitem__(self, framework: str) -> Selection:
        return next(each for each in self.selections if each.framework == framework)

    def as_json(self) -> dict[str, Any]:
        driver = self.driver
        return {
            "driver": {
                "action": driver.action,
                "target": driver.target,
                "offer": driver.offer,
                "reasons": list(driver.reasons),
            },
            "frameworks": {each.framework: _as_json(each) for each in self.selections},
        }


def _as_json(selection: Selection) -> dict[str, Any]:
    build, recipe = selection.build, selection.recipe
    return {
        "version": build and build.version,
        "variant": build and build.variant,
        "source": build and build.source,
        "device": selection.device,
        "python": recipe and recipe.python,
        "environment": selection.framework,
        "pins": list(recipe.pins) if recipe else [],
        "reasons": list(selection.reasons),
        "guess": selection.guess,
        "refused": selection.refused,
        "nearest": selection.nearest and str(selection.nearest),
    }
