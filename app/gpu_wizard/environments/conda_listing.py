"""Lists an environment in the user's own conda, where VS Code and PyCharm also look."""

import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import _, files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.model.environment import Environment


@dataclass(frozen=True, kw_only=True)
class ListInConda(Step):
    kind: str = "conda"
    environment: Environment

    def is_done(self) -> bool:
        receipt = self.environment.receipt()
        return bool(receipt and receipt.in_conda) and _line(self.environment.prefix) in _listed()

    def run(self, context: Context) -> None:
        self.environment.note(in_conda=True)
        if not add(self.environment):
            message = _(
                "conda already has an environment called “{name}”. To use this one, run: {command}"
            )
            command = f'conda activate "{self.environment.prefix}"'
            context.notify(message.format(name=self.environment.name, command=command))


def has_conda() -> bool:
    return _list_file().exists() or any(map(shutil.which, ("conda", "mamba", "micromamba")))


def add(environment: Environment) -> bool:
    """False if its name is taken, so that conda knows it only by its path."""
    prefix, link, listed = environment.prefix, _link(environment.name), _listed()
    if _line(prefix) not in listed:
        _save([*listed, _line(prefix)])
    # A link, since a folder added to conda's settings would also receive its new environments.
    others = (Path(os.fsdecode(line)) for line in listed if line != _line(prefix))
    if any(other.name == prefix.name and other.parent.name == "envs" for other in others):
        return False
    if os.path.lexists(link):
        return link.resolve() == prefix.resolve()
    link.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":  # where a symbolic link needs an administrator
        import _winapi

        _winapi.CreateJunction(str(prefix), str(link))
    else:
        link.symlink_to(prefix)
    return True


def remove(prefix: Path) -> None:
    link = _link(prefix.name)
    with suppress(OSError, ValueError):  # no link, so not ours
        if str(link.readlink()).removeprefix("\\\\?\\") == str(prefix):
            files.remove(link)
            files.remove_if_empty(link.parent)
    if _line(prefix) in (listed := _listed()):
        _save([line for line in listed if line not in (_line(prefix), _line(link))])


def _link(name: str) -> Path:
    return Path.home() / ".conda/envs" / name


def _list_file() -> Path:
    return Path.home() / ".conda/environments.txt"


def _line(prefix: Path) -> bytes:
    return os.fsencode(prefix)


def _listed() -> list[bytes]:
    return _list_file().read_bytes().splitlines() if _list_file().is_file() else []


def _save(lines: list[bytes]) -> None:
    if lines:
        write_atomically(_list_file().resolve(), b"".join(line + b"\n" for line in lines))
    else:
        files.remove(_list_file())
        files.remove_if_empty(_list_file().parent)
