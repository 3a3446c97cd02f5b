"""Writes variables for shells and for Python. base/edits.py says what such a module may use.

Each edit takes its variables as settings: NAME=value, or NAME+=folder for a search path.
"""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, Dict, Iterator, List, Match, Sequence, Tuple

Changes = Iterator[Tuple[Path, Any]]

_STARTUP = '''\
"""Written by GPU Wizard, so that this environment works without being activated."""
import os
import site
import sys

# Packages from "pip install --user" would otherwise hide the GPU build.
sys.path[:] = [path for path in sys.path if path != site.getusersitepackages()]
os.environ.update({values!a})
for name, folders in {paths!a}.items():
    present = [part for part in os.environ.get(name, "").split(os.pathsep) if part]
    os.environ[name] = os.pathsep.join([part for part in folders if part not in present] + present)
'''
_BEGIN, _END = b"# >>> gpu-wizard >>>", b"# <<< gpu-wizard <<<"
_ADDED_NEWLINE = b" (and the line break before this)"
# A block never spans a second opening: after one whose end was deleted, the lines are the user's.
_BLOCK = re.compile(
    rb"(?P<break>\n)?^%b(?P<added>%b)?\r?\n(?:(?!%b).*\n)*?%b\r?(?:\n|\Z)"
    % (_BEGIN, re.escape(_ADDED_NEWLINE), _BEGIN, _END),
    re.MULTILINE,
)


def python_startup(path: str, *settings: str) -> Changes:
    values, paths = _parse(settings)
    yield Path(path), _STARTUP.format(values=values, paths=paths).encode()


def pip_settings(path: str, constraints: str) -> Changes:
    # As an address, because pip splits this value at spaces.
    yield Path(path), f"[install]\nconstraint = {Path(constraints).as_uri()}\n".encode()


def shell_script(path: str, prompt: str, *settings: str) -> Changes:
    text = _for_bash(settings)
    if prompt:
        text = f'# Use with: source activate.sh\n{text}PS1="({prompt}) ${{PS1-}}"\n'
    yield Path(path), os.fsencode(text)


def batch_script(path: str, envs: str, prompt: str, *settings: str) -> Changes:
    """Paths start from the script's own place, because cmd.exe reads it in the local code page."""
    values, paths = _parse(settings)
    values.update({name: ";".join([*folders, f"%{name}%"]) for name, folders in paths.items()})
    if prompt:
        values["PROMPT"] = f"({prompt}) $P$G"
    up = os.path.relpath(envs, Path(path).parent).replace("/", "\\")
    lines = [f'@for %%i in ("%~dp0{up}") do @set "GPU_WIZARD_ENVS=%%~fi"']
    for name, value in values.items():
        lines.append(f'@set "{name}={value.replace(envs, "%GPU_WIZARD_ENVS%")}"')
    yield Path(path), "".join(f"{line}\r\n" for line in lines).encode()


def set_in_profile(record: str, owner: str, *settings: str) -> Changes:
    """One marked block in the user's shell profile, after a backup and a record for "uninstall"."""
    yield from unset_in_profile(record)
    profile = _profile_path()
    original = profile.read_bytes() if profile.exists() else b""
    change = {"owner": owner, "profile": str(profile), "made_profile": not profile.exists()}
    text = _for_fish(settings) if profile.suffix == ".fish" else _for_bash(settings)
    yield Path(record).with_name("backups") / profile.name, original
    yield Path(record), json.dumps({"format": 1, **change}).encode()
    yield profile.resolve(), with_block(original, os.fsencode(text))


def unset_in_profile(record: str) -> Changes:
    try:
        change = json.loads(Path(record).read_bytes())
        profile = Path(change["profile"]).resolve()
        rest = without_block(profile.read_bytes())
    except (OSError, ValueError, LookupError, TypeError):  # there is nothing to take back
        return
    yield profile, None if change.get("made_profile") and not rest else rest


def with_block(profile: bytes, lines: bytes) -> bytes:
    """Works on bytes, so that the profile's encoding and line endings never matter."""
    profile = without_block(profile)
    unfinished = bool(profile) and not profile.endswith(b"\n")
    opening = b"\n" + _BEGIN + _ADDED_NEWLINE if unfinished else _BEGIN
    return profile + opening + b"\n" + lines + _END + b"\n"


def without_block(profile: bytes) -> bytes:
    def gap(block: Match[bytes]) -> bytes:
        # The break that we added must stay if the user has since written more after the block.
        return b"" if block["added"] and block.end() == len(profile) else block["break"] or b""

    return _BLOCK.sub(gap, profile)


def _profile_path() -> Path:
    shell, user = Path(os.environ.get("SHELL", "bash")).name, Path.home()
    if shell == "fish":
        return Path(os.environ.get("XDG_CONFIG_HOME") or user / ".config") / "fish/config.fish"
    if shell == "zsh":
        return Path(os.environ.get("ZDOTDIR") or user) / ".zshrc"
    return user / (".bash_profile" if sys.platform == "darwin" else ".bashrc")


def _parse(settings: Sequence[str]) -> Tuple[Dict[str, str], Dict[str, List[str]]]:
    values = {}
    paths: Dict[str, List[str]] = {}
    for setting in settings:
        name, value = setting.split("=", 1)
        if name.endswith("+"):
            paths.setdefault(name[:-1], []).append(value)
        else:
            values[name] = value
    return values, paths


def _for_bash(settings: Sequence[str]) -> str:
    values, paths = _parse(settings)
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in values.items()]
    for name, folders in paths.items():
        lines.append(f'export {name}={shlex.quote(":".join(folders))}"${{{name}:+:${name}}}"\n')
    return "".join(lines)


def _for_fish(settings: Sequence[str]) -> str:
    def quoted(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    values, paths = _parse(settings)
    lines = [f"set -gx {name} {quoted(value)}\n" for name, value in values.items()]
    for name, folders in paths.items():
        lines.append(f"set -gx {name} {' '.join(map(quoted, folders))} ${name}\n")
    return "".join(lines)
