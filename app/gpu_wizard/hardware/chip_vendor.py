"""What AMD and Intel have in common: a table of chips, and builds for a list of targets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_wizard.base import _
from gpu_wizard.catalog import Catalog, Framework, PlanInputs, Situation, Table, Vendor
from gpu_wizard.catalog.vendor import Grade, Standing
from gpu_wizard.hardware import chips
from gpu_wizard.hardware.chips import Chip, KnownCard
from gpu_wizard.model import makers
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Choice, Reason
from gpu_wizard.model.machine import Gpu, Machine
from gpu_wizard.model.spec import Request, Spec

if TYPE_CHECKING:
    from gpu_wizard.engine.step import Step


class ChipVendor(Vendor, ABC):
    chip_table: Table[tuple[Chip, ...]]

    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root  # tests pass another

    @abstractmethod
    def driver_warnings(self, card: KnownCard, machine: Machine) -> Iterable[str]: ...

    def system_obstacles(self, machine: Machine) -> Iterator[str]:
        """What this computer lacks, and that the wizard cannot add."""
        is_undriven, is_shut_out = self.pci_vendor in machine.undriven, machine.gpu_access is False
        if machine.os == "wsl":
            message = _(
                "The wizard does not set up {interface} inside WSL. "
                "To use this GPU, run the wizard in Windows itself."
            )
            yield message.format(interface=self.interface)
        elif machine.container and (is_undriven or is_shut_out):
            yield _("This container was started without access to the graphics card.")
        elif is_undriven:
            yield _(
                "Linux has no driver running for this GPU. "
                "Update the kernel and the firmware with your system’s updater, then restart."
            )
        elif is_shut_out and not machine.admin:
            yield _(
                "Your account may not use the graphics card. "
                "Ask an administrator to add it to the groups “render” and “video”."
            )

    def system_changes(self, machine: Machine) -> Iterator[str]:
        """A sentence for each change to the system that `system_steps` makes."""
        if machine.gpu_access is False:
            yield _("Your account will be given access to the card.")

    def system_steps(self, machine: Machine) -> list[Step]:
        from gpu_wizard.hardware import access

        return list(access.steps(machine))

    @property
    def maker(self) -> str:
        return makers.NAMES[self.pci_vendor]

    @property
    def interface(self) -> str:
        return next(iter(self.devices.values()))

    def gpus(self, machine: Machine) -> tuple[Gpu, ...]:
        return () if machine.os == "macos" else super().gpus(machine)  # Metal serves those

    def known_cards(self, machine: Machine, catalog: Catalog) -> list[KnownCard]:
        gpus = self.gpus(machine)
        return chips.identify(gpus, catalog.table(self.chip_table)) if gpus else []

    def usable_card(self, machine: Machine, catalog: Catalog) -> KnownCard | None:
        return next((card for card in self.known_cards(machine, catalog) if card.target), None)

    def card_for(self, build: Build, machine: Machine, catalog: Catalog) -> KnownCard | None:
        targets = (build.targets or "").split()
        cards = self.known_cards(machine, catalog)
        return next((card for card in cards if card.target in targets), None)

    def main_gpu(self, machine: Machine, catalog: Catalog) -> Gpu | None:
        return next((card.gpu for card in self.known_cards(machine, catalog)), None)

    def standing(self, machine: Machine, catalog: Catalog) -> Standing:
        if card := self.usable_card(machine, catalog):
            return Standing.INTEGRATED if card.is_integrated else Standing.CARD
        return Standing.UNUSABLE if self.gpus(machine) else Standing.ABSENT

    def verdict(self, machine: Machine, catalog: Catalog) -> str | None:
        if not (cards := self.known_cards(machine, catalog)):
            return None
        message = _("Most frameworks cannot use your {card}, so they will use the CPU.")
        if cards[0].target and not any(self.system_obstacles(machine)):
            message = _("Your {card} can be used through {interface}.")
        return message.format(card=cards[0].name, interface=self.interface)

    def named(self, model: str, catalog: Catalog) -> Gpu | None:
        chip = chips.by_name(model, catalog.table(self.chip_table))
        return Gpu(model, f"{self.pci_vendor}:{chip.ids.split()[0]}") if chip else None

    def has(self, gpu: Gpu, machine: Machine, catalog: Catalog) -> bool:
        wanted = self.known_cards(replace(machine, gpus=(gpu,)), catalog)
        present = {card.target for card in self.known_cards(machine, catalog) if card.target}
        return any(card.target in present for card in wanted)

    def is_complete(self, build: Build) -> bool:
        return build.targets is not None

    def obstacles(self, build: Build, situation: Situation) -> Iterator[str]:
        machine, catalog = situation.machine, situation.catalog
        cards = self.known_cards(machine, catalog)
        if not cards:
            yield _("It needs a graphics card from {maker}.").format(maker=self.maker)
        elif not self.card_for(build, machine, catalog):
            yield self._why_no_code(cards[0], machine)
        # A build for the integrated GPU must not take the place of one for a card that is asleep.
        yield from filter(None, (vendor.switched_off(machine) for vendor in catalog.vendors))
        yield from self.system_obstacles(machine)

    def fitted(self, build: Build, situation: Situation) -> Build:
        card = self.card_for(build, situation.machine, situation.catalog)
        return replace(build, targets=card.target) if card else build

    def grade(self, build: Build, request: Request) -> Grade:
        return Grade.UNPROVEN

    def reasons(self, framework: Framework, build: Build, situation: Situation) -> Iterator[Reason]:
        machine, catalog = situation.machine, situation.catalog
        card = self.card_for(build, machine, catalog)
        assert card and card.chip
        words = {"card": card.name, "interface": self.interface, "maker": self.maker}
        message = _("{name} for {interface} has code for the {card} ({target}).")
        name = framework.label(build)
        yield Reason("result", message.format(name=name, target=card.target, **words))
        untested = _(
            "The wizard’s {interface} set-up has not been tested on a real {maker} card. "
            "If its test fails, you can switch to the CPU version in one step."
        )
        yield Reason("warning", untested.format(**words))
        if card.chip.support == "unlisted":
            unlisted = _("{maker} does not list the {card} as supported, so it may not work.")
            yield Reason("warning", unlisted.format(**words))
        yield from (Reason("warning", text) for text in self.driver_warnings(card, machine))
        others = self.known_cards(machine, catalog)
        if unused := [other.name for other in others if other.target != card.target]:
            yield Reason(
                "note", _("The {cards} will not be used.").format(cards=_(", ").join(unused))
            )

    def choose_driver(self, choice: Choice, situation: Situation, spec: Spec) -> Choice:
        machine = situation.machine
        if not self._is_used(choice) or choice.driver.should_change or machine.gpu_elsewhere:
            return choice
        changes = list(self.system_changes(machine))
        said = changes or [_("Your graphics driver will be kept.")]
        reasons = tuple(Reason("result", text) for text in said)
        driver = replace(choice.driver, reasons=reasons, offer=None, needs_admin=bool(changes))
        return replace(choice, driver=driver)

    def steps(self, inputs: PlanInputs) -> Iterable[Step]:
        return self.system_steps(inputs.machine) if self._is_used(inputs.choice) else ()

    def _is_used(self, choice: Choice) -> bool:
        return any(chosen.device in self.devices for chosen in choice.selections)

    def _why_no_code(self, card: KnownCard, machine: Machine) -> str:
        message = _("It has no code for the {card} on {system}.")
        if not card.chip:
            message = _("The wizard does not know whether {interface} works on the {card}.")
        elif card.chip.support == "none":
            message = _("{maker}’s {interface} does not support the {card}.")
        elif card.chip.support == "slow":
            message = _("The {card} is such a small GPU that the CPU is likely to be faster.")
        words = {"interface": self.interface, "maker": self.maker, "system": machine.system_name}
        return message.format(card=card.name, **words)
