"""Turns a Choice into steps. Like choosing, it touches neither disk nor network."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gpu_wizard.base.i18n import _
from gpu_wizard.catalog.catalog import Build
from gpu_wizard.choose import Choice
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.activation import Setup
from gpu_wizard.environments.configure import Configure, RegisterKernel
from gpu_wizard.environments.fetch import Download, Resolve
from gpu_wizard.environments.install import CreateEnvironment, InstallWheels, UnpackArchives
from gpu_wizard.environments.prove import CheckGpu, Probe
from gpu_wizard.environments.shell_variables import SetVariables
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.frameworks.julia_steps import AddCudaPackage
from gpu_wizard.hardware.nvidia import toolkit_steps as toolkit
from gpu_wizard.hardware.nvidia.legacy import places
from gpu_wizard.hardware.nvidia.legacy import plan as legacy
from gpu_wizard.hardware.nvidia.plan import SystemPlan
from gpu_wizard.jobs import wsl
from gpu_wizard.jobs.packs import TakeFromPack
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home

Targets = Mapping[str, tuple[Path, str]]  # a Python and a device, for each framework


def environments_for(choice: Choice, home: Home) -> dict[str, Environment]:
    # The toolkit goes first, so that the frameworks are configured with it in place.
    selections = sorted(choice.selections, key=lambda each: each.framework != "toolkit")
    return {
        x.framework: Environment(home, x.framework, x.recipe)
        for x in selections
        if x.recipe and not x.in_wsl
    }


def plan(system: SystemPlan) -> list[Step]:
    """Everything is downloaded first, and the privileged steps stand together, for one prompt."""
    environments = environments_for(system.choice, system.home)
    old = [each for each in environments.values() if _build(system, each).is_old]
    driver = list(legacy.web_driver(system) if system.machine.os == "macos" else system.driver())
    outside = driver if old else [*system.components(), *driver]
    # Long paths must be on before files are written, so the other privileged steps join it there.
    needs_long_paths = any(step.id == "long-paths" for step in outside)
    early = [step for step in outside if step.admin and needs_long_paths]
    late = [step for step in outside if step not in early]
    inside, ready = _setting_up(system, environments)
    started = tuple(step.id for step in driver if step.id in ("restart", "boot-loader"))
    targets = {name: (x.python, system.choice[name].device) for name, x in environments.items()}

    steps = [*_fetching(system, environments), *early, *inside, *late, *_in_wsl(system, started)]
    steps += proving(targets, ready, started)
    for environment in old:
        steps += legacy.extra_proofs(system, environment, ready[environment.name], *started)
    return sorted(steps, key=lambda step: step.stage)


def _setting_up(
    system: SystemPlan, environments: dict[str, Environment]
) -> tuple[list[Step], dict[str, str]]:
    """The steps, and for each environment the id of the one after which it is ready to use."""
    steps: list[Step] = []
    ready = {}
    for name, environment in environments.items():
        own, is_old = list(_installing(system, environment)), _build(system, environment).is_old
        if is_old:
            own += legacy.old_steps(system, environment, own[-1].id)
        ready[name] = own[-1].id
        if system.wish.jupyter and FRAMEWORKS[name].importable and not is_old:
            own.append(_kernel(system, environment, ready[name]))
        planned = {step.id for step in steps}  # two old recipes may share one toolkit
        steps += [step for step in own if step.id not in planned]
    if system.wish.shell_variables and environments:
        first = next(iter(environments.values()))
        steps.append(_variables(system, first, ready[first.name]))
    return steps, ready


def _kernel(system: SystemPlan, environment: Environment, after: str) -> Step:
    return RegisterKernel(
        id=f"kernel:{environment.name}",
        title=_("Add {name} to Jupyter").format(name=FRAMEWORKS[environment.name].title),
        needs=(after,),
        environment=environment,
        label=system.choice[environment.name].title,
    )


def _variables(system: SystemPlan, environment: Environment, after: str) -> Step:
    """The toolkit's, if there is one; otherwise the first environment becomes the usual Python."""
    build = _build(system, environment)
    if build.is_old:
        setup = places.setup(environment, build)
    elif environment.name == "toolkit":
        root = toolkit.root_of(environment)
        root = system.system_cuda_folder(build.version) if system.wish.system_cuda else root
        setup = Setup({"CUDA_HOME": str(root), "CUDA_PATH": str(root)}, {"PATH": [root / "bin"]})
    else:
        setup = Setup(paths={"PATH": environment.program_folders})
    title = _("Set the variables for every terminal")
    return SetVariables(
        id="variables", title=title, needs=(after,), owner=environment.name, setup=setup
    )


def _in_wsl(system: SystemPlan, after: tuple[str, ...]) -> Iterator[Step]:
    selections = [each for each in system.choice.selections if each.in_wsl]
    if selections:
        yield wsl.PrepareCopy(id="download:wsl", title=_("Prepare the wizard for WSL"))
        yield wsl.SetUpWsl(id="wsl", title=_("Set up WSL with Ubuntu"))
    for selection in selections:
        assert selection.build
        yield wsl.InstallInWsl(
            id=f"verify:{selection.framework}",
            title=_("Install and test {name} inside WSL").format(name=selection.title),
            needs=("download:wsl", "wsl", *after),
            home=system.home,
            network=system.network,
            framework=selection.framework,
            request=f"{selection.framework}=={selection.build.version}",
            python=system.wish.python,
            packages=system.wish.packages,
            jupyter=system.wish.jupyter,
        )


def proving(
    targets: Targets,
    needs: Mapping[str, str] | None = None,
    driver: tuple[str, ...] = (),
    check_gpu: bool = False,
) -> Iterator[Step]:
    if check_gpu or any(device == "cuda" for _python, device in targets.values()):
        yield CheckGpu(id="verify:gpu", title=_("Test the graphics card"), needs=driver)
    for name, (python, device) in targets.items():
        yield Probe(
            id=f"verify:{name}",
            title=_("Compute with {name}").format(name=FRAMEWORKS[name].title),
            needs=(needs[name], *(driver if device != "cpu" else ())) if needs else (),
            framework=name,
            python=python,
            device=device,
        )


def _fetching(system: SystemPlan, environments: dict[str, Environment]) -> Iterator[Step]:
    if system.pack:
        title, wanted = _("Copy and check the pack’s files"), tuple(environments.values())
        yield TakeFromPack(id="download:pack", title=title, pack=system.pack, environments=wanted)
        return
    for name, environment in environments.items():
        title = _("Find the files for {name}").format(name=system.choice[name].title)
        yield Resolve(id=f"resolve:{name}", title=title, environment=environment)
    for name, environment in environments.items():
        yield Download(
            id=f"download:{name}",
            title=_("Download {name}").format(name=system.choice[name].title),
            needs=(f"resolve:{name}",),
            environment=environment,
            others=tuple(each for each in environments.values() if each != environment),
        )


def _installing(system: SystemPlan, environment: Environment) -> Iterator[Step]:
    """Each of these steps needs the one before it."""
    name, build, recipe = environment.name, _build(system, environment), environment.recipe
    last = "download:pack" if system.pack else f"download:{name}"

    def chained(kind: str, title: str) -> dict[str, Any]:
        nonlocal last
        needs, last = (last,), f"{kind}:{name}"
        title = title.format(name=system.choice[name].title, python=recipe.python)
        return {"id": last, "title": title, "needs": needs, "environment": environment}

    create, install = _("Set up Python {python} for {name}"), _("Install {name}")
    if build.source == "conda-forge":
        create = _("Install Python {python} and {name}")
    if build.source == "conda-forge" or build.is_old:  # the framework is not among the wheels
        install = _("Install the extra packages")
    yield CreateEnvironment(**chained("create", create), build=build)
    if recipe.wheels:
        yield InstallWheels(**chained("install", install))
    if recipe.archives:
        yield UnpackArchives(**chained("unpack", _("Unpack {name}")))
    yield Configure(**chained("configure", _("Configure and pin {name}")), build=build)
    if name == "julia":
        yield AddCudaPackage(**chained("packages", _("Add CUDA.jl to Julia")), build=build)


def _build(system: SystemPlan, environment: Environment) -> Build:
    build = system.choice[environment.name].build
    assert build
    return build
