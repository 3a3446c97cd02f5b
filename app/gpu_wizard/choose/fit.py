"""Whether one build works in one situation, and if not, the one-sentence reason."""

from collections.abc import Iterator
from dataclasses import dataclass

from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import at_least, numbers, within
from gpu_wizard.catalog.catalog import Build, Catalog
from gpu_wizard.hardware.nvidia.cards import Card
from gpu_wizard.model.machine import AMD, INTEL, NVIDIA, Machine

REGISTRIES = ("pypi", "conda-forge")
_ASSUMED_GLIBC, _ASSUMED_MACOS = "2.28", "14.0"


@dataclass(frozen=True)
class Situation:
    """A machine with some driver (its own, or one that we might install), serving some cards."""

    machine: Machine
    catalog: Catalog
    driver: str | None
    cards: tuple[Card, ...]
    python: str | None = None
    registries_only: bool = False

    @property
    def system_version(self) -> str:
        if self.machine.os == "macos":
            return ".".join(map(str, numbers(self.machine.os_version))) or _ASSUMED_MACOS
        return "" if self.machine.os == "windows" else self.machine.glibc or _ASSUMED_GLIBC

    def driver_for(self, build: Build, *, full: bool = False) -> str:
        """The lowest driver for the build's CUDA. WSL runs on the Windows driver."""
        release = self.catalog.cuda_release(build.cuda or "")
        linux, windows = release.full if full else release.floor
        return windows if self.machine.os in ("windows", "wsl") else linux

    def has_driver_for(self, build: Build, *, full: bool = False) -> bool:
        if self.driver is None:
            return False
        # A bare branch number stands for the last driver of that branch.
        driver = self.driver if "." in self.driver else f"{self.driver}.999"
        return at_least(driver, self.driver_for(build, full=full))


def obstacle(build: Build, situation: Situation) -> str | None:
    return next(_obstacles(build, situation), None)


def has_kernels(build: Build, card: Card) -> bool:
    """Code compiled for X.y runs on X.z when z ≥ y."""
    major = numbers(card.cc)[0]
    targets = (build.kernels or "").split()
    return any(numbers(each)[0] == major and at_least(card.cc, each) for each in targets)


def has_code_for(build: Build, card: Card) -> bool:
    ptx = (each for each in (build.kernels or "").split() if each.endswith("+PTX"))
    return has_kernels(build, card) or any(at_least(card.cc, each) for each in ptx)


def needs_jit(build: Build, card: Card) -> bool:
    return build.kernels is not None and not has_kernels(build, card)


def _obstacles(build: Build, situation: Situation) -> Iterator[str]:
    yield from _system(build, situation)
    if situation.python and not within(situation.python, build.python):
        yield _("It needs Python {span}, not {python}.").format(
            span=build.python, python=situation.python
        )
    if build.device == "cuda":
        if not situation.cards:
            yield _("It needs an NVIDIA card with a working driver.")
        for card in situation.cards:
            yield from _card(build, card, situation.catalog)
        yield from _driver(build, situation)
    elif build.device == "metal" and not _has_metal(build, situation.machine):
        yield _("It needs Apple silicon or an AMD card.")
    elif build.device == "vulkan" and not _has_vulkan(situation):
        yield _("It needs a card with a Vulkan driver.")
    if situation.registries_only and build.julia:  # Julia is on conda-forge, but not its packages
        yield _("CUDA.jl is on neither PyPI nor conda-forge, the only sources allowed.")
    elif situation.registries_only and build.source not in REGISTRIES:
        yield _("It is on neither PyPI nor conda-forge, the only sources allowed.")


def _system(build: Build, situation: Situation) -> Iterator[str]:
    found = situation.system_version
    if situation.machine.os == "macos":
        if not at_least(found, build.macos):
            yield _("It needs macOS {needed}, and this Mac has {found}.").format(
                needed=build.macos, found=found
            )
    elif found and not at_least(found, build.glibc):
        yield _("It needs glibc {needed} (Linux’s core library), and this has {found}.").format(
            needed=build.glibc, found=found
        )


def _card(build: Build, card: Card, catalog: Catalog) -> Iterator[str]:
    if build.kernels:
        covered = has_code_for(build, card)
    elif build.cc:
        covered = within(card.cc, build.cc)
    else:
        release = catalog.cuda_release(build.cuda or "")
        covered = at_least(card.cc, release.cc) and at_least(release.version, card.generation.cuda)
    facts = {"card": card.name, "cc": card.cc}
    if not covered:
        yield _("It has no code for the {card} (compute capability {cc}).").format(**facts)
    if build.cudnn and not any(within(card.cc, x.cc) for x in catalog.cudnn_releases(build.cudnn)):
        yield _("Its cuDNN {cudnn} does not support the {card}.").format(cudnn=build.cudnn, **facts)


def _driver(build: Build, situation: Situation) -> Iterator[str]:
    full = any(needs_jit(build, card) for card in situation.cards)
    if not situation.has_driver_for(build, full=full):
        yield _("It needs driver {needed} or newer, and this computer has {found}.").format(
            needed=situation.driver_for(build, full=full), found=situation.driver
        )


def _has_metal(build: Build, machine: Machine) -> bool:
    if machine.arch == "arm64" or build.variant == "metal":  # any Mac that runs macOS 11 has it
        return True
    return any(gpu.vendor == AMD for gpu in machine.gpus or ())  # "mps" leaves Intel's GPUs out


def _has_vulkan(situation: Situation) -> bool:
    vendors = {gpu.vendor for gpu in situation.machine.gpus or ()}
    if any(at_least(card.cc, "3.0") for card in situation.cards):
        vendors.add(NVIDIA)
    else:
        vendors.discard(NVIDIA)
    return situation.machine.os != "wsl" and bool(vendors & {AMD, INTEL, NVIDIA})
