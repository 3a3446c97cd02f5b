"""A system-wide CUDA and cuDNN on Linux, from NVIDIA's signed repository, without its driver."""

from collections.abc import Iterator
from dataclasses import dataclass

from gpu_wizard.base.actions import Action, Command, Exists, Fail, Link, Unless, Write
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.elevated.distributions.family import REPOSITORY, SERVER
from gpu_wizard.elevated.nvidia.folders import toolkit_folder
from gpu_wizard.elevated.nvidia.linux_driver import repository_address
from gpu_wizard.elevated.operation import Operation, Places, matching

LOADER_FILE = "/etc/ld.so.conf.d/gpu-wizard-cuda.conf"

_VERSION = r"[0-9]{1,2}\.[0-9]"


@dataclass(frozen=True, kw_only=True)
class InstallLinuxCuda(Operation):
    repository: str = matching(REPOSITORY)
    server: str = matching(SERVER, "developer.download.nvidia.com")
    version: str = matching(_VERSION)
    cudnn: str = matching(r"([0-9]{1,3}(\.[0-9]{1,3}){3})?")  # empty: the newest
    keep_driver: bool = True  # False where the driver comes from the same repository

    system = "linux"

    def actions(self, at: Places) -> Iterator[Action]:
        family = FAMILIES[self.repository.rstrip("0123456789")]
        if self.keep_driver:
            yield from family.keep_driver(at)
        yield from family.finish_interrupted
        yield from family.refresh
        address = repository_address(self.repository, self.server)
        yield from family.add_nvidia_repository(self.repository, address)
        major, minor = self.version.split(".")
        yield from family.cuda(f"cuda-toolkit-{major}-{minor}", major, self.cudnn)


@dataclass(frozen=True, kw_only=True)
class RegisterLibraries(Operation):
    """Points /usr/local/cuda at a toolkit, and tells the loader about its libraries."""

    version: str = matching(_VERSION)

    system = "linux"

    def actions(self, at: Places) -> Iterator[Action]:
        folder, link = toolkit_folder("linux", self.version), at.path("/usr/local/cuda")
        yield Unless([Exists(at.path(folder))], [Fail("step-failed", f"{folder} does not exist")])
        # A link that is there is someone's choice.
        yield Unless([Exists(link)], [Link(link, f"cuda-{self.version}")])
        yield Write(at.path(LOADER_FILE), f"{folder}/lib64\n")
        yield Command(["ldconfig"])
