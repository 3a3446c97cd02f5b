"""The steps that make one environment, whatever its frameworks."""

from collections.abc import Callable, Mapping

from gpu_wizard.base import _
from gpu_wizard.base.actions import Edit
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.engine.step import SimpleStep, Step
from gpu_wizard.environments import receipt_edits
from gpu_wizard.environments.configure import Configure
from gpu_wizard.environments.install import CreateEnvironment, InstallWheels, UnpackArchives
from gpu_wizard.environments.parts import InstallPart
from gpu_wizard.model.environment import Environment, step_id


def filling(environment: Environment, inputs: PlanInputs, after: str) -> list[Step]:
    """Each needs the one before it, and the last makes the environment ready to use."""
    build, recipe = environment.members[0].build, environment.recipe
    steps: list[Step] = []

    def add(kind: Callable[..., Step], title: str, **fields: object) -> None:
        title = title.format(name=inputs.choice.title_of(environment.name), python=recipe.python)
        needs = (steps[-1].id if steps else after,)
        steps.append(kind(title=title, needs=needs, environment=environment, **fields))

    if build.source == "conda-forge":
        add(CreateEnvironment, _("Install Python {python} and {name}"))
    else:
        add(CreateEnvironment, _("Set up Python {python} for {name}"))
    if any(f"=={build.version}" in wheel for wheel in recipe.wheels[:1]):
        add(InstallWheels, _("Install {name}"))
    elif recipe.wheels:  # the framework itself comes another way
        add(InstallWheels, _("Install the extra packages"))
    if recipe.archives:
        add(UnpackArchives, _("Unpack {name}"))
    add(Configure, _("Configure {name} and lock its version"), catalog=inputs.catalog)
    for member in environment.members:
        framework = inputs.catalog.installer_of(member.framework, member.build)
        steps += framework.steps(environment, inputs, steps[-1].id)
        vendor = inputs.catalog.vendor(member.build.device)
        steps += vendor.environment_steps(environment, member.build, inputs, steps[-1].id)
    return steps


def part_steps(
    environment: Environment, inputs: PlanInputs, after: Mapping[str, str]
) -> list[Step]:
    """A project's. `after` holds the step that makes each environment ready."""
    if not (project := environment.recipe.project):
        return []
    build = environment.members[0].build
    vendor, steps = inputs.catalog.vendor(build.device), list[Step]()
    for part in project.parts:
        titles = {"nothing": _("Build {name}"), "gpu": _("Compile {name} for your card")}
        title = titles.get(part.compiles, _("Compile {name}"))
        is_for_gpu = part.compiles == "gpu"
        places = [environment.name, *([project.toolkit] if is_for_gpu else [])]
        step = InstallPart(
            id=step_id("build", f"{environment.name}/{part.name}"),
            title=(_("Install {name}") if part.kind == "wheel" else title).format(name=part.name),
            needs=tuple(after[name] for name in places if name in after),
            environment=environment,
            part=part,
            variables=vendor.build_variables(build, inputs.machine, inputs.catalog)
            if is_for_gpu
            else {},
        )
        steps.append(step)
    return steps


def jupyter_kernel(environment: Environment, inputs: PlanInputs, after: str) -> Step:
    name, label = inputs.catalog.frameworks[environment.framework].title, environment.name
    words = (environment.receipt_file, environment.python, inputs.choice.title_of(label))
    title = _("Add {name} to Jupyter").format(name=name)
    actions = [Edit(receipt_edits.add_kernel, words)]
    return SimpleStep(
        kind="kernel", title=title, environment=environment, needs=(after,), actions=actions
    )
