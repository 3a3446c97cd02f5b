"""The lists in pyproject.toml (the standard's, Poetry's and uv's) and in a Pipfile."""

import re
from dataclasses import dataclass
from typing import Any

from gpu_wizard.base import numbers
from gpu_wizard.base.text import parse_toml
from gpu_wizard.project.facts import Line
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.addresses import add_address, add_index
from gpu_wizard.project.reading.files import Files, parent
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.pip_files import PipReader
from gpu_wizard.project.reading.pip_lines import add_requirement
from gpu_wizard.project.reading.quoting import line_of, number_of
from gpu_wizard.project.reading.values import items, parse_requirement, table, texts, valid_name

_PYPI = re.compile(r"https?://pypi\.(python\.)?org/")
_POETRY_LIMIT = re.compile(r"(\^|~=?|[<>=!]=?)? ?([0-9*][\w.*+!-]*)")


def load_toml(files: Files, name: str, text: str) -> dict[str, Any]:
    if len(text) > limits.PARSED_BYTES:
        raise files.too_large(name, limits.PARSED_BYTES)
    try:
        return parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise files.unreadable(name, error) from None


@dataclass
class TomlFile:
    files: Files
    name: str

    def __post_init__(self) -> None:
        self.text = self.files.text(self.name)
        self.data = load_toml(self.files, self.name, self.text)
        sources = table(self.data, "tool", "uv", "sources")
        self._sources = {valid_name(name): source for name, source in sources.items()}
        self._lines_left = 2 * limits.LIST_LINES  # of all its extras together

    def dependencies(self) -> Listing:
        project, tool = table(self.data, "project"), table(self.data, "tool")
        listing = self._listing(project.get("dependencies"))
        self._include(listing, table(tool, "setuptools", "dynamic", "dependencies").get("file"))
        hatch = table(tool, "hatch", "metadata", "hooks", "requirements_txt")
        self._include(listing, hatch.get("files") or hatch.get("filename"))
        listing.allow_python(next(iter(texts(project.get("requires-python"))), ""))
        for name, value in table(tool, "poetry", "dependencies").items():
            if name.lower() == "python":
                listing.allow_python(poetry_range(next(iter(texts(value)), "")))
            elif "dependencies" not in project and not table(value).get("optional"):
                self.add_entry(listing, name, value)
        uv = table(tool, "uv")
        listing.constraints += self._listing(uv.get("constraint-dependencies")).needs
        self.add_indexes(listing, uv.get("index"), table(tool, "poetry").get("source"))
        for key in ("index-url", "extra-index-url", "find-links"):
            self.add_indexes(listing, [{"url": url} for url in texts(uv.get(key))])
        return listing

    def extras(self) -> dict[str, Listing]:
        optional = table(self.data, "project", "optional-dependencies")
        extras = {name: self._listing(lines) for name, lines in optional.items()}
        dynamic = table(self.data, "tool", "setuptools", "dynamic", "optional-dependencies")
        for name, value in dynamic.items():
            self._include(extras.setdefault(name, Listing(self.name)), table(value).get("file"))
        poetry = table(self.data, "tool", "poetry")
        entries = {valid_name(name): value for name, value in table(poetry, "dependencies").items()}
        for name, members in table(poetry, "extras").items():
            for member in texts(members):
                listing = extras.setdefault(name, Listing(self.name))
                self.add_entry(listing, member, entries.get(valid_name(member), "*"))
        return extras

    def add_indexes(self, into: Listing, *sources: object) -> None:
        for source in (source for group in sources for source in items(group)):
            for url in texts(table(source).get("url")):
                if not _PYPI.match(url):
                    add_index(into, url)

    def add_entry(self, into: Listing, name: str, value: object) -> None:
        """`name = "^1.2"` or `name = {git = "..."}`, as Poetry and Pipenv write them."""
        for choice in items(value):
            entry = choice if isinstance(choice, dict) else {"version": choice}
            version = next(iter(texts(entry.get("version"))), "*")
            if line := self._line(f'{name} = "{version}"', name):
                add_entry(self.files, into, name, entry | {"version": poetry_range(version)}, line)

    def _line(self, text: str, start: str) -> Line | None:
        self._lines_left -= 1
        if self._lines_left < 0:
            self.files.note_limit()
            return None
        return line_of(self.name, text, number_of(self.text, start))

    def _listing(self, lines: object) -> Listing:
        listing = Listing(self.name)
        for text in texts(lines):
            if not (line := self._line(text, text)):
                break
            parsed = parse_requirement(text) if self._sources else None
            sources = [table(source) for source in items(parsed and self._sources.get(parsed.name))]
            if parsed and (placed := [source for source in sources if address_of(source)]):
                for source in placed:
                    given = {"extras": sorted(parsed.extras), "marker": str(parsed.marker or "")}
                    add_entry(self.files, listing, parsed.name, given | source, line)
            elif parsed and any(source.get("workspace") for source in sources):
                self._add_member(listing, parsed.name, line)
            else:
                add_requirement(self.files, listing, text, line)
        return listing

    def _add_member(self, into: Listing, name: str, line: Line) -> None:
        """A package of uv's workspace, whose folder is usually named after it."""
        home, path = parent(self.name), name
        for pattern in texts(table(self.data, "tool", "uv", "workspace").get("members"))[:20]:
            for spelling in (name, name.replace("-", "_")):
                folder = self.files.inside(home, pattern.replace("*", spelling))
                if folder and folder.endswith(spelling) and self.files.is_folder(folder):
                    path = pattern.replace("*", spelling)
        add_address(self.files, into, f"./{path}", line, editable=True, base=home)

    def _include(self, into: Listing, names: object) -> None:
        for name in texts(names):
            if line := self._line(name, name):
                PipReader(self.files, into).include(name, line)


def read_pipfile(files: Files, name: str) -> Listing:
    file, listing = TomlFile(files, name), Listing(name)
    for package, value in table(file.data, "packages").items():
        file.add_entry(listing, package, value)
    file.add_indexes(listing, file.data.get("source"))
    for version in table(file.data, "requires").values():
        listing.take_python(next(iter(texts(version)), ""))
    return listing


def address_of(entry: dict[str, Any]) -> str:
    words = {key: value for key, value in entry.items() if isinstance(value, str)}
    if "git" not in words:
        return words.get("url") or words.get("file") or words.get("path", "")
    revision = next((words[key] for key in ("rev", "ref", "tag", "branch") if words.get(key)), "")
    address = "git+" + words["git"].removeprefix("git+") + (f"@{revision}" if revision else "")
    subdirectory = words.get("subdirectory")
    return f"{address}#subdirectory={subdirectory}" if subdirectory else address


def add_entry(files: Files, into: Listing, name: str, entry: dict[str, Any], line: Line) -> None:
    conditions = [
        f"({text})" for key in ("marker", "markers") for text in texts(entry.get(key)) if text
    ]
    for platform in texts(entry.get("platform")):
        conditions.append(f'sys_platform == "{platform}"')
    conditions += (f"sys_platform {test}" for test in texts(entry.get("sys_platform")))
    for allowed in texts(entry.get("python")):
        for operator, version in re.findall(r"([<>=!~]=?)([^,]+)", poetry_range(allowed)):
            key = "python_version" if version.count(".") < 2 else "python_full_version"
            conditions.append(f'{key} {operator} "{version}"')
    marker = f" ; {' and '.join(conditions)}" if conditions else ""
    extras = f"[{','.join(texts(entry.get('extras')))}]" if entry.get("extras") else ""
    if not valid_name(name):
        into.leave_out(line)
    elif address := address_of(entry):
        line = line_of(line.file, f"{name} @ {address}", line.number)
        editable = bool(entry.get("editable") or entry.get("develop"))
        if into.has_room(line):
            add_address(files, into, f"{name}{extras} @ {address}{marker}", line, editable)
    else:
        version = "".join(texts(entry.get("version"))).removeprefix("*")
        add_requirement(files, into, f"{name}{extras}{version}{marker}", line)


def poetry_range(written: str) -> str:
    """As pip writes it. Of alternatives the last counts, since pip has no "or"."""
    text = written[: limits.LINE_LENGTH].split("|")[-1].strip()
    if _POETRY_LIMIT.sub("", text).strip(", "):
        return f"=={text}"  # for the requirement's parser to refuse
    parts = []
    for operator, version in _POETRY_LIMIT.findall(text):
        if version == "*":
            continue
        if operator in ("^", "~") and (release := numbers(version)):
            first = next((place for place, part in enumerate(release) if part), len(release) - 1)
            place = first if operator == "^" else min(1, len(release) - 1)
            ceiling = ".".join(map(str, (*release[:place], release[place] + 1)))
            parts += [f">={version.partition('+')[0].removesuffix('.*')}", f"<{ceiling}"]
        else:
            parts.append(("==" if operator in ("", "=") else operator) + version)
    return ",".join(parts)
