"""A machine and a result in plain sentences, for both fronts."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from gpu_wizard.base import files, units
from gpu_wizard.base.i18n import _
from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.choose import Choice
from gpu_wizard.choose.reasons import are_too_old
from gpu_wizard.hardware.nvidia.cards import identify
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import APPLE, NVIDIA, Gpu, Machine
from gpu_wizard.model.results import GpuReport, ProbeResult, Speed

Mood = Literal["good", "warning", "note"]

_ROOMY_BYTES = 15e9


@dataclass(frozen=True)
class Fact:
    topic: str
    mood: Mood
    text: str
    detail: str = ""


def paragraph(sentences: Iterable[str]) -> str:
    """Chinese puts no space between sentences."""
    return re.sub(r"(?<=[\u3002\uff01\uff1f]) ", "", " ".join(sentences))


def command_line(argv: Iterable[str]) -> str:
    """For reading. The shell's quoting would bury a Windows command in apostrophes."""
    if sys.platform == "win32":
        return " ".join(f'"{word}"' if " " in word else word for word in argv)
    return shlex.join(argv)


def verdict(machine: Machine, catalog: Catalog) -> str:
    cards = identify(machine, catalog)
    if machine.gpus is None:
        return _("The graphics cards could not be read. There may still be one.")
    if any(gpu.vendor == APPLE for gpu in machine.gpus):
        return _("This Mac can compute on its GPU through Metal.")
    if not machine.nvidia_gpus:
        return _("There is no NVIDIA card, so most frameworks will use the CPU.")
    if are_too_old(cards):
        return _("The {card} is too old for today’s frameworks, so they will use the CPU.").format(
            card=machine.nvidia_gpus[0].name
        )
    if machine.driver_fault or not cards[0].runs_with(machine.driver):
        return _("The {card} can compute, once it has a working driver.").format(card=cards[0].name)
    return _("The {card} is ready to compute.").format(card=cards[0].name)


def facts(machine: Machine) -> Iterator[Fact]:
    if not machine.gpus:
        text = _("Could not tell") if machine.gpus is None else _("None found")
        yield Fact(_("Graphics card"), "warning", text)
    yield from map(_card, machine.gpus or ())
    yield _driver(machine)
    memory = (
        _("{size} of memory").format(size=units.memory(machine.memory_bytes))
        if machine.memory_bytes
        else None
    )
    parts = (machine.system_name, machine.arch, machine.glibc and f"glibc {machine.glibc}", memory)
    rights = (
        _("You can act as administrator.")
        if machine.admin
        else _("You have no administrator rights. Only a driver would need them.")
    )
    yield Fact(_("System"), "good", " · ".join(filter(None, parts)), rights)
    if disks := sorted(machine.disks, key=lambda disk: -disk.free_bytes)[:3]:
        free = (
            _("{size} free on {path}").format(size=units.size(x.free_bytes), path=x.path)
            for x in disks
        )
        roomy = disks[0].free_bytes >= _ROOMY_BYTES
        advice = "" if roomy else _("A GPU framework needs about 10 GB.")
        yield Fact(_("Disk"), "good" if roomy else "warning", " · ".join(free), advice)
    yield _software(machine)


def download_size(choice: Choice, home: Home, from_pack: bool) -> str:
    if from_pack:
        return _("Nothing to download: the files come from the pack.")
    megabytes = sum(each.download_mb or 0 for each in choice.selections)
    return _("Roughly {size} to download; {free} is free on that disk.").format(
        size=units.size(megabytes * 1e6), free=units.size(files.free_bytes(home.root))
    )


def speeds(gpu: GpuReport) -> Iterator[tuple[str, str, Speed]]:
    """Each measured speed: its name, its reading in words, and the figures."""
    for name, speed, unit, scale in (
        (_("FP32 arithmetic"), gpu.flops, "TFLOP/s", 1e12),
        (_("Memory bandwidth"), gpu.bandwidth, "GB/s", 1e9),
        (_("Upload to the card"), gpu.upload, "GB/s", 1e9),
    ):
        if speed:
            digits = 2 if speed.measured / scale < 10 else 1 if speed.measured / scale < 100 else 0
            text = f"{speed.measured / scale:.{digits}f} {unit}"
            if speed.theoretical:
                text = _("{measured}, {share} of the theoretical {peak}").format(
                    measured=text,
                    share=f"{speed.share:.0%}",
                    peak=f"{speed.theoretical / scale:.{digits}f}",
                )
            yield name, text, speed


def _card(gpu: Gpu) -> Fact:
    memory = units.memory(gpu.memory_bytes) if gpu.memory_bytes else None
    detail = gpu.cc and _(
        "Compute capability {cc}: the card’s generation, which decides the versions it can run."
    ).format(cc=gpu.cc)
    mood: Mood = "good" if gpu.vendor in (NVIDIA, APPLE) else "note"
    return Fact(
        _("Graphics card"), mood, " · ".join(filter(None, (gpu.name, memory))), detail or ""
    )


def _driver(machine: Machine) -> Fact:
    topic, purpose = _("Driver"), _("The driver lets programs use the card.")
    if machine.driver_fault == "lib-rm-version-mismatch":
        return Fact(topic, "warning", _("Updated, and waiting for a restart"))
    if machine.driver_fault:
        return Fact(
            topic, "warning", _("Installed, but not answering"), f"NVML: {machine.driver_fault}"
        )
    if machine.driver:
        detail = _("Supports CUDA, NVIDIA’s computing platform, up to version {cuda}.")
        detail = detail.format(cuda=machine.driver_cuda) if machine.driver_cuda else ""
        return Fact(topic, "good", f"NVIDIA {machine.driver}", detail or purpose)
    if machine.gpus is None:
        return Fact(topic, "warning", _("Could not tell"))
    if machine.nvidia_gpus:
        return Fact(topic, "warning", _("Not installed"), purpose)
    return Fact(topic, "note", _("No NVIDIA driver is needed."))


def _software(machine: Machine) -> Fact:
    titles = {"toolkit": "CUDA Toolkit", "cudnn": "cuDNN", "python": "Python", "conda": "conda"}
    groups = []
    for kind, title in titles.items():
        found = [each.version for each in machine.software if each.kind == kind and each.version]
        if found:
            groups.append(f"{title} {', '.join(list(dict.fromkeys(found))[:4])}")
    text, detail = " · ".join(groups), _("The wizard leaves all of these as they are.")
    if not groups:
        text, detail = _("No Python or CUDA"), _("The wizard brings its own.")
    return Fact(_("Already here"), "note", text, detail)


def state_word(state: str) -> str:
    return {
        "pending": _("Waiting"),
        "running": _("Running"),
        "done": _("Done"),
        "failed": _("Failed"),
        "blocked": _("Blocked"),
        "skipped": _("Skipped"),
    }[state]


def proof(result: ProbeResult) -> str:
    if result.device == "cpu":
        return _("Computed a right result on the CPU.")
    return _("Computed a right result on the GPU ({where}).").format(where=result.where)
