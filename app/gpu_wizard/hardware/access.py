"""Whether the user may open a card's device files on Linux, and the steps that allow it."""

import getpass
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from gpu_wizard.base import _
from gpu_wizard.base.actions import Computed, Prints
from gpu_wizard.elevated.gpu_access import AllowGpuAccess
from gpu_wizard.engine.privileged import Elevate
from gpu_wizard.engine.step import ByHand, Step
from gpu_wizard.hardware.device_files import are_open_to_us
from gpu_wizard.model.machine import Machine


def steps(machine: Machine) -> Iterator[Step]:
    if machine.gpu_access is not False:
        return
    paths = [Path(path) for path in machine.gpu_devices]
    allowed = Computed(partial(are_open_to_us, paths), _may_open(paths))
    yield Elevate(
        kind="gpu-access",
        title=_("Give your account access to the graphics card"),
        make=lambda: AllowGpuAccess(user=getpass.getuser(), devices=" ".join(machine.gpu_devices)),
    )
    yield ByHand(
        kind="restart",
        id="restart:gpu-access",
        title=_("Check access to the graphics card"),
        needs=("gpu-access",),
        instructions=_("Log out and back in, so that your account can use the graphics card."),
        until=[allowed],
    )


def _may_open(paths: Iterable[Path]) -> Prints:
    test = 'for file; do [ -r "$file" ] && [ -w "$file" ] || exit 1; done; echo yes'
    return Prints("yes", ["sh", "-c", test, "sh", *map(os.fspath, paths)])
