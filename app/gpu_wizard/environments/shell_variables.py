"""Variables for every terminal: one marked block in a shell profile, or the user's registry."""

import os
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gpu_wizard.base import files, registry
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import activation
from gpu_wizard.environments.activation import Setup
from gpu_wizard.model.home import Home

_USER_VARIABLES = r"HKCU\Environment"
_BEGIN, _END = b"# >>> gpu-wizard >>>", b"# <<< gpu-wizard <<<"
_ADDED_NEWLINE = b" (and the line break before this)"
# A block never spans a second opening: after one whose end was deleted, the lines are the user's.
_BLOCK = re.compile(
    rb"(?P<break>\n)?^%b(?P<added>%b)?\r?\n(?:(?!%b).*\n)*?%b\r?(?:\n|\Z)"
    % (_BEGIN, re.escape(_ADDED_NEWLINE), _BEGIN, _END),
    re.MULTILINE,
)


@dataclass(frozen=True)
class _Change:
    """What to undo. `before` holds the registry's earlier values, None for an absent one."""

    owner: str
    profile: str | None = None
    made_profile: bool = False
    before: dict[str, str | None] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    folders: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SetVariables(Step):
    owner: str  # the environment whose removal takes them away
    setup: Setup

    def run(self, context: Context) -> None:
        home = context.home
        undo(home)
        if sys.platform == "win32":
            _write_registry(home, self.owner, self.setup)
            return
        profile = profile_path()
        original = profile.read_bytes() if profile.exists() else b""
        files.write_atomically(home.state / "backups" / profile.name, original)
        files.save(_record(home), _Change(self.owner, str(profile), not profile.exists()))
        text = _fish(self.setup) if profile.suffix == ".fish" else activation.shell(self.setup)
        _replace(profile, with_block(original, os.fsencode(text)))
        context.log(str(profile))


def undo(home: Home, owner: str | None = None) -> None:
    change = files.load(_record(home), _Change)
    if change is None or owner not in (None, change.owner):
        return
    if change.profile is None:
        _restore_registry(change)
    elif (profile := Path(change.profile)).exists():
        rest = without_block(profile.read_bytes())
        if change.made_profile and not rest:
            profile.resolve().unlink()
        else:
            _replace(profile, rest)
    files.remove(_record(home))


def profile_path() -> Path:
    shell, user = Path(os.environ.get("SHELL", "bash")).name, Path.home()
    if shell == "fish":
        return Path(os.environ.get("XDG_CONFIG_HOME") or user / ".config") / "fish/config.fish"
    if shell == "zsh":
        return Path(os.environ.get("ZDOTDIR") or user) / ".zshrc"
    return user / (".bash_profile" if sys.platform == "darwin" else ".bashrc")


def with_block(profile: bytes, lines: bytes) -> bytes:
    """Works on bytes, so that the profile's encoding and line endings never matter."""
    profile = without_block(profile)
    unfinished = bool(profile) and not profile.endswith(b"\n")
    opening = b"\n" + _BEGIN + _ADDED_NEWLINE if unfinished else _BEGIN
    return profile + opening + b"\n" + lines + _END + b"\n"


def without_block(profile: bytes) -> bytes:
    def gap(block: re.Match[bytes]) -> bytes:
        # The break that we added must stay if the user has since written more after the block.
        return b"" if block["added"] and block.end() == len(profile) else block["break"] or b""

    return _BLOCK.sub(gap, profile)


def _record(home: Home) -> Path:
    return home.state / "variables.json"


def _replace(profile: Path, content: bytes) -> None:
    """Through a link, to the file that it names, keeping that file's permissions."""
    target = profile.resolve()
    draft = target.with_name(f"{target.name}.gpu-wizard")
    files.write_atomically(draft, content)
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def _fish(setup: Setup) -> str:
    def quoted(text: object) -> str:
        return "'" + str(text).replace("\\", "\\\\").replace("'", "\\'") + "'"

    lines = [f"set -gx {name} {quoted(value)}" for name, value in setup.values.items()]
    lines += [
        f"set -gx {x} {' '.join(map(quoted, folders))} ${x}" for x, folders in setup.paths.items()
    ]
    return "".join(f"{line}\n" for line in lines)


def _write_registry(home: Home, owner: str, setup: Setup) -> None:
    folders = tuple(map(str, setup.paths.get("PATH", ())))
    before = {name: _user_variable(name) for name in (*setup.values, "Path")}
    files.save(_record(home), _Change(owner, before=before, values=setup.values, folders=folders))
    _set_user_variables(
        {**setup.values, "Path": ";".join(filter(None, (*folders, before["Path"])))}
    )


def _restore_registry(change: _Change) -> None:
    """Takes out only what is still ours; the user may have changed the rest since."""
    ours = {x: change.before[x] for x, value in change.values.items() if _user_variable(x) == value}
    parts = (_user_variable("Path") or "").split(";")
    for folder in change.folders:
        with suppress(ValueError):
            parts.remove(folder)
    _set_user_variables(ours | {"Path": ";".join(parts) or (change.before["Path"] and "")})


def _user_variable(name: str) -> str | None:
    return registry.read(_USER_VARIABLES, name)


def _set_user_variables(values: dict[str, str | None]) -> None:
    """Never through setx, which cuts a value at 1024 characters."""
    for name, value in values.items():
        registry.write(_USER_VARIABLES, name, value)
    registry.announce_variables()
