"""A machine and a result in plain sentences, for both fronts."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gpu_wizard.base import _, units
from gpu_wizard.catalog import Catalog
from gpu_wizard.catalog.vendor import Standing, by_standing
from gpu_wizard.model.build import CPU, Build
from gpu_wizard.model.machine import Gpu, Machine
from gpu_wizard.model.results import Fact, GpuReport, ProbeResult, Severity, Speed

_ROOMY_BYTES = 15e9
_WORTH_SAYING = 1.1


def paragraph(sentences: Iterable[str]) -> str:
    """Chinese puts no space between sentences."""
    return re.sub(r"(?<=[\u3002\uff01\uff1f]) ", "", " ".join(sentences))


def command_line(argv: Iterable[str]) -> str:
    """For reading. The shell's quoting would bury a Windows command in apostrophes."""
    if sys.platform == "win32":
        return " ".join(f'"{word}"' if " " in word else word for word in argv)
    return shlex.join(argv)


def verdict(machine: Machine, catalog: Catalog, *, wrong_driver: bool = False) -> str:
    """A driver that runs the card can still be the wrong one for the framework."""
    if machine.gpus is None:
        return _("The wizard could not tell which graphics card this computer has.")
    card = main_card(machine, catalog)
    is_running = machine.driver and not machine.driver_fault and not switched_off(machine, catalog)
    if card and wrong_driver and is_running:
        return _("Your {card} needs a different driver.").format(card=card.name)
    said = (vendor.verdict(machine, catalog) for vendor in by_standing(machine, catalog))
    no_card = _("This computer has no GPU that most frameworks can use, so they will use the CPU.")
    return next(filter(None, said), no_card)


def switched_off(machine: Machine, catalog: Catalog) -> str:
    """How to switch the card on, if it is off."""
    return next(filter(None, (vendor.switched_off(machine) for vendor in catalog.vendors)), "")


def main_card(machine: Machine, catalog: Catalog) -> Gpu | None:
    served = (vendor.main_gpu(machine, catalog) for vendor in by_standing(machine, catalog))
    return next(filter(None, served), None)


def facts(machine: Machine, catalog: Catalog, *, wrong_driver: bool = False) -> Iterator[Fact]:
    if not machine.gpus:
        text = _("Unknown") if machine.gpus is None else _("None found")
        yield Fact(_("Graphics card"), "warning", text)
    first = by_standing(machine, catalog)[0]
    served = first.gpus(machine) if first.standing(machine, catalog) > Standing.UNUSABLE else ()
    yield from (_card(gpu, "good" if gpu in served else "note") for gpu in machine.gpus or ())
    for vendor in catalog.vendors:
        for fact in vendor.facts(machine):
            yield replace(fact, severity="warning") if wrong_driver else fact
    if machine.scheduler:
        hint = _("To install for the cards in its other nodes, use --gpu in a terminal.")
        yield Fact(_("Cluster"), "note", machine.scheduler, hint)
    size = machine.memory_bytes
    memory = _("{size} of memory").format(size=units.memory(size)) if size else None
    parts = (machine.system_name, machine.arch, machine.glibc and f"glibc {machine.glibc}", memory)
    rights = _("You have administrator rights.")
    if not machine.admin:
        rights = _(
            "You do not have administrator rights. They are only needed to install a driver."
        )
    yield Fact(_("System"), "good", " · ".join(filter(None, parts)), rights)
    if machine.smart_app_control:
        risk = _("It may block some of the frameworks’ files. If it does, Verify will say so.")
        yield Fact(_("Security"), "warning", _("Smart App Control is on"), risk)
    if disks := sorted(machine.disks, key=lambda disk: -disk.free_bytes)[:3]:
        room = _("{size} free on {path}")
        free = (room.format(size=units.size(disk.free_bytes), path=disk.path) for disk in disks)
        roomy = disks[0].free_bytes >= _ROOMY_BYTES
        advice = "" if roomy else _("A GPU framework needs about 10 GB.")
        yield Fact(_("Disk"), "good" if roomy else "warning", " · ".join(free), advice)
    yield _software(machine, catalog)


def speeds(gpu: GpuReport) -> Iterator[tuple[str, str, Speed]]:
    """Each measured speed: its name, its reading in words, and the figures."""
    for name, speed, unit, scale in (
        (_("Compute (FP32)"), gpu.flops, "TFLOP/s", 1e12),
        (_("Memory bandwidth"), gpu.bandwidth, "GB/s", 1e9),
        (_("Transfer to the card"), gpu.upload, "GB/s", 1e9),
    ):
        if speed:
            measured = units.figure(speed.measured / scale)
            text = f"{measured} {unit}"
            if speed.theoretical:
                limit = f"{units.figure(speed.theoretical / scale)} {unit}"
                text = _("{held} of {total}").format(held=measured, total=limit)
            yield name, text, speed


def _card(gpu: Gpu, severity: Severity) -> Fact:
    memory = units.memory(gpu.memory_bytes) if gpu.memory_bytes else None
    detail = gpu.cc and _("Compute capability {cc}").format(cc=gpu.cc)
    text = " · ".join(filter(None, (gpu.name, memory)))
    return Fact(_("Graphics card"), severity, text, detail or "")


def _software(machine: Machine, catalog: Catalog) -> Fact:
    titles = [pair for vendor in catalog.vendors for pair in vendor.software_titles.items()]
    groups = []
    for kind, title in (*titles, ("python", "Python"), ("conda", "conda")):
        versions = (program.version for program in machine.software if program.kind == kind)
        if found := list(dict.fromkeys(filter(None, versions))):
            groups.append(f"{title} " + _(", ").join(found[:4]))
    text, detail = " · ".join(groups), _("The wizard will not touch these.")
    if not groups:
        text, detail = _("No Python or CUDA"), _("The wizard installs its own.")
    return Fact(_("Already installed"), "note", text, detail)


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
    if result.device == CPU:
        return _("Ran correctly on the CPU.")
    return _("Ran correctly on the GPU ({where}).").format(where=result.where)


def training(result: ProbeResult) -> str:
    """How the small training step went, if this framework has one."""
    if not result.step_seconds:
        return ""
    if result.speed_up is None:
        return _("A training step took {time}.").format(time=step_time(result.step_seconds))
    if result.speed_up < _WORTH_SAYING:
        return _("A small training step ran no faster than on the CPU.")
    times = f"{result.speed_up:.{0 if result.speed_up >= 10 else 1}f}"
    return _("A training step ran {times}× faster than on the CPU.").format(times=times)


def step_time(seconds: float) -> str:
    return f"{units.figure(seconds * 1000)} ms"


def device_title(build: Build, catalog: Catalog) -> str:
    """Such as "CUDA 13.2", "Metal" or "CPU"."""
    if build.device == CPU:
        return "CPU"
    release = build.cuda or build.rocm or ""
    return f"{catalog.vendor(build.device).devices[build.device]} {release}".strip()


def short_name(card: str) -> str:
    """As people say it: "RTX 4060 Laptop" for "NVIDIA GeForce RTX 4060 Laptop GPU"."""
    makers = r"^(NVIDIA |AMD |Intel (?=Arc))?(GeForce (?=[A-Z]))?| GPU$|(?<=\d) Graphics$"
    return re.sub(makers, "", re.sub(r"\((R|TM)\)", "", card)) or card
