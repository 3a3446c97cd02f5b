"""Variables for every terminal: one marked block in a shell profile, or the user's registry."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gpu_wizard.base import _, edits, files, registry
from gpu_wizard.base.actions import Action, Edit
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import shell_edits
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import Network

_USER_VARIABLES = r"HKCU\Environment"
_user_variable = partial(registry.read, _USER_VARIABLES)


@dataclass(frozen=True)
class _Change:
    """What to undo. `before` holds the registry's earlier values, None for an absent one."""

    owner: str
    profile: str | None = None
    before: dict[str, str | None] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    folders: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SetVariables(Step):
    kind: str = "variables"
    id: str = "variables"
    environment: Environment  # removing it takes them away
    variables: Activation

    def run(self, context: Context) -> None:
        undo(context.home)
        if sys.platform == "win32":
            _write_registry(context.home, self.environment.name, self.variables)
        else:
            context.perform([self._edit()])

    def script(self, network: Network) -> Iterator[Action]:
        if not self.environment.windows:
            yield self._edit()
            return
        request = _(
            "Open “Edit environment variables for your account” and set the variables below. "
            "For PATH, add the folders at the top of the list:"
        )
        settings = [setting.replace("+=", ": ", 1) for setting in self.variables.settings()]
        yield self.left_to_the_user(request, *settings)

    def _edit(self) -> Edit:
        record, owner = _record(self.environment.home), self.environment.name
        return Edit(shell_edits.set_in_profile, [record, owner, *self.variables.settings()])


def undo(home: Home, owner: str | None = None) -> None:
    change = files.load(_record(home), _Change)
    if change is None or owner not in (None, change.owner):
        return
    if change.profile is None:
        _restore_registry(change)
    for path, content in shell_edits.unset_in_profile(str(_record(home))):
        edits.change(path, content)
    files.remove(_record(home))


def _record(home: Home) -> Path:
    return home.state / "variables.json"


def _write_registry(home: Home, owner: str, variables: Activation) -> None:
    folders = tuple(map(str, variables.paths.get("PATH", ())))
    before = {name: _user_variable(name) for name in (*variables.values, "Path")}
    change = _Change(owner, before=before, values=variables.values, folders=folders)
    files.save(_record(home), change)
    path = ";".join(filter(None, (*folders, before["Path"])))
    _set_user_variables({**variables.values, "Path": path})


def _restore_registry(change: _Change) -> None:
    """Takes out only what is still ours; the user may have changed the rest since."""
    unchanged = (name for name, value in change.values.items() if _user_variable(name) == value)
    ours = {name: change.before[name] for name in unchanged}
    parts = (_user_variable("Path") or "").split(";")
    for folder in change.folders:
        with suppress(ValueError):
            parts.remove(folder)
    _set_user_variables(ours | {"Path": ";".join(parts) or (change.before["Path"] and "")})


def _set_user_variables(values: dict[str, str | None]) -> None:
    """Never through setx, which cuts a value at 1024 characters."""
    for name, value in values.items():
        registry.write(_USER_VARIABLES, name, value)
    registry.announce_variables()


def follow(home: Home, owner: str, moved: Callable[[bytes], bytes]) -> None:
    """After a move, the variables that name this environment name its new place."""
    change = files.load(_record(home), _Change)
    if change is None or change.owner != owner:
        return
    if change.profile is None:
        values = {name: moved(value.encode()).decode() for name, value in change.values.items()}
        folders = [Path(moved(folder.encode()).decode()) for folder in change.folders]
        _restore_registry(change)
        _write_registry(home, owner, Activation(values, {"PATH": folders}))
    elif (profile := Path(change.profile).resolve()).is_file():
        edits.change(profile, shell_edits.within_block(profile.read_bytes(), moved))
