"""Writes variables for shells and for Python. base/edits.py says what such a module may use.

Each edit takes its variables as settings: NAME=value, NAME+=folder for a search path, or
NAME@=file for that file's address. On Windows there is also NAMES?=file, for a Python file in the
environment that prints NAME=value lines at each activation.
"""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, List, Match, Sequence, Tuple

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
_POWERSHELL = """\
# Use with: . Activate.ps1
# "deactivate" leaves the environment. Lines that you add to this file are kept.
if (Test-Path function:deactivate) {{ deactivate }}
$global:GpuWizardBefore = @{{}}
foreach ($name in {names}) {{
    $GpuWizardBefore[$name] = [Environment]::GetEnvironmentVariable($name) }}
$global:GpuWizardPrompt = $function:prompt
function global:deactivate {{
    foreach ($name in $GpuWizardBefore.Keys) {{ Set-Item "env:$name" $GpuWizardBefore[$name] }}
    $function:global:prompt = $GpuWizardPrompt
    Remove-Item function:deactivate
}}
{settings}function global:prompt {{ {prompt} + (& $GpuWizardPrompt) }}
"""
_POWERSHELL_LOOKUP = """\
& "$env:CONDA_PREFIX/python.exe" -E -S "$env:CONDA_PREFIX/{file}" | ForEach-Object {{
    $name, $value = $_ -split '=', 2
    if ($value) {{ Set-Item "env:$name" $value.Replace('%PATH%', $env:PATH) }} }}
"""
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


def shell_script(path: str, prompt: str, *settings: str) -> Changes:
    names = [*_names(settings), "PS1"]
    text = (
        "# Use with: source activate.sh\n"
        '# "deactivate" leaves the environment. Lines that you add to this file are kept.\n'
        "case $(command -v deactivate) in deactivate) deactivate ;; esac\n"
        f"{_saving(names, '_before')}"
        f"deactivate() {{ {_restoring(names, '_before')}; unset -f deactivate; hash -r; }}\n"
        f'{_for_bash(settings)}PS1="({prompt}) ${{PS1-}}"\n'
    )
    yield Path(path), os.fsencode(text)


def shell_hooks(folder: str, *settings: str) -> Changes:
    """For "conda activate". The name sorts after those of conda's own packages."""
    names = [name for name in _names(settings) if name != "PATH"]  # conda resets that itself
    entering = _saving(names, "_before_conda") + _for_bash(settings)
    leaving = _restoring(names, "_before_conda") + "\n"
    yield Path(folder, "activate.d/zz-gpu-wizard.sh"), os.fsencode(entering)
    yield Path(folder, "deactivate.d/zz-gpu-wizard.sh"), os.fsencode(leaving)


def batch_script(path: str, prefix: str, *settings: str) -> Changes:
    names = [*_names(settings), "PROMPT"]
    lines = [
        '@rem "deactivate" leaves the environment. Lines that you add to this file are kept.',
        '@if defined GPU_WIZARD_ENV call "%GPU_WIZARD_ENV%\\deactivate.bat"',
        *(f'@set "_BEFORE_{name}=%{name}%"' for name in names),
        *_for_cmd(settings, prefix, up="."),
        '@for %%i in ("%GPU_WIZARD_ENV%") do @set "CONDA_DEFAULT_ENV=%%~nxi"',
        '@set "PROMPT=(%CONDA_DEFAULT_ENV%) $P$G"',
    ]
    leaving = ["@if not defined GPU_WIZARD_ENV exit /b", '@set "GPU_WIZARD_ENV="']
    yield Path(path), _batch(lines)
    yield Path(prefix, "deactivate.bat"), _batch([*leaving, *_batch_restoring(names, "_BEFORE")])


def batch_hooks(folder: str, *settings: str) -> Changes:
    names = [name for name in (*_names(settings), "GPU_WIZARD_ENV") if name != "PATH"]
    entering = [f'@set "_BEFORE_CONDA_{name}=%{name}%"' for name in names]
    entering += _for_cmd(settings, str(Path(folder).parent.parent), up="..\\..\\..")
    leaving = _batch_restoring(names, "_BEFORE_CONDA")
    yield Path(folder, "activate.d/zz-gpu-wizard.bat"), _batch(entering)
    yield Path(folder, "deactivate.d/zz-gpu-wizard.bat"), _batch(leaving)


def powershell_script(path: str, prompt: str, *settings: str) -> Changes:
    text = _POWERSHELL.format(
        names=", ".join(f"'{name}'" for name in _names(settings)),
        settings=_for_powershell(settings),
        prompt=_ascii(f"({prompt}) "),
    )
    yield Path(path), text.encode()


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


def within_block(profile: bytes, change: Callable[[bytes], bytes]) -> bytes:
    return _BLOCK.sub(lambda block: change(block[0]), profile)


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
        elif name.endswith("@"):
            values[name[:-1]] = Path(value).as_uri()
        elif not name.endswith("?"):
            values[name] = value
    return values, paths


def _names(settings: Sequence[str]) -> List[str]:
    values, paths = _parse(settings)
    looked_up = [name for names, _file in _lookups(settings) for name in names.split()]
    return list(dict.fromkeys((*values, *paths, *looked_up)))


def _lookups(settings: Sequence[str]) -> List[Tuple[str, str]]:
    pairs = (setting.split("=", 1) for setting in settings)
    return [(names[:-1], file) for names, file in pairs if names.endswith("?")]


def _saving(names: Sequence[str], mark: str) -> str:
    """A variable that was not set has no saved form either."""
    return "".join(f'[ -z "${{{name}+set}}" ] || {mark}_{name}=${name}\n' for name in names)


def _restoring(names: Sequence[str], mark: str) -> str:
    step = 'if [ -n "${{{0}_{1}+set}}" ]; then {1}=${0}_{1}; unset {0}_{1}; else unset {1}; fi'
    return "; ".join(step.format(mark, name) for name in names)


def _for_cmd(settings: Sequence[str], prefix: str, up: str) -> Iterator[str]:
    """Paths start from the script's own place, because cmd.exe reads it in the local code page."""
    values, paths = _parse(settings)
    yield f'@for %%i in ("%~dp0{up}") do @set "GPU_WIZARD_ENV=%%~fi"'
    yield '@for %%i in ("%GPU_WIZARD_ENV%\\..") do @set "GPU_WIZARD_ENVS=%%~fi"'
    places = {prefix: "%GPU_WIZARD_ENV%", os.path.dirname(prefix): "%GPU_WIZARD_ENVS%"}  # noqa: PTH120
    place = re.compile("(%s)(?![\\w.+-])" % "|".join(map(re.escape, places)))  # noqa: UP031

    def spelled(text: str) -> str:
        return "".join(places.get(part) or part.replace("%", "%%") for part in place.split(text))

    for name, value in values.items():
        if name != "CONDA_DEFAULT_ENV":
            yield f'@set "{name}={spelled(value)}"'
    for name, folders in paths.items():
        yield f'@set "{name}={";".join(map(spelled, folders))};%{name}%"'
    for _names, file in _lookups(settings):  # the second "call" expands the %PATH% in a line
        asking = f'call "%%GPU_WIZARD_ENV%%\\python.exe" -E -S "%%GPU_WIZARD_ENV%%\\{file}"'
        yield f'@for /f "delims=" %%i in (\'{asking}\') do @call set "%%i"'


def _batch_restoring(names: Sequence[str], mark: str) -> List[str]:
    restoring = [f'@set "{name}=%{mark}_{name}%"' for name in names]
    return restoring + [f'@set "{mark}_{name}="' for name in names]


def _batch(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\r\n" for line in lines).encode()


def _for_powershell(settings: Sequence[str]) -> str:
    values, paths = _parse(settings)
    lines = [f"$env:{name} = {_ascii(value)}\n" for name, value in values.items()]
    for name, folders in paths.items():
        parts = ", ".join([*map(_ascii, folders), f"$env:{name}"])
        lines.append(
            f"$env:{name} = ({parts} | Where-Object {{ $_ }}) -join [IO.Path]::PathSeparator\n"
        )
    for _names, file in _lookups(settings):
        lines.append(_POWERSHELL_LOOKUP.format(file=file))
    return "".join(lines)


def _ascii(text: str) -> str:
    """A PowerShell string that reads the same in every code page."""

    def escaped(letter: Match[str]) -> str:
        digits = letter[0].encode("utf-16-be", "surrogatepass").hex()
        return "".join(f"$([char]0x{digits[at : at + 4]})" for at in range(0, len(digits), 4))

    return '"' + re.sub(r"[^\w \\/:.%()=+-]", escaped, text, flags=re.ASCII) + '"'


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
