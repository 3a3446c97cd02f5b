"""Installs Level Zero, the part of Intel's driver that computes, from a distribution's packages."""

from collections.abc import Iterator
from dataclasses import dataclass

from gpu_wizard.base.actions import Action, Command
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.elevated.operation import Operation, Places, matching

# The loader, the driver behind it, and the OpenCL driver that oneDNN's convolutions also need.
PACKAGES = {
    "ubuntu": ("libze1", "libze-intel-gpu1", "intel-opencl-icd"),
    "fedora": ("oneapi-level-zero", "intel-level-zero", "intel-compute-runtime"),
    "arch": ("level-zero-loader", "intel-compute-runtime"),
}
_PPA = "ppa:kobuk-team/intel-graphics"  # which Intel's own guide names for Ubuntu


@dataclass(frozen=True, kw_only=True)
class InstallLevelZero(Operation):
    system = "linux"

    family: str = matching("|".join(PACKAGES))
    from_ppa: bool = False

    def actions(self, at: Places) -> Iterator[Action]:
        family = FAMILIES[self.family]
        yield from family.refresh
        if self.from_ppa:
            yield family.install("software-properties-common")
            yield Command(["add-apt-repository", "--yes", _PPA])
            yield from family.refresh
        yield family.install(*PACKAGES[self.family])
