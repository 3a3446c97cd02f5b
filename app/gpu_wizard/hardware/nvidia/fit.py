"""Whether a CUDA build works with some cards and a driver, and what to say about it."""

from collections.abc import Iterator

from gpu_wizard.base import _, at_least, branch, numbers, starts_with, within
from gpu_wizard.catalog import Catalog, Framework, Situation
from gpu_wizard.hardware.nvidia import jetson, known_failures, tables
from gpu_wizard.hardware.nvidia.cards import NvidiaCard, identify, nvidia_cards
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason

_WHEEL_SOURCES = {"pypi", "pytorch", "jax"}


def obstacles(build: Build, situation: Situation) -> Iterator[str]:
    cards = nvidia_cards(situation.cards)
    if not cards:
        yield _("It needs an NVIDIA card with a working driver.")
    if jetson.is_jetson(situation.machine) and not jetson.has_code(build, cards):
        yield jetson.where_to_get_builds()
    if situation.machine.os == "windows" and situation.machine.arch == "arm64":
        yield _("It has no GPU version for {system}.").format(system=_("Windows on Arm"))
    for card in cards:
        if not _covers(build, card, situation.catalog):
            message = _("It does not support the {card} (compute capability {cc}).")
            yield message.format(card=card.name, cc=card.cc)
        if build.cudnn and not _cudnns_for([card], build.cudnn, situation.catalog):
            message = _(
                "It uses NVIDIA’s cuDNN {cudnn} library, which does not support the {card}."
            )
            yield message.format(cudnn=build.cudnn, card=card.name)
    needed = driver_for(build.cuda, situation, full=needs_jit(build, situation))
    if not has_driver(needed, situation):
        message = _("It needs driver {needed} or newer, but this computer has {found}.")
        if situation.machine.gpu_elsewhere:
            message = _("It needs driver {needed} or newer, which the other computer may not have.")
        yield message.format(needed=needed, found=situation.driver)


def reasons(framework: Framework, build: Build, situation: Situation) -> Iterator[Reason]:
    cards, catalog, driver = nvidia_cards(situation.cards), situation.catalog, situation.driver
    message = _("{name} for CUDA {cuda} supports the {cards} and works with driver {driver}.")
    names_cuda = not (build.driver_only or framework.name == "toolkit")
    if not names_cuda:
        message = _("{name} supports the {cards} and works with driver {driver}.")
    doubts = list(known_failures.doubts(framework, build, situation))
    if doubts or any(known_failures.flaws(framework, build, situation)):
        message = _("{name} for CUDA {cuda} will be set up for the {cards}.")
    elif situation.machine.gpu_elsewhere:
        message = _("{name} supports the {cards}.")
    names, label = _(", ").join(dict.fromkeys(card.name for card in cards)), framework.label(build)
    yield Reason("result", message.format(name=label, cuda=build.cuda, cards=names, driver=driver))
    yield from (Reason("warning", text) for text in doubts)
    is_seen = not situation.machine.gpu_elsewhere
    if names_cuda and is_seen and (supported := _older_cuda_of_driver(build, situation)):
        message = _(
            "The driver supports CUDA up to {supported}, but it can also run this "
            "CUDA {cuda} version, because both are part of CUDA {major}."
        )
        major = numbers(supported)[0]
        yield Reason("note", message.format(supported=supported, cuda=build.cuda, major=major))
    left_out = [card.name for card in identify(situation.machine, catalog) if card not in cards]
    if left_out:
        message = _(
            "No version and driver support all your cards at once, so the {cards} will not be used."
        )
        yield Reason("note", message.format(cards=_(", ").join(left_out)))
    if needs_jit(build, situation):
        wait = _(
            "The first run may take a few minutes while the driver compiles code for this card."
        )
        yield Reason("note", wait)
    unknown = [card.name for card in cards if card.guess]
    if driver and branch(driver) > catalog.table(tables.BRANCHES).newest:
        unknown.append(_("driver {driver}").format(driver=driver))
    if unknown:
        message = _(
            "This is a best guess, because the wizard has no information yet about: {unknown}."
        )
        yield Reason("guess", message.format(unknown=_(", ").join(unknown)))


def _older_cuda_of_driver(build: Build, situation: Situation) -> str | None:
    """The driver's own CUDA, if the build relies on NVIDIA's minor-version compatibility."""
    machine, wanted = situation.machine, numbers(build.cuda or "")[:2]
    supported = machine.driver_cuda if situation.driver == machine.driver else None
    if not supported:  # the driver did not say, or is yet to be installed
        if fully_supports(build.cuda, situation):
            return None
        known = (release.version for release in situation.catalog.table(tables.CUDA))
        met = (cuda for cuda in known if fully_supports(cuda, situation))
        supported = max(met, key=numbers, default="")
    return supported if wanted[:1] <= numbers(supported)[:2] < wanted else None


def cudnn_ceiling(build: Build, situation: Situation) -> Iterator[str]:
    """Holds a floating cuDNN at the last release that still supports the cards."""
    if build.cudnn and build.cuda and build.source == "pypi":
        fitting = _cudnns_for(nvidia_cards(situation.cards), build.cudnn, situation.catalog)
        newest = tables.cudnn_releases(situation.catalog, build.cudnn)[-1:]
        if fitting and fitting[-1] not in newest and fitting[-1].last:
            yield f"nvidia-cudnn-cu{numbers(build.cuda)[0]}<={fitting[-1].last}"


def driver_for(cuda: str | None, situation: Situation, *, full: bool = False) -> str:
    """The lowest driver for a CUDA release, or with `full` for its PTX. WSL uses Windows's."""
    release = tables.cuda_release(situation.catalog, cuda)
    linux, windows = release.full if full else release.floor
    return windows if situation.machine.os in ("windows", "wsl") else linux


def has_driver(needed: str, situation: Situation) -> bool:
    driver = situation.driver
    # A bare branch number stands for the last driver of that branch.
    return driver is not None and at_least(driver if "." in driver else f"{driver}.999", needed)


def fully_supports(cuda: str | None, situation: Situation) -> bool:
    """Whether the driver is as new as that CUDA release, and so can also compile its PTX."""
    return has_driver(driver_for(cuda, situation, full=True), situation)


def needs_jit(build: Build, situation: Situation) -> bool:
    kernels, cards = build.kernels, nvidia_cards(situation.cards)
    return kernels is not None and not all(_has_kernels(kernels, card) for card in cards)


def has_code_for(kernels: str, card: NvidiaCard) -> bool:
    ptx = (target for target in kernels.split() if target.endswith("+PTX"))
    return _has_kernels(kernels, card) or any(at_least(card.cc, target) for target in ptx)


def _has_kernels(kernels: str, card: NvidiaCard) -> bool:
    """Code compiled for X.y runs on X.z when z ≥ y."""
    same_major = (target for target in kernels.split() if numbers(target)[0] == numbers(card.cc)[0])
    return any(at_least(card.cc, target) for target in same_major)


def _covers(build: Build, card: NvidiaCard, catalog: Catalog) -> bool:
    if build.kernels:
        return has_code_for(build.kernels, card)
    if build.cc:
        return within(card.cc, build.cc)
    release = tables.cuda_release(catalog, build.cuda)
    return at_least(card.cc, release.cc) and at_least(release.version, card.generation.cuda)


def _cudnns_for(cards: list[NvidiaCard], cudnn: str, catalog: Catalog) -> list[tables.CudnnRelease]:
    releases = tables.cudnn_releases(catalog, cudnn)
    return [row for row in releases if all(within(card.cc, row.cc) for card in cards)]


def libraries_agree(build: Build, other: Build) -> bool:
    """The wheels of two CUDA majors write the same files, and there is room for one cuDNN."""
    if build.driver_only or other.driver_only:
        return True
    if numbers(build.cuda or "")[0] != numbers(other.cuda or "")[0]:
        return False
    # The toolkit's cuDNN lies apart from the wheels, and only its own programs load it.
    if not (build.cudnn and other.cudnn) or {build.source, other.source} - _WHEEL_SOURCES:
        return True
    lower, higher = sorted((build.cudnn, other.cudnn), key=numbers)
    if numbers(lower)[0] != numbers(higher)[0]:
        return False
    return lower.endswith("+") or starts_with(higher, lower)
