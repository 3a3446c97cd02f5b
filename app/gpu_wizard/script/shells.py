"""How each shell spells an action, as calls of the functions in resources/script/."""

import re
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import ModuleType
from typing import ClassVar

from gpu_wizard.base import Problem, actions, edits
from gpu_wizard.base.actions import Action, Call, Check, Command, Word, Write, as_text
from gpu_wizard.model.home import SCRIPT_TEMP

Part = str | PurePosixPath  # of a word. Text stays text, and a path lies in the script's home.
_BELOW = r"((?:[\\/]+[\w.+-]+)*)"


class Shell(ABC):
    opening: ClassVar[str]
    suffix: ClassVar[str]
    end_of_unless: ClassVar[str]

    def __init__(self, stand_in_home: Path) -> None:
        self._in_home = re.compile(re.escape(str(stand_in_home)) + _BELOW)
        self.edit_modules: dict[Path, ModuleType] = {}  # those used so far, by their places

    def spell(self, work: Iterable[Action], as_root: bool = False, indent: str = "") -> str:
        lines = (line for action in work for line in self._lines(action, as_root, indent))
        return "\n".join(lines)

    def _lines(self, action: Action, as_root: bool, indent: str) -> Iterator[str]:
        match action:
            case actions.Unless(checks, inner):
                yield indent + self.unless(list(map(self._check, checks)))
                yield self.spell(inner, as_root, indent + "    ")
                yield indent + self.end_of_unless
            case actions.Finally(inner, cleanup):
                # A script stops at a failure, so its next run cleans up.
                leftovers = replace(cleanup, may_fail=True)
                yield self.spell([leftovers, *inner, cleanup], as_root, indent)
            case Write(path, text) if as_root:
                draft = SCRIPT_TEMP / "text"
                yield self.spell([Write(draft, text)], indent=indent)
                yield self.spell([Command(["cp", draft, path])], as_root, indent)
            case Write(path, text):
                yield f"{indent}{self._call('save', [path])} {self.block(text)}"
            case actions.Link(path, target):
                yield self.spell([Command(["ln", "-sfn", target, path])], as_root, indent)
            case actions.Edit(function, words):
                module = self._carry(sys.modules[function.__module__])
                name = "edit_as_root" if as_root else "edit"
                yield indent + self._call(name, [module, function.__name__, *words])
            case Command(argv) if as_root:
                name = "as_root_may_fail" if action.may_fail else "as_root"
                yield indent + self._call(name, argv)
            case Command(argv) if action.variables or action.cwd:
                settings = [f"{name}={value}" for name, value in action.variables.items() if value]
                yield indent + self._call("run_in", [action.cwd or SCRIPT_TEMP, *settings, *argv])
            case Command(argv):
                yield indent + self._call("may_fail" if action.may_fail else "run", argv)
            case actions.Fail(cause, details):
                message = Problem.for_code("operation", cause, "").message
                yield indent + self._call("stop", [message, details])
            case Call(function, words):
                yield indent + self._call(function, words)

    def _check(self, check: Check | Call) -> str:
        match check:
            case actions.Exists(path, patterns):
                return self._call("exists", [path, *patterns])
            case actions.Contains(path, pattern):
                return self._call("contains", [path, pattern])
            case actions.Prints(pattern, argv):
                return self._call("prints", [pattern, *argv])
            case actions.Not(opposite):
                return self.negated(self._check(opposite))
            case actions.Computed():
                return self._check(check.in_script)
            case Call(function, words):
                return self._call(function, words)

    def _carry(self, module: ModuleType) -> Path:
        place = SCRIPT_TEMP / "edits" / f"{module.__name__.rpartition('.')[2]}.py"
        self.edit_modules |= {place.with_name("edits.py"): edits, place: module}
        return place

    def _call(self, function: str, words: Iterable[Word]) -> str:
        return " ".join([self.function(function), *map(self._word, words)])

    def _word(self, word: Word) -> str:
        if isinstance(word, actions.Glob):
            return self.result_of(self._call("first", [word.folder, word.pattern]))
        text = as_text(word)
        if isinstance(word, Path) and not PureWindowsPath(text).anchor:
            return self.joined([PurePosixPath(text)])
        # Splitting puts each path below the home at an odd index, between the plain texts.
        parts: list[Part] = list(self._in_home.split(text))
        parts[1::2] = [PurePosixPath(*re.findall(r"[^\\/]+", str(below))) for below in parts[1::2]]
        return self.joined(list(filter(None, parts))) if len(parts) > 1 else self.quoted(text)

    def function(self, name: str) -> str:
        return name

    @abstractmethod
    def home(self, path: str) -> str:
        """Sets the home, unless the script's first argument gives another."""

    @abstractmethod
    def quoted(self, text: str) -> str: ...

    @abstractmethod
    def joined(self, parts: list[Part]) -> str: ...

    @abstractmethod
    def result_of(self, call: str) -> str: ...

    @abstractmethod
    def block(self, text: str) -> str: ...

    @abstractmethod
    def negated(self, check: str) -> str: ...

    @abstractmethod
    def unless(self, checks: list[str]) -> str: ...


class Bash(Shell):
    # The notes turned off are about quotes, "$" and "~" inside text that is meant literally.
    opening = "#!/usr/bin/env bash\n# shellcheck disable=SC1003,SC1111,SC1112,SC2016,SC2088\n"
    suffix = ".sh"
    end_of_unless = "fi"

    def home(self, path: str) -> str:
        usual = f'"$HOME"/{self.quoted(path[2:])}' if path.startswith("~/") else self.quoted(path)
        return f"set -euo pipefail\nhome={usual}\nhome=${{1:-$home}}"

    def quoted(self, text: str) -> str:
        return shlex.quote(text)

    def joined(self, parts: list[Part]) -> str:
        text = ""
        for part in parts:
            escaped = re.sub(r'([\\"$`])', r"\\\1", str(part))
            text += escaped if isinstance(part, str) else f"$home/{escaped}"
        return f'"{text}"'

    def result_of(self, call: str) -> str:
        return f'"$({call})"'

    def negated(self, check: str) -> str:
        return check.removeprefix("! ") if check.startswith("! ") else f"! {check}"

    def unless(self, checks: list[str]) -> str:
        return "if " + " || ".join(map(self.negated, checks)) + "; then"

    def block(self, text: str) -> str:
        end = "END"
        while end in text.split("\n"):
            end += "_"
        return f"<<'{end}'\n" + text.removesuffix("\n") + f"\n{end}"


class PowerShell(Shell):
    opening = "#Requires -Version 5.1\n"
    suffix = ".ps1"
    end_of_unless = "}"
    _QUOTE = "['\u2018-\u201b]"  # PowerShell takes the curly ones for quotes too

    def function(self, name: str) -> str:
        return "Wizard-" + name.title().replace("_", "")

    def home(self, path: str) -> str:
        own = path.startswith(("~/", "~\\"))
        usual = f"(Join-Path $HOME {self.quoted(path[2:])})" if own else self.quoted(path)
        return f"param([string]$Root = {usual})"

    def quoted(self, text: str) -> str:
        return "'" + re.sub(self._QUOTE, r"\g<0>\g<0>", text) + "'"

    def joined(self, parts: list[Part]) -> str:
        terms = []
        for part in parts:
            quoted = self.quoted(str(part))
            terms.append(quoted if isinstance(part, str) else f"(Wizard-Path {quoted})")
        return terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"

    def result_of(self, call: str) -> str:
        return f"({call})"

    def negated(self, check: str) -> str:
        return f"-not ({check})"

    def unless(self, checks: list[str]) -> str:
        return "if (" + " -or ".join(map(self.negated, checks)) + ") {"

    def block(self, text: str) -> str:
        text = text.removesuffix("\n")
        ends_early = re.search(f"(^|[\r\n]){self._QUOTE}@", text)
        return self.quoted(text) if ends_early else f"@'\n{text}\n'@"


SHELLS: dict[str, Callable[[Path], Shell]] = {"bash": Bash, "powershell": PowerShell}
