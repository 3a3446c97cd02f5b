"""What a family of distributions must say: how to know it, and how it installs NVIDIA's driver."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from gpu_wizard.base.actions import Action, Command
from gpu_wizard.elevated.operation import Host, Operation, Places, matching

Phases = tuple[list[Command], list[Command]]  # getting ready, and installing

REPOSITORY = r"(ubuntu|debian|rhel)[0-9]{1,4}"
SERVER = r"developer\.download\.nvidia\.(com|cn)"
NEXT_KERNEL = "<newest kernel>"  # replaced once the packages have said which that is


@dataclass(frozen=True, kw_only=True)
class WantedDriver(Operation):
    release: str = matching(r"[0-9.]{0,10}")
    repository: str = matching(f"({REPOSITORY})?")  # NVIDIA's, where the distribution's is too old
    server: str = matching(SERVER, "developer.download.nvidia.com")
    kernel: str = matching(r"([0-9][A-Za-z0-9._+-]{0,63})?")
    target: int
    lowest: int
    highest: int  # 0: no limit
    open_module: bool
    secure_boot: bool = False
    remove_runfile: bool = False


class Family(ABC):
    """The defaults are those of dnf and rpm."""

    name: str
    ids: tuple[str, ...]  # values of os-release's ID and ID_LIKE
    installer: tuple[str, ...] = ("dnf", "-y", "install")
    remover: tuple[str, ...] = ("dnf", "-y", "remove")
    # It prints the name of each installed package, alone or before a space.
    lister: tuple[str, ...] = ("rpm", "--query", "--all", "--queryformat", "%{NAME}\\n")
    download_only = "--downloadonly"
    # Empty where the driver's own package keeps nouveau out.
    initramfs: tuple[str, ...] = ("dracut", "--force", "--regenerate-all")
    refresh: tuple[Command, ...] = ()
    older_drivers = ""  # instructions for a branch that the wizard cannot install
    failure_mark = ""  # a pattern for output that means failure, whatever the exit status

    @abstractmethod
    def base(self, release: Mapping[str, str]) -> str | None:
        """Its name and version, as distributions.toml matches them. None if that is unclear."""

    @abstractmethod
    def driver(self, wanted: WantedDriver) -> Phases: ...

    def source_files(self, wanted: WantedDriver) -> list[str]:
        """The files that `add_sources` may write."""
        return []

    def add_sources(self, wanted: WantedDriver, host: Host) -> None:
        return

    def add_nvidia_repository(self, name: str, address: str) -> list[Command]:
        adding = ["dnf", "config-manager", "--add-repo", f"{address}/cuda-{name}.repo"]
        return [self.install("dnf-plugins-core"), Command(adding)]

    def keep_driver(self, at: Places) -> list[Action]:
        """Keeps NVIDIA's repository from replacing a driver that came from elsewhere."""
        return []

    def cuda(self, toolkit: str, major: str, cudnn: str) -> list[Command]:
        """From NVIDIA's repository. With no version, cuDNN is the newest."""
        release = f"-{cudnn}" if cudnn else ""
        parts = (f"libcudnn9{part}-cuda-{major}{release}" for part in ("", "-devel"))
        return [self.install(toolkit, *parts)]

    def install(self, *packages: str, may_fail: bool = False) -> Command:
        return Command([*self.installer, *packages], may_fail=may_fail)

    def download(self, installing: Command) -> Command:
        packages = installing.argv[len(self.installer) :]
        return Command([*self.installer, self.download_only, *packages])

    def installed(self, host: Host) -> set[str]:
        rows = (line.split() for line in host.ask(*self.lister).stdout.splitlines())
        return {row[0] for row in rows if row and row[-1] not in ("config-files", "not-installed")}
