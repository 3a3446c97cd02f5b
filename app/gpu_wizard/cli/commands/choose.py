"""gpu-wizard choose"""

from contextlib import nullcontext

from gpu_wizard.base import _
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.hardware.nvidia import nvml_parent
from gpu_wizard.model.choice import Choice, sentences


def run(invocation: Invocation) -> Exit:
    # Waking a driver takes about as long as loading the catalog's code, so the two overlap.
    with nullcontext() if invocation.flags.machine_file else nvml_parent.asking_ahead():
        workspace = invocation.with_course()
        spec = invocation.spec(workspace)
        choice = workspace.choose(workspace.machine(), spec)
    invocation.answer(choice.as_json(), choice_text(choice))
    if workspace.unknown(spec):
        invocation.tell(
            _("“gpu-wizard install” looks on PyPI for a version that the wizard does not know.")
        )
    return Exit.BAD_INPUT if any(chosen.refused for chosen in choice.selections) else Exit.DONE


def choice_text(choice: Choice) -> str:
    offer = [_("To update the driver, add --update-driver.")] if choice.driver.offer else []
    groups = [[_("Driver"), *sentences(choice.driver.reasons), *offer]]
    for selection in choice.selections:
        build, recipe = selection.build, selection.recipe
        detail = f" ({build.variant}, Python {recipe.python})" if build and recipe else ""
        groups.append([selection.title + detail, *sentences(selection.reasons)])
    return "\n".join(map("\n    ".join, groups))
