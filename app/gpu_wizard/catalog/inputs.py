"""What frameworks and vendors are given: to choose, to plan, and to diagnose."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpu_wizard.catalog.catalog import Catalog
    from gpu_wizard.model.build import Build
    from gpu_wizard.model.choice import Choice
    from gpu_wizard.model.home import Home
    from gpu_wizard.model.machine import Machine
    from gpu_wizard.model.network import Network
    from gpu_wizard.model.python import Python
    from gpu_wizard.model.results import ProbeResult
    from gpu_wizard.model.spec import Spec


@dataclass(frozen=True)
class Card:
    """A card that its vendor has identified. The vendor's subclass says what it is."""

    name: str


@dataclass(frozen=True)
class Situation:
    """A machine with some driver (its own, or one that we might install), serving some cards."""

    machine: Machine
    catalog: Catalog
    driver: str | None = None
    cards: tuple[Card, ...] = ()
    python: str | None = None
    registries_only: bool = False
    companions: tuple[str, ...] = ()  # that a build must bring, if they are its framework's
    beside: tuple[Build, ...] = ()  # what the other frameworks got, in the catalog's order

    def has_card_for(self, device: str) -> bool:
        return bool(self.catalog.vendor(device).gpus(self.machine))


@dataclass(frozen=True)
class PlanInputs:
    machine: Machine
    catalog: Catalog
    choice: Choice
    spec: Spec
    home: Home
    network: Network

    def build(self, environment: str, framework: str) -> Build:
        sharing = self.choice.sharing(environment)
        return next(one.build for one in sharing if one.build and one.framework == framework)


@dataclass(frozen=True)
class CheckSubject:
    machine: Machine
    catalog: Catalog
    python: Python
    results: dict[str, ProbeResult]  # by framework

    def packages_of(self, framework: str) -> list[str]:
        """The names that it is installed under, such as tensorflow-cpu."""
        from gpu_wizard.catalog.known_packages import true_name

        return [name for name in self.python.versions if true_name(name) == framework]
