"""Install commands, as a README or a notebook gives them. They are read, and never run."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from gpu_wizard.project.facts import Line
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.addresses import add_address, is_package
from gpu_wizard.project.reading.conda_specs import add_conda_spec
from gpu_wizard.project.reading.files import Files, join
from gpu_wizard.project.reading.listing import Listing, line_of, valid_name
from gpu_wizard.project.reading.pip_files import PipReader, is_for_developers, split_words

_PYTHON = r"(?:\S*[/\\])?(?:python[\d.]*(?:\.exe)?|py(?: -[\d.]+)?|\{sys\.executable\})"
_START = re.compile(
    r"(?:\([\w.-]+\) ?)?(?:[$>!%] ?)*(?:sudo (?:-H )?|RUN |[A-Z_]+=(?:\"[^\"]*\"|\S*) )*"
)
_PIP = re.compile(
    rf"(?i)(?:{_PYTHON} -m |uv )?(?:pip[\d.]*|mim)(?: -\S+)* install (.+)|uv add (.+)"
)
_CONDA = re.compile(r"(?i)(?:conda|mamba|micromamba) (?:env )?(?:install|create|update) (.+)")
_SETUP = re.compile(rf"{_PYTHON} (\S*?)setup\.py (?:\S+ )*?(install|develop|build_ext|build)\b.*")
_BUILD_SCRIPT = re.compile(r"(?:(?:ba)?sh |\./)(\S*?)(?:make|build|compile|install)\w*\.sh|make")
_VENV = re.compile(
    r"(?:uv venv|virtualenv) .*?(?:--python|-p)[ =]\D*(\d\.\d+).*|python(\d\.\d+) -m venv.*"
)
_CONDA_VALUES = ("-n", "--name", "-c", "--channel", "-p", "--prefix", "--solver", "--clone")
# A sentence that goes on after the command, or a blank for the reader to fill in.
_END = re.compile(
    r" (?:#|\||[12]?> ?[/&a-z]|\()|[，。（]"
    r"| (?:and|or|to|if|for|in|on|with|then|the|an?|all|it|them|this|these|that|will|is|from|using"
    r"|via|by|as|should|can|may|does|fails|first|command|any|other|some|our|your)(?: |$)"
)
_BLANK = re.compile(r"[${}]|<[A-Za-z]|\.\.\.|(?i:x{3}|path/to|your[_-]|package[_-]name)|\.[xX]\b")


def repository_name(url: str) -> str:
    return url.rstrip("/").rpartition("/")[2].removesuffix(".git")


def letters(name: str) -> str:
    """For comparing the names of a repository, its folder and its package."""
    return re.sub(r"[^a-z0-9]|[-_](main|master)$", "", name.lower())


@dataclass
class Shell:
    """Follows `cd` and `git clone`, to know what `pip install .` means."""

    files: Files
    home: str
    own_names: Collection[str] = ()  # as `letters` gives them
    _folder: str = ""
    _clone: str = ""  # the address of somebody else's repository, while inside it
    _clones: dict[str, str] = field(default_factory=dict)
    _perhaps_own: str = "?"  # the start of such an address, if it may be this project's after all
    _has_begun: bool = False

    def go_home(self) -> None:
        self._folder, self._clone = self.home, ""

    def run(self, into: Listing, text: str, number: int = 0) -> None:
        text = " ".join(text[: 8 * limits.LINE_LENGTH].split())
        for part in re.split(r" ?&& ?|; (?![a-z_]+ ?[=!<>])|;$", text.partition(" #")[0]):
            start = _START.match(part)
            command = _END.split(part[start.end() if start else 0 :], maxsplit=1)[0].strip()
            self._run(into, command, line_of(into.file, command, number))

    def _run(self, into: Listing, command: str, line: Line) -> None:
        self._folder = self._folder or self.home
        if command.startswith(("cd ", "pushd ")):
            self._enter(command.partition(" ")[2].strip("\"'").replace("\\", "/"))
        elif command.startswith("git clone "):
            self._remember_clone(split_words(command)[2:])
        elif pip := _PIP.fullmatch(command):
            self._has_begun = True
            self._pip(into, split_words(pip[1] or pip[2]), line)
        elif conda := _CONDA.fullmatch(command):
            self._conda(into, split_words(conda[1]), line)
        elif setup := _SETUP.fullmatch(command):
            self._install(into, setup[1] or ".", line, editable=setup[2] != "install")
        elif script := _BUILD_SCRIPT.fullmatch(command):
            folder = self.files.inside(self._folder, script[1] or ".")
            if folder and folder != self.home and is_package(self.files, folder):
                self._install(into, script[1] or ".", line, editable=False)
        elif re.match(r"(uv sync|poetry install|pdm install)\b", command):
            into.included.add((join(self._folder, "pyproject.toml"), False))
        elif venv := _VENV.fullmatch(command):
            into.take_python(venv[1] or venv[2])

    def _enter(self, path: str) -> None:
        parts = [part for part in path.split("/") if part not in ("", ".")][:20]
        # The path may start with the repository's own name, or with a variable for it.
        for start in range(len(parts)):
            for base in (self._folder, self.home):
                folder = self.files.inside(base, "/".join(parts[start:]))
                is_own_name = letters(parts[start]) in self.own_names and start == len(parts) - 1
                is_there = folder and self.files.is_folder(folder)
                if folder and is_there and (not is_own_name or is_package(self.files, folder)):
                    self._folder, self._clone = folder, ""
                    return
            if clone := self._clones.get(parts[start]):
                below = "/".join(parts[start + 1 :])
                self._clone = f"{clone}#subdirectory={below}"
                return
        if self._clone and parts and ".." not in parts:
            self._clone += ("" if self._clone.endswith("=") else "/") + "/".join(parts)
        else:
            self.go_home()

    def _remember_clone(self, words: list[str]) -> None:
        for place, url in enumerate(words):
            if "://" in url or url.startswith("git@"):
                name = repository_name(url)
                target = next(iter(words[place + 1 :]), "-")
                # Instructions begin by fetching the project itself, whatever its folder is called.
                is_first = not self._has_begun
                is_own = is_first and is_package(self.files, self.home)
                if not is_own and letters(name) not in (
                    *self.own_names,
                    letters(self.files.root.name),
                ):
                    self._clones[name if target.startswith("-") else target] = f"git+{url}"
                    self._perhaps_own = f"git+{url}#" if is_first else self._perhaps_own
                self._has_begun = True

    def _install(self, into: Listing, path: str, line: Line, editable: bool) -> None:
        if into.has_room(line):
            address = self._clone if self._clone and path == "." else path
            add_address(self.files, into, address, line, editable, self._folder)

    def _pip(self, into: Listing, words: list[str], line: Line) -> None:
        kept: list[str] = []
        for word in words:
            clone = self._clones.get(word.removeprefix("./").rstrip("/"), "")
            if self._clone and re.fullmatch(r"\./?(\[.*\])?", word):
                clone = self._clone
            if word.endswith(".txt") and not word.startswith("-"):
                if kept[-1:] not in (["-r"], ["--requirement"], ["-c"], ["--constraint"]):
                    kept.append("-r")  # which people forget
                is_elsewhere = self._clone and not self._clone.startswith(self._perhaps_own)
                if is_elsewhere or (kept[-1] == "-r" and is_for_developers(word)):
                    kept.pop()
                    continue
            if word.startswith(("-", "http")) or not _BLANK.search(word):
                kept.append(clone or word)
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
