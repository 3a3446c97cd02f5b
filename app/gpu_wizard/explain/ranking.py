"""Decides between causes that read alike, by the rest of the log and by the machine."""

import re
from collections.abc import Callable
from dataclasses import replace

from gpu_wizard.base.versions import numbers
from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.explain.causes import Certainty, Clue, cause
from gpu_wizard.explain.log import Log
from gpu_wizard.model.machine import Machine

_WRONG_KERNELS = {"gpu-too-new", "gpu-too-old"}
_NO_CARD_SEEN = {"driver-missing", "driver-not-loaded", "no-nvidia-gpu", "cuda-visible-devices"}
_CARD_CAPABILITY = r"(?:cuda|compute)capability:?\(?(?:sm_)?(\d{1,2}?)\.?(\d)(?!\d)"
_OLD_CARDS = r"gtx?(10[3-8]0|[4-9]\d0) | mx[1-3]\d0 | (tesla|quadro)[kmpv]\d | titan[xv]"
_NEW_CARDS = r"rtx(a\d|pro|[3-9]0[5-9]0) | nvidia(a|h|b)[1-8]00"


def rank(clues: list[Clue], log: Log, machine: Machine) -> list[Clue]:
    """By certainty, and then in the order of the data file, which puts deeper causes first."""
    clues = _settle(clues, _WRONG_KERNELS, lambda: _which_way(log, machine))
    clues = _settle(clues, _NO_CARD_SEEN, lambda: _why_no_card(log, machine))
    if machine.gpus is not None and not machine.nvidia_gpus and machine.os != "macos":
        clues = _settle(
            clues, {"torch-cpu-only", "jax-cpu-only", "driver-too-old"}, lambda: "no-nvidia-gpu"
        )
    real = [clue for clue in clues if clue.cause.id != "harmless"]
    if not real and log.find("traceback \\(most recent call last\\)"):
        return []  # harmless lines above an error that we do not know
    return sorted(real or clues, key=lambda clue: -clue.certainty)


def _settle(clues: list[Clue], rivals: set[str], decide: Callable[[], str | None]) -> list[Clue]:
    """Replaces the rivals by the one that the facts point to, unless the log itself is sure."""
    contest = [clue for clue in clues if clue.cause.id in rivals]
    undecided = contest and all(clue.certainty < Certainty.SURE for clue in contest)
    winner = cause(decide() or "") if undecided else None
    if winner is None:
        return clues
    settled = replace(contest[0], cause=winner, certainty=Certainty.LIKELY)
    return [settled if x is contest[0] else x for x in clues if x is contest[0] or x not in contest]


def _which_way(log: Log, machine: Machine) -> str | None:
    said = re.search(_CARD_CAPABILITY, log.text)
    capabilities = (gpu.cc or Catalog().cc_of(gpu.pci_id) for gpu in machine.nvidia_gpus)
    card = (
        (int(said[1]), int(said[2]))
        if said
        else max(map(numbers, filter(None, capabilities)), default=None)
    )
    listed = log.find(r"supports cuda capabilities ((sm_\d{2,3}a?){1,30})")
    if card and listed:
        oldest = min(map(int, re.findall(r"\d+", listed[1])))
        return "gpu-too-old" if card[0] * 10 + card[1] < oldest else "gpu-too-new"
    if card and card != (7, 5):  # every build of recent years has Turing
        return "gpu-too-old" if card < (7, 5) else "gpu-too-new"
    return (
        "gpu-too-old" if log.find(_OLD_CARDS) else "gpu-too-new" if log.find(_NEW_CARDS) else None
    )


def _why_no_card(log: Log, machine: Machine) -> str | None:
    if machine.os == "macos":
        return "mac-no-cuda"
    if machine.container and not machine.driver:
        return "container-no-gpu"
    if machine.gpus is None:
        return None
    if not machine.nvidia_gpus:
        return "no-nvidia-gpu"
    # nvidia-smi ignores the variable, so its failure is not explained by it.
    hidden = None if log.find("nvidia-smi has failed") else "cuda-visible-devices"
    return driver_cause(machine) or hidden


def driver_cause(machine: Machine) -> str | None:
    """What is wrong with the driver of a machine that has an NVIDIA card, if anything."""
    if machine.driver_fault == "lib-rm-version-mismatch":
        return "driver-library-mismatch"
    if machine.driver_fault:
        return "secure-boot" if machine.secure_boot and not machine.driver else "driver-not-loaded"
    return None if machine.driver else "container-no-gpu" if machine.container else "driver-missing"
