"""Level Zero on Linux: whether it is there, and where each distribution gets it."""

import re
from pathlib import Path

from gpu_wizard.base import _
from gpu_wizard.base.actions import Exists, holds
from gpu_wizard.elevated.level_zero import InstallLevelZero
from gpu_wizard.model.machine import Machine

# By the start of the system's name. Ubuntu 24.04's own packages predate Lunar Lake and Arc B.
_SOURCES = (
    (r"ubuntu 24\.04", InstallLevelZero(family="ubuntu", from_ppa=True)),
    (r"ubuntu (2[5-9]|[3-9]\d)", InstallLevelZero(family="ubuntu")),
    (r"fedora( linux)? \d+$", InstallLevelZero(family="fedora")),
    (r"arch", InstallLevelZero(family="arch")),
)
_TOO_OLD = r"debian( gnu/linux)? (9|1[0-2])\b"  # its runtime is from 2022


def libraries(root: Path) -> list[Exists]:
    folders = ("lib/x86_64-linux-gnu", "lib64", "lib", "local/lib")
    names = ("libze_loader.so.1", "libze_intel_gpu.so.1")
    return [Exists(root / "usr", [f"{folder}/{name}" for folder in folders]) for name in names]


def is_installed(root: Path) -> bool:
    return all(map(holds, libraries(root)))


def packages_for(machine: Machine) -> InstallLevelZero | None:
    return next((found for names, found in _SOURCES if re.match(names, _system(machine))), None)


def why_out_of_reach(machine: Machine) -> str | None:
    is_missing = machine.level_zero is False
    if machine.level_zero is None and not machine.gpu_elsewhere:  # a machine file may not say
        is_missing = bool(re.match(_TOO_OLD, _system(machine)))
    if is_missing and not packages_for(machine):
        message = _(
            "It needs Intel’s compute driver (Level Zero), which the wizard cannot install on "
            "{system}. Follow dgpu-docs.intel.com, then run the wizard again."
        )
        return message.format(system=machine.system_name)
    if is_missing and not machine.admin:
        return _(
            "It needs Intel’s compute driver (Level Zero), which only an administrator can install."
        )
    return None


def _system(machine: Machine) -> str:
    return (machine.os_base or machine.os_version).lower()
