"""The interface behind which a maker of GPUs keeps all that is particular to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar

from gpu_wizard.base import _
from gpu_wizard.catalog.framework import Framework
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Choice, Reason
from gpu_wizard.model.machine import Gpu, Machine, Software
from gpu_wizard.model.readings import Reading
from gpu_wizard.model.results import Fact, GpuCheck, Symptom
from gpu_wizard.model.spec import Request, Spec

if TYPE_CHECKING:
    from gpu_wizard.catalog.catalog import Catalog, Table
    from gpu_wizard.catalog.inputs import Card, CheckSubject, PlanInputs, Situation
    from gpu_wizard.engine.step import Step
    from gpu_wizard.model.environment import Environment

Find = Callable[[str], re.Match[str] | None]  # searches a log for a pattern, as the causes do
Tiebreak = tuple[set[str], Callable[[], str | None]]  # causes that read alike, and which it is


class Grade(IntEnum):
    NOTHING = 0
    CPU = 1
    OUTDATED = 2  # better than no GPU, but a reason to change the driver
    PORTABLE = 3  # through an interface that cards of any make have
    UNPROVEN = 4  # made for the card, but the wizard has never been run on one of its make
    NATIVE = 5


class Standing(IntEnum):
    """How much a vendor's cards have to offer in one computer."""

    ABSENT = 0
    UNUSABLE = 1
    INTEGRATED = 2
    CARD = 3


class Vendor:
    """It needs a name and its devices. Every method has a default."""

    name: str
    devices: Mapping[str, str]  # each as builds name it, with what the user reads
    pci_vendor = ""
    frameworks: tuple[Framework, ...] = ()  # those that exist only for its cards
    tables: tuple[Table[Any], ...] = ()  # its facts, which a --catalog file may replace
    parts = ""  # a pattern for its packages that belong to a framework's build
    software_titles: ClassVar[Mapping[str, str]] = {}  # for the kinds that `software` finds

    # Reading the computer

    def gpus(self, machine: Machine) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in machine.gpus or () if gpu.maker == self.pci_vendor)

    def main_gpu(self, machine: Machine, catalog: Catalog) -> Gpu | None:
        return next(iter(self.gpus(machine)), None)

    def standing(self, machine: Machine, catalog: Catalog) -> Standing:
        return Standing.CARD if self.gpus(machine) else Standing.ABSENT

    def named(self, model: str, catalog: Catalog) -> Gpu | None:
        """One of its cards, from a name that the user typed."""
        return None

    def has(self, gpu: Gpu, machine: Machine, catalog: Catalog) -> bool:
        """Whether the computer has a card that takes the same builds as that one."""
        return False

    def inspect(self, machine: Machine, catalog: Catalog) -> Machine:
        """Adds what its driver knows."""
        return machine

    def software(self) -> Iterable[Software]:
        return ()

    def verdict(self, machine: Machine, catalog: Catalog) -> str | None:
        """One sentence on what its cards can do here."""
        return None

    def switched_off(self, machine: Machine) -> str | None:
        """If the computer has switched its card off, how to switch it on."""
        return None

    def facts(self, machine: Machine) -> Iterable[Fact]:
        return ()

    def readings(self) -> Iterable[Reading]:
        """Called again and again, in a child process."""
        return ()

    def properties(self) -> dict[str, bool | int | str]:
        """What the system knows of the GPU that frameworks take, for jobs/device_table.py."""
        return {}

    # Choosing

    def is_complete(self, build: Build) -> bool:
        """Whether a build from a user's file has the optional fields that its rules read."""
        return True

    def knows(self, build: Build, catalog: Catalog) -> bool:
        """Whether its tables say enough to judge a build that was learned from its wheels."""
        return True

    def cards(self, machine: Machine, catalog: Catalog) -> Iterable[Card]:
        """Those that the present driver runs, newest first, if builds differ by card."""
        return ()

    def can_drive(self, cards: Sequence[Card], machine: Machine) -> bool:
        return True

    def obstacles(self, build: Build, situation: Situation) -> Iterable[str]:
        """A sentence for each thing that keeps a build for one of its devices from working."""
        return ()

    def flaws(self, framework: Framework, build: Build, situation: Situation) -> Iterable[str]:
        """How a build that starts on these cards is known to fail. It then needs asking for."""
        return ()

    def fitted(self, build: Build, situation: Situation) -> Build:
        """The chosen build, less the parts that are for other cards."""
        return build

    def libraries_agree(self, build: Build, other: Build) -> bool:
        """Whether one set of its libraries serves two builds for its devices."""
        return True

    def grade(self, build: Build, request: Request) -> Grade:
        return Grade.NATIVE

    def preference(self, build: Build) -> tuple[int, ...]:
        """Decides between builds of one release. Larger is better."""
        return ()

    def reasons(self, framework: Framework, build: Build, situation: Situation) -> Iterable[Reason]:
        message = _("{name} will run on this computer’s GPU, using {device}.")
        device = self.devices[build.device]
        yield Reason("result", message.format(name=framework.label(build), device=device))

    def why_unused(self, situation: Situation, has_gpu_builds: bool) -> str | None:
        """Why a framework stays off the GPU, where that is not for one of the obstacles."""
        return None

    def pins(self, build: Build, situation: Situation) -> Iterable[str]:
        return ()

    def exclusions(self, build: Build) -> Iterable[str]:
        """Pins that shut out packages which would overwrite the build's own."""
        return ()

    def choose_driver(self, choice: Choice, situation: Situation, spec: Spec) -> Choice:
        """Given the choice for the present driver, it may change the driver and choose again."""
        return choice

    # Projects

    def extension_words(self, build: Build, machine: Machine, catalog: Catalog) -> dict[str, str]:
        """Fill the blanks in extensions.toml. "capability" is the oldest card's."""
        return {}

    def compiler(self, build: Build, machine: Machine, catalog: Catalog) -> Request | None:
        """The toolkit that compiles extensions for this build, in an environment of its own."""
        return None

    def build_variables(self, build: Build, machine: Machine, catalog: Catalog) -> dict[str, str]:
        """Make a build compile for these cards only."""
        return {}

    # Installing

    def adapt(self, framework: Framework, build: Build) -> Framework:
        """For a build that is not installed in the framework's usual way."""
        return framework

    def activation(self, environment: Environment, build: Build) -> Activation:
        """Added to that of each Python framework on its devices."""
        return Activation()

    def environment_steps(
        self, environment: Environment, build: Build, inputs: PlanInputs, after: str
    ) -> Iterable[Step]:
        """More to do in an environment, once the step `after` has configured it."""
        return ()

    def steps(self, inputs: PlanInputs) -> Iterable[Step]:
        """Those that reach beyond the home. The proofs wait for any of the kind "restart"."""
        return ()

    def test_steps(self, after: tuple[str, ...]) -> Iterable[Step]:
        """Test the card itself, before any framework."""
        return ()

    # The doctor

    def card_checks(self, machine: Machine, test: GpuCheck | None) -> Iterable[Symptom]:
        return ()

    def checks(self, subject: CheckSubject) -> Iterable[Symptom]:
        return ()

    def tiebreaks(self, find: Find, machine: Machine, catalog: Catalog) -> Iterable[Tiebreak]:
        return ()

    def rivals(self, arriving: Iterable[str], present: Iterable[str]) -> Iterable[str]:
        """The packages that must go because those arriving write the same files."""
        return ()


def by_standing(machine: Machine, catalog: Catalog) -> list[Vendor]:
    """The maker of the card that matters most comes first."""
    return sorted(catalog.vendors, key=lambda vendor: -vendor.standing(machine, catalog))
