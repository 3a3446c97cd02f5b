"""A machine and a result in plain sentences, for both fronts."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator

from gpu_wizard.base import _, files, units
from gpu_wizard.catalog import Catalog
from gpu_wizard.model.build import CPU
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Gpu, Machine
from gpu_wizard.model.results import Fact, GpuReport, ProbeResult, Severity, Speed

_ROOMY_BYTES = 15e9


def paragraph(sentences: Iterable[str]) -> str:
    """Chinese puts no space between sentences."""
    return re.sub(r"(?<=[\u3002\uff01\uff1f]) ", "", " ".join(sentences))


def command_line(argv: Iterable[str]) -> str:
    """For reading. The shell's quoting would bury a Windows command in apostrophes."""
    if sys.platform == "win32":
        return " ".join(f'"{word}"' if " " in word else word for word in argv)
    return shlex.join(argv)


def verdict(machine: Machine, catalog: Catalog) -> str:
    if machine.gpus is None:
        return _("The graphics cards could not be read. There may still be one.")
    vendors = sorted(catalog.vendors, key=lambda vendor: not vendor.gpus(machine))
    return next(filter(None, (vendor.verdict(machine, catalog) for vendor in vendors)), "")


def facts(machine: Machine, catalog: Catalog) -> Iterator[Fact]:
    if not machine.gpus:
        text = _("Could not tell") if machine.gpus is None else _("None found")
        yield Fact(_("Graphics card"), "warning", text)
    served = [gpu for vendor in catalog.vendors for gpu in vendor.gpus(machine)]
    yield from (_card(gpu, "good" if gpu in served else "note") for gpu in machine.gpus or ())
    for vendor in catalog.vendors:
        yield from vendor.facts(machine)
    size = machine.memory_bytes
    memory = _("{size} of memory").format(size=units.memory(size)) if size else None
    parts = (machine.system_name, machine.arch, machine.glibc and f"glibc {machine.glibc}", memory)
    rights = _("You can act as administrator.")
    if not machine.admin:
        rights = _("You have no administrator rights. Only a driver would need them.")
    yield Fact(_("System"), "good", " · ".join(filter(None, parts)), rights)
    if disks := sorted(machine.disks, key=lambda disk: -disk.free_bytes)[:3]:
        room = _("{size} free on {path}")
        free = (room.format(size=units.size(disk.free_bytes), path=disk.path) for disk in disks)
        roomy = disks[0].free_bytes >= _ROOMY_BYTES
        advice = "" if roomy else _("A GPU framework needs about 10 GB.")
        yield Fact(_("Disk"), "good" if roomy else "warning", " · ".join(free), advice)
    yield _software(machine, catalog)


def download_size(choice: Choice, home: Home, from_pack: bool) -> str:
    if from_pack:
        return _("Nothing to download: the files come from the pack.")
    megabytes = sum(chosen.download_mb or 0 for chosen in choice.selections)
    size, free = units.size(megabytes * 1e6), units.size(files.free_bytes(home.root))
    return _("Roughly {size} to download; {free} is free on that disk.").format(
        size=size, free=free
    )


def speeds(gpu: GpuReport) -> Iterator[tuple[str, str, Speed]]:
    """Each measured speed: its name, its reading in words, and the figures."""
    for name, speed, unit, scale in (
        (_("FP32 arithmetic"), gpu.flops, "TFLOP/s", 1e12),
        (_("Memory bandwidth"), gpu.bandwidth, "GB/s", 1e9),
        (_("Upload to the card"), gpu.upload, "GB/s", 1e9),
    ):
        if speed:
            digits = sum(speed.measured / scale < limit for limit in (10, 100))  # three in all
            text = f"{speed.measured / scale:.{digits}f} {unit}"
            if speed.theoretical:
                against = _("{measured}, {share} of the theoretical {peak}")
                peak = f"{speed.theoretical / scale:.{digits}f}"
                text = against.format(measured=text, share=f"{speed.share:.0%}", peak=peak)
            yield name, text, speed


def _card(gpu: Gpu, severity: Severity) -> Fact:
    memory = units.memory(gpu.memory_bytes) if gpu.memory_bytes else None
    detail = gpu.cc and _(
        "Compute capability {cc}: the card’s generation, which decides the versions it can run."
    ).format(cc=gpu.cc)
    text = " · ".join(filter(None, (gpu.name, memory)))
    return Fact(_("Graphics card"), severity, text, detail or "")


def _software(machine: Machine, catalog: Catalog) -> Fact:
    titles = [pair for vendor in catalog.vendors for pair in vendor.software_titles.items()]
    groups = []
    for kind, title in (*titles, ("python", "Python"), ("conda", "conda")):
        versions = (program.version for program in machine.software if program.kind == kind)
        if found := list(dict.fromkeys(filter(None, versions))):
            groups.append(f"{title} {', '.join(found[:4])}")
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
    if result.device == CPU:
        return _("Computed a right result on the CPU.")
    return _("Computed a right result on the GPU ({where}).").format(where=result.where)
