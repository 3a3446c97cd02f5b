"""The system and the Python that packages must fit, which may not be this computer's."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement

from gpu_wizard.base.wheel_tags import PROCESSORS
from gpu_wizard.model.machine import Machine

_SYSTEMS = {  # sys.platform, platform.system() and os.name
    "linux": ("linux", "Linux", "posix"),
    "windows": ("win32", "Windows", "nt"),
    "macos": ("darwin", "Darwin", "posix"),
}


@dataclass(frozen=True)
class Target:
    machine: Machine
    python: str

    @cached_property
    def _markers(self) -> dict[str, str]:
        platform, system, name = _SYSTEMS[system_of(self.machine)]
        return {
            "sys_platform": platform,
            "platform_system": system,
            "os_name": name,
            "platform_machine": PROCESSORS.get(self.machine.platform, self.machine.arch),
            "python_version": self.python,
            "python_full_version": f"{self.python}.0",  # as uv assumes, when it installs the plan
            "implementation_version": f"{self.python}.0",
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
            "platform_release": "",
            "platform_version": "",
        }

    def applies(self, requirement: Requirement, extras: frozenset[str] = frozenset()) -> bool:
        if not (marker := requirement.marker):
            return True
        with suppress(ValueError, KeyError, UndefinedComparison, UndefinedEnvironmentName):
            return any(marker.evaluate(self._markers | {"extra": extra}) for extra in ("", *extras))
        return False


def system_of(machine: Machine) -> str:
    return "linux" if machine.os == "wsl" else machine.os
