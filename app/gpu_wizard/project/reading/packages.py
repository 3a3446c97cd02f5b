"""A folder that makes a package: what it is called, what it needs, and what it compiles."""

import configparser
import re
from dataclasses import dataclass, field, replace

from gpu_wizard.base import BadInput, _
from gpu_wizard.model.project import Compiles
from gpu_wizard.project.facts import Buildable, Line, Need
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.files import Files, join
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.pip_files import PipReader
from gpu_wizard.project.reading.quoting import line_of, number_of
from gpu_wizard.project.reading.setup_script import read_setup_script
from gpu_wizard.project.reading.setup_values import ListFile, Value, as_items
from gpu_wizard.project.reading.toml_lists import TomlFile
from gpu_wizard.project.reading.values import (
    parse_requirement,
    table,
    texts,
    valid_name,
    valid_version,
)

PACKAGE_LISTS = ("pyproject.toml", "setup.cfg", "setup.py")
_COMPILING_BACKEND = re.compile(
    r"scikit.build|skbuild|meson|maturin|cmake|setuptools.rust|sipbuild"
)


@dataclass
class Package:
    folder: str
    file: str = ""  # the first that describes it
    name: str | None = None
    version: str | None = None
    listing: Listing = field(default_factory=lambda: Listing(""))
    extras: dict[str, Listing] = field(default_factory=dict)
    tools: list[str] = field(default_factory=list)
    compiles: Compiles = "nothing"
    extensions: list[str] = field(default_factory=list)
    has_build_system: bool = False

    def buildable(self, line: Line | None = None) -> Buildable:
        needs = list(self.listing.needs)
        for extra, listing in self.extras.items():
            needs += _with_marker(listing.needs, f'extra == "{extra}"')
        tools = filter(None, (parse_requirement(tool.strip()) for tool in self.tools[:100]))
        return Buildable(
            self.folder,
            line or Line(self.file, self.name or self.file),
            self.name,
            self.version,
            tuple(needs),
            tuple(dict.fromkeys(map(str, tools))),
            self.compiles,
            tuple(self.extensions),
        )

    def describe(self, file: str, name: object, version: object, listing: Listing) -> None:
        """An earlier file's word stands."""
        self.file = self.file or file
        self.name = self.name or valid_name(name)
        self.version = self.version or valid_version(version)
        python = self.listing.python or listing.python
        if not self.listing.asks_for_something and (listing.lines_read or not self.listing.file):
            self.listing = listing
        self.listing.python = python

    def add_extra(self, written: str, listing: Listing) -> None:
        """setuptools also takes "extra:marker", and ":marker" for what is always needed there."""
        extra, _colon, marker = written.partition(":")
        if marker:
            listing.needs = _with_marker(listing.needs, marker)
        if not extra:
            self.listing.extend(listing)
        elif name := valid_name(extra):
            self.extras.setdefault(name, Listing(listing.file)).extend(listing)


def _with_marker(needs: list[Need], marker: str) -> list[Need]:
    marked = []
    for need in needs:
        plain, _semicolon, earlier = str(need.requirement).partition(";")
        both = f"({earlier}) and ({marker})" if earlier else marker
        if parsed := parse_requirement(f"{plain}; {both}"):
            marked.append(replace(need, requirement=parsed))
    return marked


def find_package(files: Files, folder: str, only: str = "") -> Package | None:
    """With `only`, that one file is read, and a mistake in it is raised."""
    package = Package(folder)
    if only:
        _read(files, only, package)
    else:
        for name in filter(files.is_file, (join(folder, name) for name in PACKAGE_LISTS)):
            try:
                _read(files, name, package)
            except BadInput as error:
                files.note(str(error))
    if package.compiles == "c" and _cmake_builds_for_gpu(files, folder):
        package.compiles = "gpu"
    return package if package.file else None


def _read(files: Files, name: str, package: Package) -> None:
    if name.endswith(".py"):
        _read_script(files, name, package)
    elif name.endswith(".cfg"):
        _read_cfg(files, name, package)
    else:
        _read_pyproject(files, name, package)


def _read_pyproject(files: Files, name: str, package: Package) -> None:
    file = TomlFile(files, name)
    build, tool = table(file.data, "build-system"), table(file.data, "tool")
    package.tools += texts(build.get("requires"))
    backend = " ".join([*texts(build.get("build-backend")), *package.tools])
    modules = table(tool, "setuptools").get("ext-modules")
    if _COMPILING_BACKEND.search(backend) or modules or table(tool, "poetry").get("build"):
        package.compiles = "c"
    if about := table(tool, "poetry") | table(file.data, "project"):
        is_package = table(tool, "uv").get("package", about.get("package-mode", bool(build)))
        package.has_build_system = is_package is not False
        if not build and "setuptools" in tool:
            package.has_build_system = True
        package.describe(name, about.get("name"), about.get("version"), file.dependencies())
        for extra, listing in file.extras().items():
            package.add_extra(extra, listing)


def _read_cfg(files: Files, name: str, package: Package) -> None:
    text, parser = files.text(name), configparser.RawConfigParser(strict=False)
    # The parser's time grows with the square of a gap's length, and of the number of mistakes.
    lines = re.sub(r"(?<=\S)[^\S\n]+", " ", text).split("\n")
    if len(lines) > limits.LIST_LINES:
        raise files.unreadable(name, _("it is too long"))
    try:
        parser.read_file(lines, name)
    except (configparser.Error, AttributeError) as error:  # the second, for a stray indented line
        raise files.unreadable(name, error) from None
    sections = {title: dict(parser[title]) for title in parser.sections()[:100]}
    about = sections.get("metadata", {})
    options = {key.replace("-", "_"): value for key, value in sections.get("options", {}).items()}
    if "name" not in about and not options:
        return

    def listed(value: str) -> Listing:
        if value.startswith("file:"):
            paths = value.removeprefix("file:").split(",")
            return _listing(files, name, text, [ListFile(path.strip()) for path in paths])
        return _listing(files, name, text, value)

    listing = listed(options.get("install_requires", ""))
    listing.allow_python(options.get("python_requires", ""))
    package.describe(name, about.get("name"), about.get("version"), listing)
    package.has_build_system = package.has_build_system or bool(package.tools)
    package.tools += options.get("setup_requires", "").splitlines()
    for extra, value in list(sections.get("options.extras_require", {}).items())[:100]:
        package.add_extra(extra, listed(value))


def _read_script(files: Files, name: str, package: Package) -> None:
    script = read_setup_script(files, name)
    if not script.is_for_setuptools:
        return
    given = script.arguments
    listing = _listing(files, name, script.text, given.get("install_requires"))
    listing.allow_python("".join(texts(given.get("python_requires"))))
    package.describe(name, given.get("name"), given.get("version"), listing)
    package.has_build_system = True
    package.tools += texts(given.get("setup_requires"))
    declared = {re.split(r"[^\w-]", tool.strip().lower())[0] for tool in package.tools}
    package.tools += [tool for tool in script.tools if tool not in declared]
    package.extensions = script.extensions
    if script.compiles != "nothing" or "skbuild" in script.text:
        package.compiles = "gpu" if script.compiles == "gpu" else "c"
    lines_left = 2 * limits.LIST_LINES
    for extra, value in table(given.get("extras_require")).items():
        if lines_left > 0:
            listing = _listing(files, name, script.text, value)
            lines_left -= listing.lines_read + 1
            package.add_extra(extra, listing)


def _listing(files: Files, name: str, source: str, value: Value) -> Listing:
    listing = Listing(name)
    pip = PipReader(files, listing)
    for item in as_items(value):
        if isinstance(item, ListFile):
            pip.include(item.path, line_of(name, item.path, number_of(source, item.path)))
            continue
        for written in item.splitlines():
            if listing.lines_read > limits.LIST_LINES:
                return listing
            if text := re.sub(r"(^|\s)#.*", "", written).strip():
                pip.take(text, line_of(name, text, number_of(source, text)))
    return listing


def _cmake_builds_for_gpu(files: Files, folder: str) -> bool:
    text = files.start_or_empty(join(folder, "CMakeLists.txt"))
    # One that is indented stands under an "if", and so can be done without.
    return bool(re.search(r"(?im)^(project|enable_language) ?\([^)]{0,200}\bCUDA\b", text))
