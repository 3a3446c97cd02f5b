"""Windows: installers, each run only with its maker's signature on it, and long paths."""

import sys
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from gpu_wizard.base import registry
from gpu_wizard.base.actions import Action, Call, Command, listing
from gpu_wizard.elevated.operation import Failure, FileOperation, Host, Operation, Outcome, Places

FILE_SYSTEM_KEY = r"HKLM\SYSTEM\CurrentControlSet\Control\FileSystem"


def require_signature(path: Path, maker: str) -> None:
    if sys.platform == "win32":
        from gpu_wizard.elevated import win32

        if (found := win32.signer(path)) != maker:
            raise Failure("bad-signature", f"{path.name}: expected {maker}, found: {found}")
    else:
        raise Failure("refused", "only Windows can check these signatures")


@dataclass(frozen=True, kw_only=True)
class SignedInstaller(FileOperation):
    system = "win32"
    signer: ClassVar[str]
    successes: ClassVar[dict[int, bool]]  # whether each exit code asks for a restart; empty for any

    @abstractmethod
    def arguments(self) -> list[str]: ...

    def precautions(self) -> list[Command]:
        return []

    def actions(self, at: Places) -> list[Action]:
        successes = "|".join(map(str, self.successes)) or ".*"
        installing = Call("run_installer", [self.signer, successes, at.file, *self.arguments()])
        return [*self.precautions(), installing]

    def commands(self) -> list[list[str]]:
        return [*listing(self.precautions()), [self.file_name, *self.arguments()]]

    def perform_on(self, copy: Path, host: Host) -> Outcome:
        require_signature(copy, self.signer)
        host.perform(self.precautions())
        code = host.run([str(copy), *self.arguments()], must_succeed=False).exit_code % 2**32
        return self.outcome(code)

    def outcome(self, code: int) -> Outcome:
        if code not in self.successes:
            raise Failure("installer-failed", f"exit status {code:#x}")
        return {"restart": "yes"} if self.successes[code] else {}


@dataclass(frozen=True, kw_only=True)
class InstallVcRuntime(SignedInstaller):
    file_name = "vc_redist.x64.exe"
    signer = "Microsoft Corporation"
    successes = {0: False, 1638: False, 3010: True}  # 1638: a newer one is there

    def arguments(self) -> list[str]:
        return ["/install", "/quiet", "/norestart"]


@dataclass(frozen=True, kw_only=True)
class EnableLongPaths(Operation):
    system = "win32"

    def actions(self, at: Places) -> Iterator[Action]:
        value = ["/v", "LongPathsEnabled", "/t", "REG_DWORD", "/d", "1"]
        yield Command(["reg", "add", FILE_SYSTEM_KEY, *value, "/f"])

    def perform(self, host: Host) -> Outcome:
        registry.write(FILE_SYSTEM_KEY, "LongPathsEnabled", 1)  # with no program found by PATH
        return {}
