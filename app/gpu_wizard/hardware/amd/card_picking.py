"""The step that hides AMD's other GPUs from an environment, which has code for only one kind."""

import re

from gpu_wizard.base import _, resource
from gpu_wizard.base.actions import Action, Command, Contains, Write
from gpu_wizard.engine.step import SimpleStep, Step
from gpu_wizard.hardware.chips import KnownCard
from gpu_wizard.model.environment import Environment


def step(environment: Environment, card: KnownCard, every: list[KnownCard], after: str) -> Step:
    setting = environment.site_packages / "gpu_wizard_card.pth"
    # The numbers hold only for this set of cards, so the step is due again when that changes.
    ids = sorted(one.gpu.pci_id or one.target for one in every)
    heading = " ".join(["# For", card.target, "among", *ids, "only"])
    actions: list[Action] = [Write(setting, f"{heading}\n")]
    if any(one.target != card.target for one in every):
        picker = environment.prefix / "etc/gpu-wizard/pick_amd_card.py"
        actions = [
            Write(picker, resource("pick_amd_card.py").read_text("utf-8")),
            Command([environment.python, picker, card.target, str(len(every)), setting, heading]),
        ]
    return SimpleStep(
        kind="pick-card",
        title=_("Select the {card}").format(card=card.name),
        environment=environment,
        needs=(after,),
        actions=actions,
        checks=[Contains(setting, "^" + re.sub(r"[^\w :#-]", ".", heading))],
    )
