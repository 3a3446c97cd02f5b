"""Puts an old recipe in place of the ordinary answer, where one is asked for or is the only way."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import at_least, minor, starts_with, within
from gpu_wizard.catalog.catalog import Build, Catalog
from gpu_wizard.elevated.nvidia import old_recipes as data
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.hardware.nvidia.cards import Card, identify
from gpu_wizard.model.choice import Choice, DriverChoice, Selection
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Request, Wish

_WEB_DRIVER_CARDS = "5.0-6.2"


def revised(
    choice: Choice,
    machine: Machine,
    wish: Wish,
    catalog: Catalog,
    usual_driver: Callable[[], DriverChoice],
) -> Choice:
    cards = identify(machine, catalog)
    if not cards or machine.arch != "x86_64" or wish.registries_only:
        return choice
    possible = [old for old in data.recipes() if _runs(old, machine, cards[0], catalog)]
    found = {
        request.framework: old
        for request in wish.requests
        for old in possible
        if _is_asked(old, request, wish)
    }
    selections = {x.framework: _with_hint(x, possible, machine) for x in choice.selections}
    if not found:
        return replace(choice, selections=tuple(selections.values()))
    first = next(iter(found.values()))
    floor = catalog.cuda_release(first.cuda).floor[0]
    driver, obstacle = choice.driver, None
    if not machine.admin:
        obstacle = _("A system-wide CUDA needs administrator rights, which you do not have.")
    elif machine.os == "macos":
        driver = _web_driver(machine)
    elif driver.action == "keep" and not _has_driver(machine, cards[0], floor):
        driver = _for_the_toolkit(usual_driver(), machine, cards[0], first)
        if driver.action == "keep":
            obstacle = _("CUDA {cuda} needs driver {needed} or newer, so install that first.")
            obstacle = obstacle.format(cuda=first.cuda, needed=floor)
    for name, old in found.items():
        refusal = obstacle or _clash(old, first)
        selections[name] = (
            Selection(framework=name, refused=True, reasons=(refusal,))
            if refusal
            else _selection(old, machine, wish)
        )
    return Choice(driver, tuple(selections.values()))


def recipe_of(framework: str, build: Build) -> OldRecipe:
    return next(
        old
        for old in data.recipes()
        if (old.framework, old.cuda, _platform(old)) == (framework, build.cuda, build.on[0])
    )


def _is_asked(old: OldRecipe, request: Request, wish: Wish) -> bool:
    if (
        old.framework != request.framework
        or request.variant
        or wish.python not in (None, old.python)
    ):
        return False
    if not request.version:
        return old.unasked
    return starts_with(old.request, request.version) or starts_with(request.version, old.request)


def _with_hint(selection: Selection, possible: list[OldRecipe], machine: Machine) -> Selection:
    """Where the ordinary answer leaves the card idle, names the requests that would use it."""
    name = selection.framework
    words = [f"{name}=={old.request}" for old in possible if old.framework == name]
    if not words or not machine.admin or selection.device not in ("cpu", "none"):
        return selection
    hint = _("An old set-up can use this card. Ask for: {requests}")
    return replace(selection, reasons=(*selection.reasons, hint.format(requests=", ".join(words))))


def _runs(old: OldRecipe, machine: Machine, card: Card, catalog: Catalog) -> bool:
    if machine.os != old.system:
        return False
    if machine.os == "macos":
        return starts_with(machine.os_version, "10.13") and within(card.cc, _WEB_DRIVER_CARDS)
    return within(card.cc, catalog.cuda_release(old.cuda).cc)


def _has_driver(machine: Machine, card: Card, floor: str) -> bool:
    return card.runs_with(machine.driver) and at_least(machine.driver or "0", floor)


def _for_the_toolkit(
    usual: DriverChoice, machine: Machine, card: Card, old: OldRecipe
) -> DriverChoice:
    """The usual driver was chosen for PyTorch, which the student did not ask for."""
    if usual.action != "upgrade" or not card.runs_with(machine.driver):
        return usual
    why = _("Driver {driver} is too old for {users}, so it will be updated to {target}.")
    reason = why.format(driver=machine.driver, users=f"CUDA {old.cuda}", target=usual.target)
    return replace(usual, reasons=(reason, *usual.reasons[1:]))


def _web_driver(machine: Machine) -> DriverChoice:
    target = data.web_driver(machine.os_build)
    if machine.driver and target in (None, machine.driver):
        kept = _("Driver {driver} stays as it is.").format(driver=machine.driver)
        return DriverChoice(reasons=(kept,))
    reason = _("Each build of macOS 10.13 has its own web driver, and {build} takes {driver}.")
    if not target:
        reason = _(
            "The catalog has no web driver for build {build}, so you will install it yourself."
        )
    reason = reason.format(build=machine.os_build or machine.os_version, driver=target)
    return DriverChoice(action="install", target=target, reasons=(reason,))


def _platform(old: OldRecipe) -> str:
    return "osx-64" if old.system == "macos" else "linux-64"


def _clash(old: OldRecipe, first: OldRecipe) -> str | None:
    if old.cuda == first.cuda:
        return None
    why = _("{name} needs CUDA {cuda}, so install it in a run of its own.")
    return why.format(name=FRAMEWORKS[old.framework].title, cuda=old.cuda)


def _selection(old: OldRecipe, machine: Machine, wish: Wish) -> Selection:
    build = Build(
        version=old.request,
        variant="cu" + old.cuda.replace(".", ""),
        on=(_platform(old),),
        python=old.python,
        source=data.SOURCE,
        device="cuda",
        cuda=old.cuda,
    )
    recipe = Recipe(
        platform=machine.platform,
        system_version=minor(
            machine.os_version if old.system == "macos" else machine.glibc or "2.17"
        ),
        python=old.python,
        conda=tuple(old.conda),
        wheels=tuple(old.wheels),
        pins=tuple(old.pins),
        conda_twins=("pytorch", "torchvision", "tensorflow"),
    )
    reasons = tuple(_reasons(old, wish))
    return Selection(framework=old.framework, build=build, recipe=recipe, reasons=reasons)


def _reasons(old: OldRecipe, wish: Wish) -> Iterator[str]:
    yield _(
        "{name} {version} is an old set-up: CUDA {cuda} and cuDNN {cudnn} go into the system, as "
        "administrator."
    ).format(
        name=FRAMEWORKS[old.framework].title, version=old.request, cuda=old.cuda, cudnn=old.cudnn
    )
    if old.framework == "torch":
        yield _(
            "PyTorch’s makers never built it for CUDA on a Mac. You will be shown a community "
            "build, and it is used only if you download it."
        )
    elif old.framework == "tensorflow":
        yield _("It is compiled on this Mac, which takes hours.")
        yield _("You will have to switch off System Integrity Protection, and install Homebrew.")
    elif old.system == "linux":
        yield _("Its environment also gets the PyTorch that matches.")
    if old.xcode:
        xcode = _("Its compiler needs Xcode {version}, which you download with an Apple ID.")
        yield xcode.format(version=old.xcode)
    if data.files()[f"cudnn-{old.cuda}-{old.system}"].page:
        yield _("You will download cuDNN yourself, because NVIDIA asks for a login.")
    if (wish.jupyter or wish.packages) and old.framework != "toolkit":
        yield _("Jupyter and extra packages are not added to an old set-up.")
    yield _("Installing it accepts NVIDIA’s licences for CUDA and cuDNN.")
