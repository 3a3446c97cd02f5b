"""The steps that make one environment, whatever its framework."""

from collections.abc import Callable

from gpu_wizard.base import _
from gpu_wizard.base.actions import Edit
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.engine.step import SimpleStep, Step
from gpu_wizard.environments import receipt_edits
from gpu_wizard.environments.configure import Configure
from gpu_wizard.environments.install import CreateEnvironment, InstallWheels, UnpackArchives
from gpu_wizard.model.environment import Environment


def filling(environment: Environment, inputs: PlanInputs, after: str) -> list[Step]:
    """Each needs the one before it, and the last makes the environment ready to use."""
    build, recipe = inputs.build(environment.name), environment.recipe
    framework = inputs.catalog.installer_of(environment.framework, build)
    steps: list[Step] = []

    def add(kind: Callable[..., Step], title: str, **fields: object) -> None:
        title = title.format(name=inputs.choice[environment.name].title, python=recipe.python)
        needs = (steps[-1].id if steps else after,)
        steps.append(kind(title=title, needs=needs, environment=environment, **fields))

    if build.source == "conda-forge":
        add(CreateEnvironment, _("Install Python {python} and {name}"), build=build)
    else:
        add(CreateEnvironment, _("Set up Python {python} for {name}"), build=build)
    if any(f"=={build.version}" in wheel for wheel in recipe.wheels[:1]):
        add(InstallWheels, _("Install {name}"))
    elif recipe.wheels:  # the framework itself comes another way
        add(InstallWheels, _("Install the extra packages"))
    if recipe.archives:
        add(UnpackArchives, _("Unpack {name}"))
    vendor = inputs.catalog.vendor(build.device)
    add(Configure, _("Configure and pin {name}"), build=build, framework=framework, vendor=vendor)
    return [*steps, *framework.steps(environment, inputs, steps[-1].id)]


def jupyter_kernel(environment: Environment, inputs: PlanInputs, after: str) -> Step:
    name = inputs.catalog.frameworks[environment.framework].title
    words = (environment.receipt_file, environment.python, inputs.choice[environment.name].title)
    title = _("Add {name} to Jupyter").format(name=name)
    actions = [Edit(receipt_edits.add_kernel, words)]
    return SimpleStep(
        kind="kernel", title=title, environment=environment, needs=(after,), actions=actions
    )
