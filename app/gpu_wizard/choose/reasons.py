"""The sentences that explain each choice and each refusal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import at_least, branch, numbers, within
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.choose.fit import Situation, needs_jit, obstacle
from gpu_wizard.choose.search import Found, candidates
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.hardware.nvidia.cards import Card, identify
from gpu_wizard.model.choice import Action
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Request, Wish


def are_too_old(cards: Sequence[Card]) -> bool:
    """Whether even the newest card is beyond the help of any driver."""
    return not cards or not at_least(cards[0].cc, "3.5")


def driver_kept(machine: Machine, cards: Sequence[Card]) -> tuple[str, ...]:
    if machine.gpus is None:
        return (_("The graphics cards could not be read, so the driver stays as it is."),)
    if not cards or machine.os == "macos":
        return (_("No NVIDIA driver is needed."),)
    if machine.driver is None:
        return (_("An NVIDIA driver would not help these frameworks on this card."),)
    return (_("Driver {driver} stays as it is.").format(driver=machine.driver),)


def offer(target: str | None, unlocked: Sequence[str]) -> str:
    message = _("Optional: driver {target} or newer would allow {releases}.")
    return message.format(target=target, releases=", ".join(unlocked))


def cannot_change(machine: Machine, target: str | None) -> tuple[str, ...]:
    message = _("Driver {target} would do better, but installing it needs an administrator.")
    if machine.driver is None:
        message = _("The card needs driver {target}, which only an administrator can install.")
    if machine.container:
        message = _("Driver {target} would do better, but a container uses its host’s driver.")
    return (message.format(target=target),)


def driver_change(
    action: Action, machine: Machine, card: Card, target: str | None, users: Sequence[str]
) -> tuple[str, ...]:
    if action == "install":
        why = _("The {card} has no working driver, so driver {target} will be installed.")
    elif action == "downgrade":
        why = _("Driver {driver} has dropped the {card}; {target} is the last that supports it.")
    elif not card.runs_with(machine.driver):
        why = _("Driver {driver} is older than the {card}, so it will be updated to {target}.")
    else:
        why = _("Driver {driver} is too old for {users}, so it will be updated to {target}.")
    found = [
        why.format(card=card.name, driver=machine.driver, target=target, users=", ".join(users))
    ]
    if machine.os == "wsl":
        found.append(_("WSL uses the Windows driver, so this must be done in Windows."))
    return tuple(found)


def chosen(request: Request, found: Found, cards: Sequence[Card], wish: Wish) -> Iterator[str]:
    build, situation = found.build, found.situation
    assert build
    framework = FRAMEWORKS[request.framework]
    if build.device == "cuda":
        yield from _on_cuda(request, build, situation, cards)
    elif build.device == "cpu":
        yield _("{name} will compute on the CPU, not on a GPU.").format(name=framework.label(build))
        yield _("You asked for this build.") if request.variant else _why_no_gpu(request, situation)
    else:
        yield _("{name} computes on this computer’s GPU through {device}.").format(
            name=framework.label(build), device=build.device.capitalize()
        )
    if found.match_cuda and request.framework == "toolkit":
        yield _toolkit_match(build, found.match_cuda)
    elif not request.version and (limit := _why_not_newer(request, build, situation)):
        yield limit
    yield from framework.notes(build, situation)
    if len(wish.requests) > 1 and request == wish.requests[1]:
        yield _("Each framework gets a folder and a Python of its own, so they cannot clash.")


def guesses(found: Found) -> tuple[str, ...]:
    situation = found.situation
    unknown = [card.name for card in situation.cards if card.guess]
    if situation.driver and branch(situation.driver) > situation.catalog.branches.newest:
        unknown.append(_("driver {driver}").format(driver=situation.driver))
    message = _("This is a guess, because the catalog does not know this yet: {unknown}.")
    return (message.format(unknown=", ".join(unknown)),) if unknown else ()


def impossible(request: Request, found: Found) -> tuple[str, ...]:
    situation = found.situation
    builds = candidates(Request(request.framework), situation)
    cpu = [build for build in builds if build.device == "cpu"]
    why = obstacle(cpu[-1], situation) if cpu else _why_no_gpu(request, situation)
    title = FRAMEWORKS[request.framework].title
    return _("{name} cannot run on this computer.").format(name=title), why or ""


def refusal(request: Request, situation: Situation, nearest: Build) -> tuple[str, ...]:
    framework = FRAMEWORKS[request.framework]
    builds = [each for each in candidates(request, situation) if each.device == nearest.device]
    builds = builds or [each for each in candidates(request, situation) if request.variant]
    why = _least_obstacle(builds, situation) or _(
        "The catalog has no such build that can use this computer’s {device}."
    ).format(device="CPU" if nearest.device == "cpu" else "GPU")
    wanted = " ".join(filter(None, (framework.title, request.version, request.variant)))
    instead = _("The nearest that works is {name}.")
    if situation.python and not within(situation.python, nearest.python):
        instead = _("The nearest that works is {name}, with Python {python}.")
    return (
        _("{name} cannot be installed as asked.").format(name=wanted),
        why,
        instead.format(name=framework.label(nearest), python=nearest.python),
    )


def _on_cuda(
    request: Request, build: Build, situation: Situation, cards: Sequence[Card]
) -> Iterator[str]:
    message = _("{name} for CUDA {cuda} supports the {cards} and works with driver {driver}.")
    if build.driver_only or request.framework == "toolkit":
        message = _("{name} supports the {cards} and works with driver {driver}.")
    yield message.format(
        name=FRAMEWORKS[request.framework].label(build),
        cuda=build.cuda,
        cards=", ".join(dict.fromkeys(card.name for card in situation.cards)),
        driver=situation.driver,
    )
    if left_out := [card.name for card in cards if card not in situation.cards]:
        message = _("No build and driver cover every card, so the {cards} will not be used.")
        yield message.format(cards=", ".join(left_out))
    if any(needs_jit(build, card) for card in situation.cards):
        yield _("The driver compiles its code for this card on first use, which can take minutes.")


def _toolkit_match(build: Build, cuda: str) -> str:
    message = _("It suits the framework’s CUDA {cuda}, so extensions compile.")
    if numbers(build.version)[0] != numbers(cuda)[0]:
        message = _(
            "The framework uses CUDA {cuda}, so this toolkit cannot compile its extensions."
        )
    return message.format(cuda=cuda)


def _why_no_gpu(request: Request, situation: Situation) -> str:
    machine = situation.machine
    on_gpu = [
        each for each in candidates(Request(request.framework), situation) if each.device != "cpu"
    ]
    if machine.gpus is None:
        return _("The graphics cards could not be read, so it is unknown whether one would work.")
    if machine.os == "macos" and machine.nvidia_gpus and at_least(machine.os_version, "10.14"):
        return _("NVIDIA has no driver for macOS after 10.13, so CUDA cannot work on this Mac.")
    if machine.os == "macos":
        return _least_obstacle(on_gpu, situation) or _("It has no build for this Mac’s GPU.")
    if not machine.nvidia_gpus:
        return _("To use a GPU it needs an NVIDIA card, and this computer has none.")
    if not on_gpu:
        return _("It has no GPU build for {system}.").format(system=machine.system_name)
    if not situation.cards:
        message = _("The {card} has no working driver.")
        if are_too_old(identify(machine, situation.catalog)):
            message = _("The {card} is too old for today’s CUDA.")
        return message.format(card=machine.nvidia_gpus[0].name)
    return _least_obstacle(on_gpu, situation) or ""


def _why_not_newer(request: Request, build: Build, situation: Situation) -> str | None:
    builds = [each for each in candidates(request, situation) if each.device == build.device]
    newest = max((each.version for each in builds), key=numbers)
    why = _least_obstacle([each for each in builds if each.version == newest], situation)
    if newest == build.version or why is None:
        return None
    return _("Why not {version}? {reason}").format(version=newest, reason=why)


def _least_obstacle(builds: Sequence[Build], situation: Situation) -> str | None:
    """Of several builds that all fail, explains the one that comes closest."""
    with_any_driver = replace(situation, driver="9999")
    without_python = replace(with_any_driver, python=None)

    def distance(build: Build) -> tuple[bool, bool]:
        return bool(obstacle(build, without_python)), bool(obstacle(build, with_any_driver))

    return obstacle(min(builds, key=distance), situation) if builds else None
