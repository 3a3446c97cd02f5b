"""Install commands, as a README or a notebook gives them. They are read, and never run."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice, pairwise

from gpu_wizard.base import BadInput
from gpu_wizard.project.facts import Line
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.addresses import add_address, is_package
from gpu_wizard.project.reading.conda_specs import add_conda_spec
from gpu_wizard.project.reading.files import Files, join
from gpu_wizard.project.reading.listing import Listing, LocalFolder, line_of, valid_name
from gpu_wizard.project.reading.pip_files import (
    PipReader,
    is_for_developers,
    split_words,
    statements,
)

MIGHT_BE_COMMAND = re.compile(
    r"(?i)install|cd |pushd|popd|git |create|setup\.py|\.sh|make|venv|uv |update|^(?:export )?\w+="
)
_SEPARATOR = re.compile(r" ?&& ?|; (?![a-z_]+ ?[=!<>])|;$")
_INSTALL_SCRIPT = re.compile(
    r"(?i)(?:\w+[_-])?(?:install|setup|env(?:ironment)?|requirements|deps)(?:[_-][\w-]+)?\.sh"
)
_ABOUT_DATA = re.compile(r"(?i)data|download|weight|checkpoint")
_PYTHON = r"(?:\S*[/\\])?(?:python[\d.]*(?:\.exe)?|py(?: -[\d.]+)?|\{sys\.executable\})"
_START = re.compile(
    r"(?:\([\w.-]+\) ?)?(?:[\w.-]+@[\w.-]+:\S*[$#] |(?:PS )?[A-Z]:\\[^>]*> ?)?"  # a prompt
    r"(?:[$>!%] ?)*(?:sudo (?:-H )?|RUN |[A-Z_]+=(?:\"[^\"]*\"|\S*) )*"
)
_PIP = re.compile(
    rf"(?i)(?:{_PYTHON} -m |uv )?(?:pip[\d.]*|mim)(?: -\S+)* install (.+)|uv add (.+)"
)
_CONDA = re.compile(r"(?i)(?:conda|mamba|micromamba) (?:env )?(?:install|create|update) (.+)")
_SETUP = re.compile(rf"{_PYTHON} (\S*?)setup\.py (?:\S+ )*?(install|develop|build_ext|build)\b.*")
_BUILD_SCRIPT = re.compile(r"(?:(?:ba)?sh |\./)(\S*?)(?:make|build|compile|install)\w*\.sh|make")
_SCRIPT = re.compile(r"(?:(?:ba|z)?sh (?:-\w+ )*|source |\. |(?=\./))(\S+\.sh)(?: .*)?")
_ASSIGNMENT = re.compile(r"""(?:export )?([A-Za-z_]\w*)=["']?([\w.+/:-]{1,100})["']?""")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_SYNC = re.compile(r"(?:uv sync|poetry install|pdm install)\b(.*)")
_CHECKOUT = re.compile(r"git (?:checkout|reset --hard) (?:tags/)?(\w[\w./+-]*)")
_VENV = re.compile(
    r"(?:uv venv|virtualenv) .*?(?:--python|-p)[ =]\D*(\d\.\d+).*|python(\d\.\d+) -m venv.*"
)
_CONDA_VALUES = ("-n", "--name", "-c", "--channel", "-p", "--prefix", "--solver", "--clone")
# A sentence that goes on after the command, or a blank for the reader to fill in.
_END = re.compile(
    r" (?:#|\||[12&]?>>? ?[/&a-z]|\()|[，。（]"
    r"| (?:and|or|to|if|for|in|on|with|then|the|an?|all|it|them|this|these|that|will|is|from|using"
    r"|via|by|as|should|can|may|does|fails|first|command|any|other|some|our|your"
    r"|everything|dependencies|packages|requirements|above|below)(?: |$)"
)
_BLANK = re.compile(r"[${}]|<[A-Za-z]|\.\.\.|(?i:x{3}|path/to|your[_-]|package[_-]name)|\.[xX]\b")


def repository_name(url: str) -> str:
    return url.rstrip("/").rpartition("/")[2].removesuffix(".git")


def letters(name: str) -> str:
    """For comparing the names of a repository, its folder and its package."""
    return re.sub(r"[^a-z0-9]|[-_](main|master)$", "", name.lower())


def is_install_script(name: str) -> bool:
    stem = name.rpartition("/")[2]
    is_other = _ABOUT_DATA.search(stem) or is_for_developers(stem)
    return bool(_INSTALL_SCRIPT.fullmatch(stem)) and not is_other


@dataclass
class Shell:
    """Follows `cd` and `git clone`, to know what `pip install .` means."""

    files: Files
    home: str
    own_names: Collection[str] = ()  # as `letters` gives them
    _folder: str = ""
    _clone: str = ""  # the address of somebody else's repository, while inside it
    _below: str = ""  # and the folder within it
    _clones: dict[str, str] = field(default_factory=dict)  # addresses, by their folders
    _revisions: dict[str, str] = field(default_factory=dict)  # by their addresses
    _perhaps_own: str = ""  # such an address, if it may be this project's after all
    _has_begun: bool = False
    _variables: dict[str, str] = field(default_factory=dict)
    _scripts: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.go_home()

    def go_home(self) -> None:
        self._folder, self._clone, self._below = self.home, "", ""

    def run(self, into: Listing, text: str, number: int = 0) -> None:
        text = " ".join(text[: 8 * limits.LINE_LENGTH].split()).partition(" #")[0]
        is_subshell = text.startswith("(cd ") and text.endswith(")")
        before = self._folder, self._clone, self._below
        for part in _SEPARATOR.split(text[1:-1] if is_subshell else text):
            self.files.commands_read += 1
            if self.files.commands_read > limits.COMMANDS:
                self.files.note_limit()
                return
            if assignment := _ASSIGNMENT.fullmatch(part):
                self._variables[assignment[1]] = assignment[2]
                continue
            start = _START.match(part)
            command = _END.split(part[start.end() if start else 0 :], maxsplit=1)[0].strip()
            line = line_of(into.file, command, number)
            self._run(into, _VARIABLE.sub(self._value_of, command), line)
        if is_subshell:
            self._folder, self._clone, self._below = before

    def run_script(self, into: Listing, name: str) -> None:
        """What stands under an "if" depends on the computer or on options, and only gives hints."""
        if name in self._scripts or len(self._scripts) >= limits.SHELL_SCRIPTS:
            return
        self._scripts.add(name)
        certain, uncertain = Listing(name), Listing(name)
        before, depth = (self._folder, self._clone, self._below), 0
        for number, text in islice(statements(self.files.text(name)), limits.LIST_LINES):
            depth += len(re.findall(r"(?:^|; ?)(?:if|case) ", text))
            if MIGHT_BE_COMMAND.search(text):
                self.run(uncertain if depth > 0 else certain, text, number)
            depth -= len(re.findall(r"(?:^|; ?)(?:fi|esac)\b", text))
        self._folder, self._clone, self._below = before
        certain.hints += uncertain.needs
        certain.named_python = certain.named_python or uncertain.named_python
        into.extend(certain)

    def _value_of(self, variable: re.Match[str]) -> str:
        return self._variables.get(variable[1] or variable[2], variable[0])

    def _run(self, into: Listing, command: str, line: Line) -> None:
        if command.startswith(("cd ", "pushd ")):
            self._enter(command.partition(" ")[2].strip("\"'").replace("\\", "/"))
        elif command == "popd":
            self.go_home()
        elif command.startswith("git clone "):
            self._remember_clone(split_words(command)[2:])
        elif self._clone and (checkout := _CHECKOUT.fullmatch(command)):
            self._revisions[self._clone] = checkout[1]
        elif pip := _PIP.fullmatch(command):
            self._has_begun = True
            self._pip(into, split_words(pip[1] or pip[2]), line)
        elif conda := _CONDA.fullmatch(command):
            self._conda(into, split_words(conda[1]), line)
        elif setup := _SETUP.fullmatch(command):
            self._install(into, setup[1] or ".", line, editable=setup[2] != "install")
        elif (build := _BUILD_SCRIPT.fullmatch(command)) and self._is_inner_package(build[1]):
            self._install(into, build[1] or ".", line, editable=False)
        elif (script := _SCRIPT.fullmatch(command)) and is_install_script(script[1]):
            self._follow(into, script[1])
        elif sync := _SYNC.fullmatch(command):
            self._sync(into, sync[1], line)
        elif venv := _VENV.fullmatch(command):
            into.take_python(venv[1] or venv[2])

    def _is_inner_package(self, path: str | None) -> bool:
        folder = self.files.inside(self._folder, path or ".")
        return folder is not None and folder != self.home and is_package(self.files, folder)

    def _follow(self, into: Listing, path: str) -> None:
        name = self.files.inside(self._folder, path)
        if name and not self._clone and self.files.is_file(name):
            try:
                self.run_script(into, name)
            except BadInput as error:
                self.files.note(str(error))

    def _sync(self, into: Listing, options: str, line: Line) -> None:
        name = join(self._folder, "pyproject.toml")
        is_first = (name, False) not in into.included  # later ones are for other computers
        into.included.add((name, False))
        written = re.findall(r" (?:--extras?|-E)[ =][\"']?([\w.-]+)", options)
        extras = tuple(filter(None, map(valid_name, written)))
        if is_first and extras and self._folder == self.home and self.files.is_file(name):
            into.folders.append(LocalFolder(self.home, line, extras=extras, only_needs=True))

    def _enter(self, path: str) -> None:
        parts = [part for part in path.split("/") if part not in ("", ".")][-8:]
        # The path may start with the repository's own name, or with a variable for it.
        for start in range(len(parts)):
            for base in (self._folder, self.home):
                folder = self.files.inside(base, "/".join(parts[start:]))
                is_own_name = letters(parts[start]) in self.own_names and start == len(parts) - 1
                is_there = folder and self.files.is_folder(folder)
                if folder and is_there and (not is_own_name or is_package(self.files, folder)):
                    self._folder, self._clone, self._below = folder, "", ""
                    return
            if clone := self._clones.get(parts[start]):
                self._clone, self._below = clone, "/".join(parts[start + 1 :])
                return
        if self._clone and parts and ".." not in parts:
            self._below = "/".join(filter(None, (self._below, *parts)))[: limits.LINE_LENGTH]
        else:
            self.go_home()

    def _remember_clone(self, words: list[str]) -> None:
        url = next((word for word in words if "://" in word or word.startswith("git@")), "")
        if not url:
            return
        following, name = dict(pairwise(words)), repository_name(url)
        # Instructions begin by fetching the project itself, whatever its folder is called.
        is_first, self._has_begun = not self._has_begun, True
        is_named_so = letters(name) in (*self.own_names, letters(self.files.root.name))
        if is_named_so or (is_first and is_package(self.files, self.home)):
            return
        target = following.get(url, "-")
        self._clones[name if target.startswith("-") else repository_name(target)] = url
        self._revisions[url] = following.get("-b") or following.get("--branch", "")
        if is_first:
            self._perhaps_own = url

    def _address_of(self, path: str) -> str:
        """As pip would take it, for a path that leads into a clone. Others stay as they are."""
        if self._clone and re.fullmatch(r"\./?(\[.*\])?", path):
            url, below = self._clone, self._below
        else:
            url, below = self._clones.get(path.removeprefix("./").rstrip("/"), ""), ""
        if not url:
            return path
        revision = f"@{self._revisions[url]}" if self._revisions[url] else ""
        return f"git+{url}{revision}#subdirectory={below}"

    def _install(self, into: Listing, path: str, line: Line, editable: bool) -> None:
        if into.has_room(line):
            add_address(self.files, into, self._address_of(path), line, editable, self._folder)

    def _pip(self, into: Listing, words: list[str], line: Line) -> None:
        kept: list[str] = []
        for word in words:
            if word.endswith(".txt") and not word.startswith("-"):
                if kept[-1:] not in (["-r"], ["--requirement"], ["-c"], ["--constraint"]):
                    kept.append("-r")  # which people forget
                is_elsewhere = self._clone not in ("", self._perhaps_own)
                if is_elsewhere or (kept[-1] == "-r" and is_for_developers(word)):
                    kept.pop()
                    continue
            if word.startswith(("-", "http")) or not _BLANK.search(word):
                kept.append(self._address_of(word))
            elif kept and kept[-1] in ("-r", "-e", "-f", "-i", "--index-url", "--extra-index-url"):
                kept.pop()
            elif name := valid_name(word.partition("==")[0]) if "==" in word else None:
                kept.append(name)
        if kept and re.search(r"\w\.$", kept[-1]):  # a sentence's full stop
            kept[-1] = kept[-1][:-1]
        PipReader(self.files, into, self._base_for(kept)).take_arguments(kept, line)

    def _base_for(self, words: list[str]) -> str:
        """READMEs often forget to go back up."""
        for word in words:
            if word.endswith(".txt") and not self.files.is_file(join(self._folder, word)):
                return self.home
        return self._folder

    def _conda(self, into: Listing, words: list[str], line: Line) -> None:
        remaining = iter(words)
        for word in remaining:
            option, _equals, value = word.partition("=")
            if option in ("-f", "--file"):
                if name := self.files.inside(self._folder, value or next(remaining, "")):
                    into.included.add((name, False))
            elif word in _CONDA_VALUES:
                next(remaining, "")
            elif not word.startswith("-") and not _BLANK.search(word) and into.has_room(line):
                add_conda_spec(into, word, line)
