"""Which function turns each kind of step into a script's lines."""

from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.installers import ByHand, Privileged
from gpu_wizard.script import environments, legacy, system, wsl
from gpu_wizard.script.phrases import Renderer, Renderers

# A privileged step is listed by the kind of its operation.
RENDERERS: Renderers = {
    **environments.RENDERERS,
    **system.RENDERERS,
    **wsl.RENDERERS,
    **legacy.RENDERERS,
}


def renderer_for(step: Step) -> Renderer:
    """By exact type, since a subclass does something that its parent's lines would leave out."""
    kind = type(step.operation() if isinstance(step, Privileged) else step)
    if kind is ByHand and step.id in legacy.PREREQUISITES:
        return legacy.PREREQUISITES[step.id]
    if kind not in RENDERERS:
        raise BadInput(
            _("A script cannot do the step “{title}” ({id}).").format(title=step.title, id=step.id),
            _("Leave out what needs it, or run “gpu-wizard install” on that computer."),
        )
    return RENDERERS[kind]
