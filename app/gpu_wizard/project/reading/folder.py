"""Reads a whole folder."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from gpu_wizard.base import BadInput
from gpu_wizard.project.facts import Buildable, Line, Project
from gpu_wizard.project.reading import limits, lists
from gpu_wizard.project.reading.code import is_in_side_folder, read_code
from gpu_wizard.project.reading.combining import (
    Packages,
    fill,
    has_importable_code,
    install_folders,
    source_folders,
    with_instructions,
)
from gpu_wizard.project.reading.commands import letters
from gpu_wizard.project.reading.dating import date_of
from gpu_wizard.project.reading.files import Files, join, parent
from gpu_wizard.project.reading.listing import Listing, LocalFolder
from gpu_wizard.project.reading.own_modules import OwnModules
from gpu_wizard.project.reading.packages import Package
from gpu_wizard.project.reading.readme import read_readme, tidied

_COMPILES = re.compile(r"CUDAExtension|CppExtension|cythonize|Cython\.Distutils")


def read_folder(files: Files, watched: Collection[str]) -> Project:
    project, packages = Project(files.root, files.root.name or str(files.root)), Packages(files)
    names = files.walk()
    home = _home(files, names)
    package = packages.at(home)
    own_names = _own_names(files, home, package)
    readmes = [
        _tried(files, name, partial(read_readme, files, name, home, own_names))
        for name in lists.readmes(files, home)
    ]
    ranked = _ranked(files, home, package, readmes)
    proper = [listing for rank, listing in ranked if rank != lists.LOCK]
    locks = [listing for rank, listing in ranked if rank == lists.LOCK]
    first = next((each for each in (*proper, *locks, *readmes) if each.asks_for_something), None)

    lead = Listing(first.file if first else "")
    if first:
        lead.extend(first)
    if package and first is package.listing and _is_installable(files, package):
        lead.folders.insert(0, LocalFolder(home, package.buildable().line, editable=True))
    instructions = next(
        (each for each in readmes if each.asks_for_something or each.included), None
    )
    if instructions and instructions is not first:
        with_instructions(lead, instructions, home)
    buildables = install_folders(lead, packages, home)
    project.buildables = _with_unasked(files, buildables, packages, home, names)

    code = read_code(files, names, _own_modules(files, home, project.buildables), watched, home)
    notebooks = Listing(next((each.file for each in code.listings if each.asks_for_something), ""))
    for listing in code.listings:
        notebooks.extend(listing)
    notebooks = tidied(notebooks, own_names)
    if lead.needs or lead.links:
        notebooks.named_python = None  # a demonstration may have been run anywhere
    else:
        lead.file = lead.file or notebooks.file
        lead.extend(replace(notebooks, named_python=None))
    for listing in proper[:1] if first else (*proper[:1], *readmes):
        if not listing.asks_for_something:  # and so nothing else will say what is wrong with it
            lead.left_out += listing.left_out
    own = {each.name for each in project.buildables if each.asked} | {package and package.name}
    others = [_python_files(files, home), *locks, *proper, *readmes, notebooks]
    fill(project, lead, [each for each in others if each is not first], set(map(str, own - {None})))
    project.main_list = lead.file or None
    project.imports, project.uses, project.python_files = code.imports, code.uses, len(names)
    project.date, project.dated_by = date_of(files, project.main_list, names)
    return project


def _home(files: Files, code: Sequence[str]) -> str:
    """The project's folder, or the one below that holds its lists, as after unzipping."""
    home = "."
    for _level in range(3):
        if lists.has_lists(files, home):
            return home
        counts: dict[str, int] = {}
        for name in code:
            child, slash, _rest = name.removeprefix(f"{home}/").partition("/")
            counts[child if slash else ""] = counts.get(child if slash else "", 0) + 1
        children = sorted(
            (name for name in files.folder(home).folders if name[0] != "-"),
            key=lambda name: (-counts.get(name, 0), name),
        )
        is_wrapper = not lists.readmes(files, home) and len(counts or children) == 1
        if is_wrapper and "" not in counts and children:
            inner = join(home, children[0])
            if "__init__.py" not in files.folder(inner).files or lists.has_lists(files, inner):
                home = inner
                continue
        for child in children[:20]:
            inner = join(home, child)
            if is_in_side_folder(f"{child}/") or files.folder(inner).is_environment:
                continue
            # A lone setup.py beside other code is an extension, and not the project.
            holds_most = 2 * counts.get(child, 0) > len(code)
            if lists.ranked_lists(files, inner) or (holds_most and lists.has_lists(files, inner)):
                return inner
        break
    return home


def _own_names(files: Files, home: str, package: Package | None) -> set[str]:
    """What a README may call the project. A bare folder's name may be that of its subject."""
    names = {letters(package.name)} if package and package.name else set()
    title = letters((files.root / home).name)
    if package or title in map(letters, files.folder(home).folders):
        names.add(title)
    return names - {""}


def _tried(files: Files, name: str, read: Callable[[], Listing]) -> Listing:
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

    ranked = [(rank, _tried(files, name, partial(read, name))) for rank, name in found]
    if package:
        ranked.append((lists.PACKAGE, package.listing))
    return sorted(ranked, key=lambda pair: pair[0])


def _is_installable(files: Files, package: Package) -> bool:
    return package.has_build_system and has_importable_code(files, package)


def _with_unasked(
    files: Files, asked: dict[str, Buildable], packages: Packages, home: str, code: Sequence[str]
) -> list[Buildable]:
    found = dict(asked)
    if (package := packages.at(home)) and package.has_build_system:
        found.setdefault(home, package.buildable())
    scripts = [name for name in code if name.endswith("/setup.py") or name == "setup.py"]
    for name in [name for name in scripts if not name.startswith("-")][: limits.LISTS]:
        try:
            is_compiled = parent(name) not in found and _COMPILES.search(files.code(name))
        except BadInput:
            continue
        if is_compiled and (package := packages.at(parent(name))):
            found[package.folder] = package.buildable(Line(name, package.name or name))
    return list(found.values())


def _own_modules(files: Files, home: str, buildables: list[Buildable]) -> OwnModules:
    roots, names = [], set()
    for folder in dict.fromkeys((".", home, *(each.folder for each in buildables if each.asked))):
        roots += source_folders(files, folder)
        if "__init__.py" in files.folder(folder).files:
            names.add((files.root / folder).name)
    for buildable in buildables:
        names.update(name.partition(".")[0] for name in buildable.extensions)
        names.add((buildable.name or "").replace("-", "_"))
    return OwnModules(files, roots, names)


def _python_files(files: Files, home: str) -> Listing:
    listing = Listing("")
    for name in (".python-version", "runtime.txt"):
        if name in files.folder(home).files:
            try:
                text = files.text(join(home, name))
            except BadInput:
                continue
            if found := re.search(r"(?m)^(?:c?python[-@]?)?([23]\.[0-9]{1,2})\b", text):
                listing.take_python(found[1])
    return listing
