"""Decides between causes that read alike, by the rest of the log and by the machine."""

import re
from collections.abc import Iterator

from gpu_wizard.base import numbers
from gpu_wizard.catalog import Catalog
from gpu_wizard.catalog.vendor import Find, Tiebreak
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.hardware.nvidia.cards import nvidia_gpus
from gpu_wizard.hardware.nvidia.checks import driver_cause
from gpu_wizard.hardware.nvidia.switched_off import is_switched_off
from gpu_wizard.model.machine import Machine

_CARD_CAPABILITY = r"(?:cuda|compute)capability:?\(?(?:sm_)?(\d{1,2}?)\.?(\d)(?!\d)"
_OLD_CARDS = r"gtx?(10[3-8]0|[4-9]\d0) | mx[1-3]\d0 | (tesla|quadro)[kmpv]\d | titan[xv]"
_NEW_CARDS = r"rtx(a\d|pro|[3-9]0[5-9]0) | nvidia(a|h|b)[1-8]00"


def for_a_log(find: Find, machine: Machine, catalog: Catalog) -> Iterator[Tiebreak]:
    yield {"gpu-too-new", "gpu-too-old"}, lambda: _which_way(find, machine, catalog)
    no_card_seen = {"driver-missing", "driver-not-loaded", "no-nvidia-gpu", "cuda-visible-devices"}
    yield {*no_card_seen, "gpu-switched-off"}, lambda: _why_no_card(find, machine)
    has_no_card = machine.gpus is not None and not nvidia_gpus(machine)
    if has_no_card and machine.os != "macos" and not is_switched_off(machine):
        yield {"torch-cpu-only", "jax-cpu-only", "driver-too-old"}, lambda: "no-nvidia-gpu"


def _which_way(find: Find, machine: Machine, catalog: Catalog) -> str | None:
    known = (gpu.cc or tables.cc_of(catalog, gpu.pci_id) for gpu in nvidia_gpus(machine))
    card = max(map(numbers, filter(None, known)), default=None)
    if said := find(_CARD_CAPABILITY):
        card = int(said[1]), int(said[2])
    listed = find(r"supports cuda capabilities ((sm_\d{2,3}a?){1,30})")
    if card and listed:
        oldest = min(map(int, re.findall(r"\d+", listed[1])))
        return "gpu-too-old" if card[0] * 10 + card[1] < oldest else "gpu-too-new"
    if card and card != (7, 5):  # every build of recent years has Turing
        return "gpu-too-old" if card < (7, 5) else "gpu-too-new"
    if find(_OLD_CARDS):
        return "gpu-too-old"
    return "gpu-too-new" if find(_NEW_CARDS) else None


def _why_no_card(find: Find, machine: Machine) -> str | None:
    if machine.os == "macos":
        return "mac-no-cuda"
    if machine.container and not machine.driver:
        return "container-no-gpu"
    if is_switched_off(machine):
        return "gpu-switched-off"
    if machine.gpus is None:
        return None
    if not nvidia_gpus(machine):
        return "no-nvidia-gpu"
    # nvidia-smi ignores the variable, so its failure is not explained by it.
    hidden = None if find("nvidia-smi has failed") else "cuda-visible-devices"
    return driver_cause(machine) or hidden
