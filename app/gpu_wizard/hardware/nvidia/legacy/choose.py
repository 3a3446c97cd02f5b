"""Puts an old recipe in place of the ordinary answer, where one is asked for or is the only way."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from gpu_wizard.base import _, at_least, minor, starts_with, within
from gpu_wizard.catalog import Catalog, Situation
from gpu_wizard.elevated.nvidia import old_recipes
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.hardware.nvidia.cards import NvidiaCard, identify
from gpu_wizard.hardware.nvidia.driver_choice import choose_driver
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Choice, DriverChoice, Reason, Selection
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Request, Spec

_WEB_DRIVER_CARDS = "5.0-6.2"


def revised(choice: Choice, situation: Situation, spec: Spec) -> Choice:
    machine, catalog = situation.machine, situation.catalog
    cards = identify(machine, catalog)
    if not cards or machine.arch != "x86_64" or spec.registries_only:
        return choice
    possible = [old for old in old_recipes.recipes() if _runs(old, machine, cards[0], catalog)]
    pairs = product(spec.requests, possible)
    found = {request.name: old for request, old in pairs if _is_asked(old, request, spec)}
    selections = [_with_hint(one, possible, machine) for one in choice.selections]
    if not found:
        return replace(choice, selections=tuple(selections))
    first = next(iter(found.values()))
    floor = tables.cuda_release(catalog, first.cuda).floor[0]
    driver, obstacle = choice.driver, None
    if not machine.admin:
        obstacle = _(
            "Installing CUDA for the whole system needs administrator rights, "
            "which you do not have."
        )
    elif machine.os == "macos":
        driver = _web_driver(machine)
    elif driver.action == "keep" and not _has_driver(machine, cards[0], floor):
        driver = _usual_driver(situation, cards[0], first)
        if driver.action == "keep":
            obstacle = _("CUDA {cuda} needs driver {needed} or newer, so install that first.")
            obstacle = obstacle.format(cuda=first.cuda, needed=floor)
    for name, old in found.items():
        title = catalog.frameworks[old.framework].title
        place = choice.selections.index(choice[name])
        bare = Selection(environment=name, framework=old.framework, title=title)
        apart = _("{name} needs CUDA {cuda}, so please install it separately.")
        if obstacle or old.cuda != first.cuda:
            refusal = obstacle or apart.format(name=title, cuda=old.cuda)
            selections[place] = replace(bare, refused=True, reasons=(Reason("cause", refusal),))
        else:
            selections[place] = _selected(bare, old, machine, spec)
    return Choice(driver, tuple(selections))


def _is_asked(old: OldRecipe, request: Request, spec: Spec) -> bool:
    if old.framework != request.framework or request.variant:
        return False
    asked = spec.asked_of(request.name)
    if asked.python not in (None, old.python) or len(asked.requests) > 1:
        return False
    if not request.version:
        return old.unasked
    return starts_with(old.request, request.version) or starts_with(request.version, old.request)


def _with_hint(selection: Selection, possible: list[OldRecipe], machine: Machine) -> Selection:
    """Where the ordinary answer leaves the card idle, names the requests that would use it."""
    name = selection.framework
    words = [f"{name}=={old.request}" for old in possible if old.framework == name]
    if not words or not machine.admin or selection.uses_gpu:
        return selection
    asking = _("This card can still be used with an old set-up. To get one, ask for: {requests}")
    hint = asking.format(requests=", ".join(words))
    return replace(selection, reasons=(*selection.reasons, Reason("advice", hint)))


def _runs(old: OldRecipe, machine: Machine, card: NvidiaCard, catalog: Catalog) -> bool:
    if machine.os != old.system:
        return False
    if machine.os == "macos":
        return starts_with(machine.os_version, "10.13") and within(card.cc, _WEB_DRIVER_CARDS)
    return within(card.cc, tables.cuda_release(catalog, old.cuda).cc)


def _has_driver(machine: Machine, card: NvidiaCard, floor: str) -> bool:
    return card.runs_with(machine.driver) and at_least(machine.driver or "0", floor)


def _usual_driver(situation: Situation, card: NvidiaCard, old: OldRecipe) -> DriverChoice:
    """The one that the usual framework would get, with a reason that names the old CUDA."""
    machine, spec = situation.machine, Spec((Request(situation.catalog.usual.name),))
    usual = choose_driver(Choice(DriverChoice(), ()), replace(situation, python=None), spec).driver
    if usual.action != "upgrade" or not card.runs_with(machine.driver):
        return usual
    why = _("Driver {driver} is too old for {users}, so it will be updated to {target}.")
    why = why.format(driver=machine.driver, users=f"CUDA {old.cuda}", target=usual.target)
    return replace(usual, reasons=(Reason("result", why),))


def _web_driver(machine: Machine) -> DriverChoice:
    target = old_recipes.web_driver(machine.os_build)
    if machine.driver and target in (None, machine.driver):
        kept = _("Your current driver ({driver}) will be kept.").format(driver=machine.driver)
        return DriverChoice(reasons=(Reason("result", kept),))
    why = _("Each build of macOS 10.13 has its own web driver, and build {build} needs {driver}.")
    if not target:
        why = _(
            "The wizard has no web driver for build {build}, "
            "so you will need to install it yourself."
        )
    why = why.format(build=machine.os_build or machine.os_version, driver=target)
    return DriverChoice(action="install", target=target, reasons=(Reason("result", why),))


def _selected(bare: Selection, old: OldRecipe, machine: Machine, spec: Spec) -> Selection:
    build = Build(
        version=old.request,
        variant="cu" + old.cuda.replace(".", ""),
        on=(old.platform,),
        python=old.python,
        source=old_recipes.SOURCE,
        device="cuda",
        cuda=old.cuda,
    )
    system_version = machine.os_version if old.system == "macos" else machine.glibc or "2.17"
    recipe = Recipe(
        platform=old.platform,
        system_version=minor(system_version),
        python=old.python,
        conda=tuple(old.conda),
        wheels=tuple(old.wheels),
        pins=tuple(old.pins),
        conda_twins=("pytorch", "torchvision", "tensorflow"),
    )
    result = _(
        "{name} {version} is an old set-up. "
        "CUDA {cuda} and cuDNN {cudnn} will be installed for the whole system, "
        "which needs administrator rights."
    ).format(name=bare.title, version=old.request, cuda=old.cuda, cudnn=old.cudnn)
    reasons = (Reason("result", result), *(Reason("note", note) for note in _notes(old, spec)))
    title = f"{bare.title} {old.request}"
    return replace(bare, title=title, build=build, recipe=recipe, reasons=reasons)


def _notes(old: OldRecipe, spec: Spec) -> Iterator[str]:
    if old.framework == "torch":
        yield _(
            "There is no official PyTorch with CUDA for the Mac. "
            "The wizard will show you a community version, "
            "which is only used if you download it yourself."
        )
    elif old.framework == "tensorflow":
        yield _("It will be compiled on this Mac, which takes hours.")
        yield _("You will need to turn off System Integrity Protection and install Homebrew.")
    elif old.system == "linux":
        yield _("A matching version of PyTorch will also be installed in its environment.")
    if old.xcode:
        xcode = _("Its compiler needs Xcode {version}, which you can download with an Apple ID.")
        yield xcode.format(version=old.xcode)
    if old_recipes.files()[f"cudnn-{old.cuda}-{old.system}"].page:
        yield _("You will need to download cuDNN yourself, because NVIDIA asks you to log in.")
    if (spec.jupyter or spec.packages) and old.framework != "toolkit":
        yield _("Jupyter and extra packages are not added to an old set-up.")
    yield _("By installing it, you accept NVIDIA’s licences for CUDA and cuDNN.")
