"""The answer: which driver, which builds, and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from gpu_wizard.base import branch
from gpu_wizard.model.build import CPU, Build
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import EnvironmentName, Request

# What happens, why it is no better, what to do instead, what else to know, what is uncertain,
# and what is known to fail or has never been tried.
ReasonKind = Literal["result", "cause", "advice", "note", "guess", "warning"]
DriverAction = Literal["keep", "install", "upgrade", "downgrade"]
DriverVersion = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,4}(\.[0-9]{1,4})*\Z")]


@dataclass(frozen=True)
class Reason:
    kind: ReasonKind
    text: str


def sentences(reasons: Iterable[Reason], *kinds: ReasonKind) -> list[str]:
    """Those of some kinds, or else all."""
    return [reason.text for reason in reasons if not kinds or reason.kind in kinds]


@dataclass(frozen=True, kw_only=True)
class DriverChoice:
    action: DriverAction = "keep"
    target: DriverVersion | None = None
    reasons: tuple[Reason, ...] = ()
    offer: DriverVersion | None = None  # the branch that would unlock something newer
    wanted: DriverVersion | None = None  # the branch to ask an administrator for
    lowest: int = 0  # any branch from here to `highest` serves the chosen builds
    highest: int | None = None
    module: str = "either"
    needs_admin: bool = False  # the driver stays, but something around it has to change

    @property
    def should_change(self) -> bool:
        """Whether the wizard is to change it, or an administrator."""
        return self.action != "keep" or self.wanted is not None

    def is_met_by(self, driver: str | None) -> bool:
        return driver is not None and self.lowest <= branch(driver) <= (self.highest or 9999)


@dataclass(frozen=True, kw_only=True)
class Selection:
    environment: EnvironmentName
    framework: str
    title: str  # such as "PyTorch 2.16.0"
    reasons: tuple[Reason, ...] = ()
    build: Build | None = None
    recipe: Recipe | None = None
    download_mb: int | None = None
    in_wsl: bool = False
    flaw: str | None = None  # how the build, which was asked for, is known to fail here
    refused: bool = False  # it could be installed, but not as asked
    nearest: Request | None = None

    @property
    def device(self) -> str:
        return self.build.device if self.build else "none"

    @property
    def uses_gpu(self) -> bool:
        return self.build is not None and self.build.device != CPU

    @property
    def is_guess(self) -> bool:
        return bool(sentences(self.reasons, "guess"))

    @property
    def warnings(self) -> list[str]:
        return sentences(self.reasons, "warning")

    def as_json(self) -> dict[str, Any]:
        build, recipe = self.build, self.recipe
        return {
            "version": build and build.version,
            "variant": build and build.variant,
            "source": build and build.source,
            "device": self.device,
            "python": recipe and recipe.python,
            "environment": self.environment,
            "pins": list(recipe.pins) if recipe else [],
            "reasons": sentences(self.reasons),
            "warnings": self.warnings,
            "guess": self.is_guess,
            "refused": self.refused,
            "nearest": self.nearest and str(self.nearest),
        }


@dataclass(frozen=True)
class Choice:
    driver: DriverChoice
    selections: tuple[Selection, ...]

    def __getitem__(self, name: str) -> Selection:
        """The first framework in that environment."""
        return self.sharing(name)[0]

    def sharing(self, name: str) -> list[Selection]:
        return [selection for selection in self.selections if selection.environment == name]

    def title_of(self, name: str) -> str:
        titles = " + ".join(selection.title for selection in self.sharing(name))
        return titles if name == self[name].framework else f"{titles} ({name})"

    @property
    def builds(self) -> list[Build | None]:
        return [selection.build for selection in self.selections]

    def as_json(self) -> dict[str, Any]:
        driver = self.driver
        chosen = {"action": driver.action, "target": driver.target, "offer": driver.offer}
        frameworks = {selection.framework: selection.as_json() for selection in self.selections}
        return {
            "driver": {**chosen, "reasons": sentences(driver.reasons)},
            "frameworks": frameworks,
        }
