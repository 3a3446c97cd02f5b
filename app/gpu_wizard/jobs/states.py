"""Whether each environment can be trusted today, without running it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from gpu_wizard.base import BadInput, _
from gpu_wizard.catalog import Catalog
from gpu_wizard.choose import choose, why_unusable
from gpu_wizard.choose.elsewhere import machine_for
from gpu_wizard.environments import part_records, proofs
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.deferring import reminder
from gpu_wizard.environments.proofs import Circumstances
from gpu_wizard.model.build import CPU
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Request, Spec


@dataclass(frozen=True)
class State:
    word: Literal["ok", "unchecked", "broken"]
    reason: str = ""
    needs_doctor: bool = False  # installing our own packages again would not repair it

    @property
    def label(self) -> str:
        return {"ok": _("Works"), "unchecked": _("Needs a check"), "broken": _("Needs repair")}[
            self.word
        ]


def state_of(made: Environment, machine: Machine, catalog: Catalog) -> State:
    if any(one.environment.name == made.name for one in change.unsettled(made.home)):
        return State("unchecked", _("It is being changed right now."))
    if fault := _fault(made, catalog):
        return State("broken", fault)
    if card := card_elsewhere(made, machine, catalog):
        return State("unchecked", reminder(made.name, card))
    vendors = (catalog.vendor(member.build.device) for member in made.members)
    if how := next(filter(None, (vendor.switched_off(machine) for vendor in vendors)), None):
        return State("unchecked", " ".join((_("The graphics card is switched off."), how)))
    now, recorded = proofs.circumstances(made, machine, catalog), proofs.read(made.proof_file)
    known = [recorded.get(member.framework) for member in made.members]
    for member, proof in zip(made.members, known, strict=True):
        # A passed proof outranks the rules, which only guess about a card that they do not know.
        if proof == proofs.Proof(True, now) or machine.gpus is None:
            continue
        if why := why_unusable(member.framework, member.build, machine, catalog):
            return State("broken", why)
    if any(proof and proof.circumstances == now and not proof.passed for proof in known):
        return State("broken", _("Its last test failed."))
    imports = recorded.get(proofs.PACKAGES)
    if imports and not imports.passed and imports.circumstances == proofs.every_package(made):
        return State("broken", _("Some of its packages do not load."), needs_doctor=True)
    if project := made.recipe.project:
        built = list(filter(None, (part_records.held(part, made) for part in project.parts)))
        if len(built) < len(project.parts):
            return State("broken", _("Some of the project’s packages are not installed."))
        if recorded.get(proofs.PROJECT) == proofs.Proof(False, now):
            return State("broken", _("Some of the project’s imports do not load."))
        if not all(map(part_records.is_as_built, built)):
            return State("unchecked", _("Some of its packages have changed since it was tested."))
        known.append(recorded.get(proofs.PROJECT))
    for proof in known:
        if proof is None:
            return State("unchecked", _("It has not been tested yet."))
        if proof.circumstances != now:
            return State("unchecked", _what_changed(proof.circumstances, now))
    return State("ok")


def card_elsewhere(made: Environment, machine: Machine, catalog: Catalog) -> str | None:
    """The card that it was made for with --gpu, if this computer has none like it."""
    card = made.asked.gpu if made.asked else None
    if card and any(member.build.device != CPU for member in made.members):
        with suppress(BadInput):  # another catalog may not know the name
            return card if machine_for(card, machine, catalog).gpu_elsewhere else None
    return None


def gpu_offer(made: Environment, machine: Machine, catalog: Catalog) -> str | None:
    """For one that computes on the CPU, though nobody asked for that and a GPU could be used."""
    by_choice = {
        one.framework for one in (made.asked.requests if made.asked else ()) if one.variant
    }
    for member in made.members:
        if member.build.device != CPU or member.framework in by_choice:
            continue
        choice = choose(machine, Spec((Request(member.framework),)), catalog)
        if choice.selections[0].uses_gpu and choice.driver.action == "keep":
            command = f"gpu-wizard install {member.framework} --name {made.name}"
            message = _("“{name}” runs on the CPU, but it could use the GPU now: {command}")
            return message.format(name=made.name, command=command)
    return None


def _fault(made: Environment, catalog: Catalog) -> str | None:
    receipt = made.receipt()
    if not (receipt and made.members and made.python.exists() and made.has_been_ready):
        return _("This environment is not fully installed.")
    if made.has_moved():
        return _("Its folder has been moved. Checking it again repairs that.")
    lock = made.lock()
    kinds = {file.kind for file in lock.artifacts} if lock else set()
    if not all(receipt.stamps.get(kind) for kind in kinds):
        return _("This environment is not fully installed.")
    for member in made.members:
        framework = catalog.installer_of(member.framework, member.build)
        if framework.importable and not (made.site_packages / framework.name).exists():
            return _("{name} has been removed from it.").format(name=framework.title)
    return None


def _what_changed(then: Circumstances, now: Circumstances) -> str:
    if then.driver != now.driver:
        return _("The driver has changed since it was tested.")
    if then.cards != now.cards:
        return _("The graphics card has changed since it was tested.")
    if then.place != now.place:
        return _("It has been moved since it was tested.")
    return _("Some of its packages have changed since it was tested.")
