"""Lets one user open the device files of an AMD or Intel card."""

from collections.abc import Iterator
from dataclasses import dataclass

from gpu_wizard.base.actions import Action, Command
from gpu_wizard.elevated.operation import Operation, Places, matching

_DEVICE = r"/dev/(kfd|dri/renderD[0-9]{1,4})"


@dataclass(frozen=True, kw_only=True)
class AllowGpuAccess(Operation):
    system = "linux"

    user: str = matching(r"\w[\w.@$-]{0,63}")
    devices: str = matching(rf"{_DEVICE}( {_DEVICE}){{0,63}}")

    def actions(self, at: Places) -> Iterator[Action]:
        # Older systems have only the second group. Either counts from the next login.
        for group in ("render", "video"):
            yield Command(["usermod", "--append", "--groups", group, self.user], may_fail=True)
        # This lasts until the next restart, and spares the student that login.
        rule = f"user:{self.user}:rw"
        yield Command(["setfacl", "--modify", rule, *self.devices.split()], may_fail=True)
