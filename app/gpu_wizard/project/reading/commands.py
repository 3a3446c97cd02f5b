"""Install commands, as a README or a notebook gives them. They are read, and never run."""

import re
from collections.abc import Collection
from itertools import islice, takewhile

from gpu_wizard.base import BadInput
from gpu_wizard.project.facts import Line
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.addresses import add_address, is_package
from gpu_wizard.project.reading.conda_specs import add_conda_spec
from gpu_wizard.project.reading.files import Files, join
from gpu_wizard.project.reading.listing import Listing, LocalFolder
from gpu_wizard.project.reading.pip_files import (
    PipReader,
    is_for_developers,
    split_words,
    statements,
)
from gpu_wizard.project.reading.quoting import line_of
from gpu_wizard.project.reading.values import valid_name
from gpu_wizard.project.reading.working_folder import WorkingFolder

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
_FOREIGN_WORD = re.compile(r"(?=.*[^ -~])[^./=≥≤]+")
_BLANK = re.compile(r"[${}]|<[A-Za-z]|\.\.\.|(?i:x{3}|path/to|your[_-]|package[_-]name)|\.[xX]\b")


def is_install_script(name: str) -> bool:
    stem = name.rpartition("/")[2]
    is_other = _ABOUT_DATA.search(stem) or is_for_developers(stem)
    return bool(_INSTALL_SCRIPT.fullmatch(stem)) and not is_other


def _arguments(text: str) -> list[str]:
    """Up to a word of another language, where the sentence goes on. A path may have such words."""
    return list(takewhile(lambda word: not _FOREIGN_WORD.fullmatch(word), split_words(text)))


class Shell:
    def __init__(self, files: Files, home: str, own_names: Collection[str] = ()) -> None:
        self.files, self.home = files, home
        self.place = WorkingFolder(files, home, own_names)
        self._variables: dict[str, str] = {}
        self._scripts: set[str] = set()

    def run(self, into: Listing, text: str, number: int = 0) -> None:
        text = " ".join(text[: 8 * limits.LINE_LENGTH].split()).partition(" #")[0]
        if text.startswith("(cd ") and text.endswith(")"):
            with self.place.subshell():
                self._run_each(into, text[1:-1], number)
        else:
            self._run_each(into, text, number)

    def run_script(self, into: Listing, name: str) -> None:
        """What stands under an "if" depends on the computer or on options, and only gives hints."""
        if name in self._scripts or len(self._scripts) >= limits.SHELL_SCRIPTS:
            return
        self._scripts.add(name)
        certain, uncertain, depth = Listing(name), Listing(name), 0
        with self.place.subshell():
            for number, text in islice(statements(self.files.text(name)), limits.LIST_LINES):
                depth += len(re.findall(r"(?:^|; ?)(?:if|case) ", text))
                if MIGHT_BE_COMMAND.search(text):
                    self.run(uncertain if depth > 0 else certain, text, number)
                depth -= len(re.findall(r"(?:^|; ?)(?:fi|esac)\b", text))
        certain.hints += uncertain.needs
        certain.named_python = certain.named_python or uncertain.named_python
        into.extend(certain)

    def _run_each(self, into: Listing, text: str, number: int) -> None:
        for part in _SEPARATOR.split(text):
            self.files.commands_read += 1
            if self.files.commands_read > limits.COMMANDS:
                self.files.note_limit()
                return
            if assignment := _ASSIGNMENT.fullmatch(part):
                self._variables[assignment[1]] = assignment[2]
                continue
            command = _END.split(_START.sub("", part, count=1), maxsplit=1)[0].strip()
            line = line_of(into.file, command, number)
            self._run(into, _VARIABLE.sub(self._value_of, command), line)

    def _value_of(self, variable: re.Match[str]) -> str:
        return self._variables.get(variable[1] or variable[2], variable[0])

    def _run(self, into: Listing, command: str, line: Line) -> None:
        if command.startswith(("cd ", "pushd ")):
            self.place.enter(command.partition(" ")[2].strip("\"'").replace("\\", "/"))
        elif command == "popd":
            self.place.go_home()
        elif command.startswith("git clone "):
            self.place.remember_clone(split_words(command)[2:])
        elif checkout := _CHECKOUT.fullmatch(command):
            self.place.check_out(checkout[1])
        elif pip := _PIP.fullmatch(command):
            self.place.has_begun = True
            self._pip(into, _arguments(pip[1] or pip[2]), line)
        elif conda := _CONDA.fullmatch(command):
            self._conda(into, _arguments(conda[1]), line)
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
        folder = self.files.inside(self.place.folder, path or ".")
        return folder is not None and folder != self.home and is_package(self.files, folder)

    def _follow(self, into: Listing, path: str) -> None:
        name = self.files.inside(self.place.folder, path)
        if name and not self.place.clone and self.files.is_file(name):
            try:
                self.run_script(into, name)
            except BadInput as error:
                self.files.note(str(error))

    def _sync(self, into: Listing, options: str, line: Line) -> None:
        name = join(self.place.folder, "pyproject.toml")
        is_first = (name, False) not in into.included  # later ones are for other computers
        into.included.add((name, False))
        written = re.findall(r" (?:--extras?|-E)[ =][\"']?([\w.-]+)", options)
        extras = tuple(filter(None, map(valid_name, written)))
        if is_first and extras and self.place.folder == self.home and self.files.is_file(name):
            into.folders.append(LocalFolder(self.home, line, extras=extras, only_needs=True))

    def _install(self, into: Listing, path: str, line: Line, editable: bool) -> None:
        if into.has_room(line):
            add_address(
                self.files, into, self.place.address_of(path), line, editable, self.place.folder
            )

    def _pip(self, into: Listing, words: list[str], line: Line) -> None:
        kept: list[str] = []
        for word in words:
            if word.endswith(".txt") and not word.startswith("-"):
                if kept[-1:] not in (["-r"], ["--requirement"], ["-c"], ["--constraint"]):
                    kept.append("-r")  # which people forget
                if self.place.is_elsewhere or (kept[-1] == "-r" and is_for_developers(word)):
                    kept.pop()
                    continue
            if word.startswith(("-", "http")) or not _BLANK.search(word):
                kept.append(self.place.address_of(word))
            elif kept and kept[-1] in ("-r", "-e", "-f", "-i", "--index-url", "--extra-index-url"):
                kept.pop()
            elif "==" in word and (name := valid_name(word.partition("==")[0])):
                kept.append(name)  # only the version is a blank, as in "torch==x.x"
        if kept and re.search(r"\w\.$", kept[-1]):  # a sentence's full stop
            kept[-1] = kept[-1][:-1]
        PipReader(self.files, into, self._base_for(kept)).take_arguments(kept, line)

    def _base_for(self, words: list[str]) -> str:
        """READMEs often forget to go back up."""
        for word in words:
            if word.endswith(".txt") and not self.files.is_file(join(self.place.folder, word)):
                return self.home
        return self.place.folder

    def _conda(self, into: Listing, words: list[str], line: Line) -> None:
        remaining = iter(words)
        for word in remaining:
            option, _equals, value = word.partition("=")
            if option in ("-f", "--file"):
                if name := self.files.inside(self.place.folder, value or next(remaining, "")):
                    into.included.add((name, False))
            elif word in _CONDA_VALUES:
                next(remaining, "")
            elif not word.startswith("-") and not _BLANK.search(word) and into.has_room(line):
                add_conda_spec(into, word, line)
