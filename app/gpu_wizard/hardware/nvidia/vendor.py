"""NVIDIA as a vendor. Its steps are imported when they are needed, so that choosing is quick."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gpu_wizard.base import _, at_least, numbers
from gpu_wizard.catalog import Card, Catalog, CheckSubject, Framework, PlanInputs, Situation, Vendor
from gpu_wizard.catalog.vendor import Find, Grade, Standing, Tiebreak
from gpu_wizard.elevated.nvidia import old_recipes
from gpu_wizard.hardware.nvidia import (
    checks,
    compiling,
    detect,
    driver_choice,
    elsewhere,
    fit,
    jetson,
    known_failures,
    models,
    switched_off,
    tables,
    tiebreaks,
)
from gpu_wizard.hardware.nvidia.cards import are_too_old, can_share_a_driver, identify, nvidia_cards
from gpu_wizard.hardware.nvidia.legacy import choose as legacy
from gpu_wizard.hardware.nvidia.toolkit import Toolkit, lent_to
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Choice, DriverChoice, Reason
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.machine import Gpu, Machine, Software
from gpu_wizard.model.makers import NVIDIA
from gpu_wizard.model.readings import Reading
from gpu_wizard.model.results import Fact, GpuCheck, Symptom
from gpu_wizard.model.spec import Request, Spec

if TYPE_CHECKING:
    from gpu_wizard.engine.step import Step


class Nvidia(Vendor):
    name = "nvidia"
    devices = {"cuda": "CUDA"}
    pci_vendor = NVIDIA
    frameworks = (Toolkit(),)
    tables = tables.TABLES
    parts = "nvidia-(?!ml-py).*|cuda-(toolkit|bindings)"
    software_titles = {"toolkit": "CUDA Toolkit", "cudnn": "cuDNN"}

    def standing(self, machine: Machine, catalog: Catalog) -> Standing:
        if self.switched_off(machine) or not are_too_old(identify(machine, catalog)):
            return Standing.CARD
        return Standing.UNUSABLE if self.gpus(machine) else Standing.ABSENT

    def named(self, model: str, catalog: Catalog) -> Gpu | None:
        cc = models.cc_of(model, catalog)
        return Gpu(model, cc=cc) if cc else None

    def has(self, gpu: Gpu, machine: Machine, catalog: Catalog) -> bool:
        return any(card.cc == gpu.cc for card in identify(machine, catalog))

    def inspect(self, machine: Machine, catalog: Catalog) -> Machine:
        return detect.inspect(machine, catalog)

    def software(self) -> Iterable[Software]:
        return detect.software()

    def verdict(self, machine: Machine, catalog: Catalog) -> str | None:
        gpus, cards = self.gpus(machine), identify(machine, catalog)
        if self.switched_off(machine):
            message = _("Your {card} is switched off.")
            return message.format(card=gpus[0].name if gpus else _("NVIDIA card"))
        if not gpus:
            return None
        if jetson.is_jetson(machine):
            return _("Your {card} needs builds that are made for Jetson.").format(card=gpus[0].name)
        if are_too_old(cards):
            message = _("Your {card} is too old for today’s frameworks, so they will use the CPU.")
            return message.format(card=gpus[0].name)
        if machine.driver_fault or not cards[0].runs_with(machine.driver):
            message = _("Your {card} needs a working driver first.")
            return message.format(card=cards[0].name)
        return _("Your {card} is ready to use.").format(card=cards[0].name)

    def switched_off(self, machine: Machine) -> str | None:
        return switched_off.how_to_switch_on() if switched_off.is_switched_off(machine) else None

    def facts(self, machine: Machine) -> Iterator[Fact]:
        topic, purpose = _("Driver"), _("The driver lets programs use the card.")
        if how := self.switched_off(machine):
            yield Fact(topic, "warning", _("Waiting for the card to be switched on"), how)
        elif jetson.is_jetson(machine):
            yield Fact(topic, "note", jetson.about_the_driver())
        elif machine.driver_fault == "lib-rm-version-mismatch":
            yield Fact(topic, "warning", _("Updated, and waiting for a restart"))
        elif fault := machine.driver_fault:
            yield Fact(topic, "warning", _("Installed, but not responding"), f"NVML: {fault}")
        elif machine.driver:
            supports = _("Made for CUDA {cuda}.")
            detail = supports.format(cuda=machine.driver_cuda) if machine.driver_cuda else purpose
            yield Fact(topic, "good", f"NVIDIA {machine.driver}", detail)
        elif machine.gpus is None:
            yield Fact(topic, "warning", _("Unknown"))
        elif self.gpus(machine):
            yield Fact(topic, "warning", _("Not installed"), purpose)
        else:
            yield Fact(topic, "note", _("No NVIDIA driver is needed."))

    def readings(self) -> Iterable[Reading]:
        from gpu_wizard.hardware.nvidia import sensors

        return sensors.readings()

    def is_complete(self, build: Build) -> bool:
        return build.cuda is not None

    def knows(self, build: Build, catalog: Catalog) -> bool:
        """Within a major release, every CUDA runs on the same drivers."""
        majors = {numbers(release.version)[:1] for release in catalog.table(tables.CUDA)}
        return numbers(build.cuda or "")[:1] in majors

    def cards(self, machine: Machine, catalog: Catalog) -> Iterable[Card]:
        return [card for card in identify(machine, catalog) if card.runs_with(machine.driver)]

    def can_drive(self, cards: Sequence[Card], machine: Machine) -> bool:
        return can_share_a_driver(nvidia_cards(cards), machine)

    def obstacles(self, build: Build, situation: Situation) -> Iterable[str]:
        return fit.obstacles(build, situation)

    def flaws(self, framework: Framework, build: Build, situation: Situation) -> Iterable[str]:
        return known_failures.flaws(framework, build, situation)

    def libraries_agree(self, build: Build, other: Build) -> bool:
        return fit.libraries_agree(build, other)

    def grade(self, build: Build, request: Request) -> Grade:
        is_outdated = not (at_least(build.cuda or "", "11") or build.driver_only)
        return Grade.OUTDATED if is_outdated and not request.variant else Grade.NATIVE

    def preference(self, build: Build) -> tuple[int, ...]:
        major, lesser = numbers(build.cuda or "")[:2]
        return major, -lesser  # asks least of the driver, so stays the same when that is updated

    def reasons(self, framework: Framework, build: Build, situation: Situation) -> Iterable[Reason]:
        return fit.reasons(framework, build, situation)

    def why_unused(self, situation: Situation, has_gpu_builds: bool) -> str | None:
        machine, gpus = situation.machine, self.gpus(situation.machine)
        if machine.os == "macos":
            if gpus and at_least(machine.os_version, "10.14"):
                return _(
                    "NVIDIA has no driver for macOS after 10.13, so CUDA cannot work on this Mac."
                )
            return None
        if not gpus and (how := self.switched_off(machine)):
            return f"{self.verdict(machine, situation.catalog)} {how}"
        if jetson.is_jetson(machine):
            return jetson.where_to_get_builds()
        if not (gpus and has_gpu_builds) or nvidia_cards(situation.cards):
            return None
        if are_too_old(identify(machine, situation.catalog)):
            return _("The {card} is too old for today’s CUDA.").format(card=gpus[0].name)
        return _("The {card} has no working driver.").format(card=gpus[0].name)

    def pins(self, build: Build, situation: Situation) -> Iterable[str]:
        return fit.cudnn_ceiling(build, situation)

    def exclusions(self, build: Build) -> Iterable[str]:
        others = (major for major in (11, 12, 13) if major != numbers(build.cuda or "")[0])
        return [f"nvidia-cudnn-cu{major}<0" for major in others] if build.cudnn else []

    def choose_driver(self, choice: Choice, situation: Situation, spec: Spec) -> Choice:
        if jetson.is_jetson(situation.machine):
            kept = DriverChoice(reasons=(Reason("result", jetson.about_the_driver()),))
            return Choice(kept, choice.selections)
        if situation.machine.gpu_elsewhere:
            return elsewhere.for_an_unseen_driver(choice, situation, spec)
        return legacy.revised(driver_choice.choose_driver(choice, situation, spec), situation, spec)

    def extension_words(self, build: Build, machine: Machine, catalog: Catalog) -> dict[str, str]:
        return compiling.words(build, identify(machine, catalog))

    def compiler(self, build: Build, machine: Machine, catalog: Catalog) -> Request | None:
        return compiling.toolkit_for(build, machine, catalog)

    def build_variables(self, build: Build, machine: Machine, catalog: Catalog) -> dict[str, str]:
        return compiling.variables(build, identify(machine, catalog))

    def adapt(self, framework: Framework, build: Build) -> Framework:
        if build.source != old_recipes.SOURCE:
            return framework
        from gpu_wizard.hardware.nvidia.legacy.setup import OldSetup

        return OldSetup(framework, build)

    def activation(self, environment: Environment, build: Build) -> Activation:
        return lent_to(environment, build)

    def steps(self, inputs: PlanInputs) -> Iterable[Step]:
        from gpu_wizard.hardware.nvidia import driver_plan, switching_on, system_cuda
        from gpu_wizard.hardware.nvidia.legacy import plan

        if inputs.machine.os == "macos":
            return plan.web_driver(inputs)
        steps = [*system_cuda.steps(inputs), *driver_plan.steps(inputs)]
        return switching_on.before(steps, inputs)

    def test_steps(self, after: tuple[str, ...]) -> Iterable[Step]:
        from gpu_wizard.hardware.nvidia.card_test import CardTest

        return [CardTest(id="verify:gpu", title=_("Test the graphics card"), needs=after)]

    def card_checks(self, machine: Machine, test: GpuCheck | None) -> Iterable[Symptom]:
        return checks.of_the_card(machine, test)

    def checks(self, subject: CheckSubject) -> Iterable[Symptom]:
        return checks.of_a_python(subject)

    def tiebreaks(self, find: Find, machine: Machine, catalog: Catalog) -> Iterable[Tiebreak]:
        return tiebreaks.for_a_log(find, machine, catalog)

    def rivals(self, arriving: Iterable[str], present: Iterable[str]) -> Iterable[str]:
        """The wheels for each CUDA major have their own names, but write the same files."""
        stems = {re.sub(r"-cu\d+$", "", name) for name in arriving if name.startswith("nvidia-")}
        return [name for name in present if re.sub(r"-cu\d+$", "", name) in stems]
