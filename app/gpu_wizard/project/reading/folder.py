"""Reads a whole folder."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from gpu_wizard.base import BadInput
from gpu_wizard.project.facts import Buildable, Line, Project
from gpu_wizard.project.reading import limits, lists
from gpu_wizard.project.reading.code import read_code
from gpu_wizard.project.reading.combining import (
    Packages,
    fill,
    install_folders,
    is_installable,
    source_folders,
    with_instructions,
)
from gpu_wizard.project.reading.dating import date_of
from gpu_wizard.project.reading.files import Files, join, parent
from gpu_wizard.project.reading.home import find_home
from gpu_wizard.project.reading.listing import Listing, LocalFolder
from gpu_wizard.project.reading.own_modules import OwnModules
from gpu_wizard.project.reading.packages import Package, find_package
from gpu_wizard.project.reading.readme import read_readme, tidied
from gpu_wizard.project.reading.submodules import note_empty_submodules
from gpu_wizard.project.reading.walking import find_code
from gpu_wizard.project.reading.working_folder import letters

_COMPILES = re.compile(r"CUDAExtension|CppExtension|cythonize|Cython\.Distutils")
_OTHER_SETUP = re.compile(r"[^-].*/(setup_\w+|\w+_setup)\.py")


def read_folder(files: Files, watched: Collection[str]) -> Project:
    project, packages = Project(files.root, files.root.name or str(files.root)), Packages(files)
    names = find_code(files)
    home = find_home(files, names)
    package = packages.at(home)
    own_names = _own_names(files, home, package)
    readmes = [
        _read_or_note(files, name, partial(read_readme, files, name, folder, own_names))
        for folder in dict.fromkeys((home, "."))
        for name in lists.readmes(files, folder)
    ]
    ranked = _ranked(files, home, package, readmes)
    written = [listing for rank, listing in ranked if rank != lists.LOCK]
    locks = [listing for rank, listing in ranked if rank == lists.LOCK]
    first = _first_that_asks([*written, *locks, *readmes])

    lead = _lead(files, first, package, readmes, home)
    buildables = install_folders(lead, packages, home)
    project.buildables = _with_unasked(files, buildables, packages, home, names)
    code = read_code(files, names, _own_modules(files, home, project.buildables), watched, home)
    notebooks = _joined(code.listings, own_names)
    if lead.needs or lead.links:
        notebooks.named_python = None  # a demonstration may have been run anywhere
    else:
        lead.file = lead.file or notebooks.file
        lead.extend(replace(notebooks, named_python=None))
    passed_over = written[:1] if first else [*written[:1], *readmes]
    for listing in passed_over:
        if not listing.asks_for_something:  # and so nothing else will say what is wrong with it
            lead.left_out += listing.left_out

    own = {buildable.name or "" for buildable in project.buildables if buildable.asked}
    if package and package.name:
        own.add(package.name)
    others = [_python_version_files(files, home), *locks, *written, *readmes, notebooks]
    fill(project, lead, [listing for listing in others if listing is not first], own)
    note_empty_submodules(files, home, {left.reason for left in project.left_out})
    project.main_list = lead.file or None
    project.imports, project.uses, project.python_files = code.imports, code.uses, len(names)
    project.date, project.dated_by = date_of(files, project.main_list, names)
    return project


def _first_that_asks(listings: Iterable[Listing]) -> Listing | None:
    return next((listing for listing in listings if listing.asks_for_something), None)


def _lead(
    files: Files, first: Listing | None, package: Package | None, readmes: list[Listing], home: str
) -> Listing:
    """The first list, with what the instructions install beside it."""
    lead = Listing(first.file if first else "")
    if first:
        lead.extend(first)
    if package and first is package.listing and is_installable(files, package):
        lead.folders.insert(0, LocalFolder(home, package.buildable().line, editable=True))
    for readme in readmes:
        if readme.asks_for_something or readme.included:
            if readme is not first:
                with_instructions(lead, readme, home)
            break
    return lead


def _joined(notebooks: list[Listing], own_names: Collection[str]) -> Listing:
    first = _first_that_asks(notebooks)
    joined = Listing(first.file if first else "")
    for listing in notebooks:
        joined.extend(listing)
    return tidied(joined, own_names)


def _own_names(files: Files, home: str, package: Package | None) -> set[str]:
    """What a README may call the project. A bare folder's name may be that of its subject."""
    names = {letters(package.name)} if package and package.name else set()
    title = letters((files.root / home).name)
    if package or title in map(letters, files.folder(home).folders):
        names.add(title)
    return names - {""}


def _read_or_note(files: Files, name: str, read: Callable[[], Listing]) -> Listing:
    try:
        return read()
    except BadInput as error:
        files.note(str(error))
        return Listing(name)


def _ranked(
    files: Files, home: str, package: Package | None, readmes: list[Listing]
) -> list[tuple[int, Listing]]:
    named = {name for readme in readmes for name, constrains in readme.included if not constrains}
    found = lists.ranked_lists(files, home, named)
    if not any(rank <= lists.CONDA for rank, _name in found):
        known = {name for _rank, name in found}
        found += [
            (lists.SIDE, name)
            for name in lists.unnamed_conda_files(files, home)
            if name not in known
        ]

    def read(name: str) -> Listing:
        return lists.read_list(files, name)[0]

    ranked = [(rank, _read_or_note(files, name, partial(read, name))) for rank, name in found]
    if package:
        ranked.append((lists.PACKAGE, package.listing))
    return sorted(ranked, key=lambda pair: pair[0])


def _with_unasked(
    files: Files, asked: dict[str, Buildable], packages: Packages, home: str, code: Sequence[str]
) -> list[Buildable]:
    found = dict(asked)
    if (package := packages.at(home)) and package.has_build_system:
        found.setdefault(home, package.buildable())
    scripts = [name for name in code if name.endswith("/setup.py") or name == "setup.py"]
    for name in [name for name in scripts if not name.startswith("-")][: limits.LISTS]:
        is_compiled = parent(name) not in found and _COMPILES.search(files.start_or_empty(name))
        if is_compiled and (package := packages.at(parent(name))):
            found[package.folder] = package.buildable(Line(name, package.name or name))
    others = []
    for name in [name for name in code if _OTHER_SETUP.fullmatch(name)][: limits.PACKAGES]:
        if parent(name) not in found and _COMPILES.search(files.start_or_empty(name)):
            with suppress(BadInput):
                if package := find_package(files, parent(name), only=name):
                    buildable = package.buildable(Line(name, package.name or name))
                    others.append(replace(buildable, script=name.rpartition("/")[2]))
    return [*found.values(), *others]


def _own_modules(files: Files, home: str, buildables: list[Buildable]) -> OwnModules:
    roots, names = [], set()
    installed = [buildable.folder for buildable in buildables if buildable.asked]
    for folder in dict.fromkeys((".", home, *installed)):
        roots += source_folders(files, folder)
        if "__init__.py" in files.folder(folder).files:
            names.add((files.root / folder).name)
    for buildable in buildables:
        names.update(name.partition(".")[0] for name in buildable.extensions)
        names.add((buildable.name or "").replace("-", "_"))
    return OwnModules(files, roots, names)


def _python_version_files(files: Files, home: str) -> Listing:
    listing = Listing("")
    for name in (".python-version", "runtime.txt"):
        text = files.start_or_empty(join(home, name))
        if found := re.search(r"(?im)^[ \t]*+(?:c?python[-@]?)?([23]\.[0-9]{1,2})\b", text):
            listing.take_python(found[1])
    return listing
