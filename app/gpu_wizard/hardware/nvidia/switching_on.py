"""The step that waits for a switched-off card."""

from dataclasses import replace

from gpu_wizard.base import _
from gpu_wizard.base.actions import Call, Computed
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.engine.step import ByHand, Step
from gpu_wizard.hardware.detect import detect
from gpu_wizard.hardware.nvidia.switched_off import how_to_switch_on
from gpu_wizard.model.build import CPU


def before(steps: list[Step], inputs: PlanInputs) -> list[Step]:
    """Everything else is downloaded and installed meanwhile. The driver and the proofs wait."""
    uses_gpu = any(build and build.device != CPU for build in inputs.choice.builds)
    if not (inputs.machine.gpu_switched_off and uses_gpu):
        return steps
    in_script = Call("has_driver", ["0", "0"])
    waiting = ByHand(
        kind="restart",
        id="switch-on",
        title=_("Switch the graphics card on"),
        instructions=" ".join((_("The graphics card is switched off."), how_to_switch_on())),
        until=[Computed(lambda: not detect(inputs.catalog).gpu_switched_off, in_script)],
    )
    later = (
        replace(step, needs=(*step.needs, waiting.id)) if step.kind == "driver" else step
        for step in steps
    )
    return [waiting, *later]
