"""The steps that give Linux the driver through which Intel's GPUs compute."""

from collections.abc import Iterator
from pathlib import Path

from gpu_wizard.base import _
from gpu_wizard.engine.privileged import Elevate
from gpu_wizard.engine.step import Step
from gpu_wizard.hardware.intel import level_zero
from gpu_wizard.model.machine import Machine


def steps(machine: Machine, root: Path) -> Iterator[Step]:
    if machine.level_zero is False and (packages := level_zero.packages_for(machine)):
        yield Elevate(
            kind="level-zero",
            title=_("Install Intel’s compute driver"),
            make=lambda: packages,
            checks=level_zero.libraries(root),
        )
