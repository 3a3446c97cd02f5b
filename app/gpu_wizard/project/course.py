"""Course profiles: a teacher's few lines of TOML, read as people really save them."""

import difflib
import re
import sys
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpu_wizard.base import BadInput, _
from gpu_wizard.base.text import MistakeInFile, cannot_read, parse_toml, read_user_file
from gpu_wizard.catalog import Catalog
from gpu_wizard.choose.names import environment_name, framework_name, parse_spec, python_minor
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Spec
from gpu_wizard.project import requirements

FILE_NAME = "course.toml"
FORMAT = 1

_SWITCHES = ("jupyter", "registries_only")
_WHAT = ("framework", "frameworks", "version", "python", "packages", "requirements")
_KEYS = ("format", "name", "environment", *_WHAT, "mirror", "pack", *_SWITCHES)


@dataclass(frozen=True)
class Course:
    name: str
    spec: Spec
    mirrors: tuple[str, ...] = ()
    pack: Path | None = None


def beside_the_app() -> Path | None:
    """In the packaged app's folder, or in the one that holds it."""
    if not getattr(sys, "frozen", False):
        return None
    folders = Path(sys.executable).parents[: 4 if sys.platform == "darwin" else 2]
    # Notepad adds ".txt" unasked.
    paths = (folder / name for folder in folders for name in (FILE_NAME, f"{FILE_NAME}.txt"))
    return next(filter(Path.is_file, paths), None)


def load_course(path: Path, catalog: Catalog) -> Course:
    text = read_user_file(path)
    lines = text.rstrip().split("\n")
    try:
        table = parse_toml(text)
        repr(table)  # raises for a number too long, or lists too deep, to be made into text
    except tomllib.TOMLDecodeError as error:
        reason, _at, place = str(error).rpartition(" (at ")
        found = re.match(r"line (\d+)", place)
        number = min(int(found[1]), len(lines)) if found else len(lines)
        mistake = BadInput(reason, _syntax_advice(lines[number - 1]))
        raise MistakeInFile.at(path, number, mistake) from None
    except (ValueError, RecursionError) as error:
        raise cannot_read(path, error) from None
    reader = _Reader(path, catalog)
    for key, value in table.items():
        try:
            reader.take(key, value)
        except BadInput as error:
            raise MistakeInFile.at(path, _line_of(key, lines), error) from None
    return reader.course()


def _line_of(key: str, lines: list[str]) -> int:
    keys = (re.split(r"""[=.\]"']""", line.lstrip(" \t[\"'"), maxsplit=1)[0] for line in lines)
    return next((number for number, found in enumerate(keys, 1) if found.strip() == key), 1)


class _Reader:
    def __init__(self, path: Path, catalog: Catalog) -> None:
        self._path, self._catalog = path, catalog
        self._words: list[str] = []
        self._listed = requirements.Listed()
        self._values: dict[str, Any] = {"mirror": []}

    def take(self, written: str, value: Any) -> None:
        key = written.strip().lower().replace("-", "_")
        if key in ("framework", "frameworks"):
            words = _texts(value)
            if isinstance(value, dict):
                words = [_word(name, version) for name, version in value.items()]
            parse_spec(words, self._catalog)
            self._words += words
        elif key == "packages":
            self._listed.packages += map(requirements.requirement, _texts(value))
        elif key == "requirements":
            for name in value if isinstance(value, list) else [value]:
                requirements.read_requirements(self._beside(_one_text(written, name)), self._listed)
        elif key == "mirror":
            if isinstance(value, dict):
                value = [f"{source}={url}" for source, url in value.items()]
            self._values[key] = _texts(value)
            Network().with_mirrors(self._values[key])
        elif key in _SWITCHES and str(value).lower() not in ("true", "false", "yes", "no"):
            raise BadInput(_("“{key}” should be true or false.").format(key=written))
        elif key == "format" and str(value) != str(FORMAT):
            if isinstance(value, int) and value > FORMAT:
                message = _("{path} was saved by a newer version of GPU Wizard.")
                raise BadInput(message.format(path=self._path.name))
            raise BadInput(_("“format” should be {number}.").format(number=FORMAT))
        elif key in _KEYS:
            self._values[key] = _one_text(written, value)
            if key == "python":  # parsed here too, so that a mistake gets its line
                python_minor(self._values[key])
            elif key == "environment":
                environment_name(self._values[key])
            elif key == "version":
                parse_spec([f"{self._catalog.usual.name}=={value}"], self._catalog)
        else:
            self._take_framework(written, value)

    def course(self) -> Course:
        values, words, catalog = self._values, list(self._words), self._catalog
        if "version" in values:
            if len(words) != 1:
                message = _(
                    "In {path}, “version” can only be used when there is exactly one framework."
                )
                remedy = _('Write the version after each name, such as "torch==2.1".')
                raise BadInput(message.format(path=self._path), remedy)
            words.append(f"{parse_spec(words, catalog).requests[0].framework}=={values['version']}")
        named_python = values.get("python", self._listed.python)
        python = python_minor(named_python) if named_python else None
        spec = parse_spec(words, catalog, python) if words else Spec((), python)
        spec = requirements.completed(spec, self._listed, catalog)
        if not spec.requests and "pack" not in values:
            remedy = _('Add a line such as: frameworks = ["torch"]')
            raise BadInput(
                _("{path} does not list any frameworks.").format(path=self._path), remedy
            )
        switches: dict[str, Any] = {
            key: values[key].lower() in ("true", "yes") for key in _SWITCHES if key in values
        }
        spec = replace(spec, **switches)
        if "environment" in values:
            spec = spec.named(environment_name(values["environment"]))
        pack = self._beside(values["pack"]) if "pack" in values else None
        return Course(values.get("name", self._path.stem), spec, tuple(values["mirror"]), pack)

    def _take_framework(self, name: str, value: Any) -> None:
        """Both `torch = 2.1` and a table `[torch]` with a version."""
        try:
            framework_name(name, self._catalog)
        except BadInput:
            close = difflib.get_close_matches(name.lower()[:40], _KEYS, n=1)
            if close:
                message = _("There is no setting called “{key}”.").format(key=name)
                raise BadInput(message, _("Did you mean “{name}”?").format(name=close[0])) from None
            raise
        self.take("frameworks", {name: value})

    def _beside(self, name: str) -> Path:
        return (self._path.parent / name.replace("\\", "/")).absolute()


def _one_text(key: str, value: Any) -> str:
    text = str(value).strip()
    if isinstance(value, list | dict) or not text:
        raise BadInput(_("“{key}” should have one value, in quotes.").format(key=key))
    if re.search(r"[\0-\x1f]", text):  # TOML reads the \t of "..\torch" as a tab
        raise BadInput(
            _("The wizard did not understand “{word}”.").format(word=key), _syntax_advice("\\")
        )
    return text


def _word(name: str, version: Any) -> str:
    if isinstance(version, dict):
        if stray := [key for key in version if key.lower() != "version"]:
            raise BadInput(_("Move “{key}” above the first [table] heading.").format(key=stray[0]))
        version = next(iter(version.values()), "")
    text = str(version).strip().lstrip("=")
    return name if text.lower() in ("", "*", "true", "latest", "any") else f"{name}=={text}"


def _texts(value: Any) -> list[str]:
    if isinstance(value, list):
        return [str(item).strip() for item in value]
    return [part.strip() for part in re.split(r"[,，](?!\s*[<>=!~])", str(value)) if part.strip()]


def _syntax_advice(line: str) -> str:
    if line.startswith("```"):
        return _("Delete the lines that begin with ```.")
    if re.search("[“”\u2018\u2019，\uff1d]", line):
        return _("Switch to an English keyboard and retype the quotes, commas and equals signs.")
    if "\\" in line:
        return _("Write paths with / instead of \\.")
    return _("Write each setting as name = value, with text and versions in quotes.")
