"""Reads one file that the user chose, and whatever it includes."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from gpu_wizard.base import BadInput, _
from gpu_wizard.project.facts import Project
from gpu_wizard.project.reading.code import read_code
from gpu_wizard.project.reading.combining import Packages, fill, install_folders, is_installable
from gpu_wizard.project.reading.dating import date_of
from gpu_wizard.project.reading.files import CODE, Files
from gpu_wizard.project.reading.listing import Listing, LocalFolder, not_understood
from gpu_wizard.project.reading.lists import read_list
from gpu_wizard.project.reading.own_modules import OwnModules
from gpu_wizard.project.reading.pip_lines import add_requirement
from gpu_wizard.project.reading.quoting import line_of
from gpu_wizard.project.reading.readme import tidied
from gpu_wizard.project.reading.toml_lists import load_toml
from gpu_wizard.project.reading.values import texts

# The standard's way for a script to list its own needs.
_SCRIPT_BLOCK = re.compile(r"(?m)^# /// script\n((?>#(?! ///).*\n){0,500}+)# ///$")


def read_single_file(files: Files, name: str, watched: Collection[str]) -> Project:
    project, packages = Project(files.root, files.root.name or name), Packages(files)
    lead, own = Listing(name), set[str]()
    if name.lower().endswith(CODE) and name != "setup.py":
        code = read_code(files, [name], OwnModules(files, [".", "src"], ()), watched, ".")
        project.name, project.python_files = PurePosixPath(name).stem, 1
        project.imports, project.uses = code.imports, code.uses
        lead = tidied(code.listings[0], ()) if code.listings else _script_block(files, name)
    else:
        listing, package = read_list(files, name)
        _check_understood(files, listing, is_package=package is not None)
        lead.extend(listing)
        if package:
            own.add(package.name or "")
            whole = packages.at(".")  # how it is built may be said in the file beside it
            if whole and is_installable(files, whole):
                lead.folders.insert(0, LocalFolder(".", package.buildable().line, editable=True))
    project.buildables = list(install_folders(lead, packages, ".").values())
    own.update(buildable.name or "" for buildable in project.buildables)
    fill(project, lead, [], own)
    project.main_list = name if lead.asks_for_something or not project.python_files else None
    project.date, project.dated_by = date_of(files, name, [name])
    return project


def _check_understood(files: Files, listing: Listing, is_package: bool) -> None:
    unclear = sum(left.reason == not_understood() for left in listing.left_out)
    clear = len(listing.needs) + len(listing.links) + len(listing.folders)
    clear += len(listing.left_out) - unclear + len(listing.hints)
    if is_package and not clear and files.notes:
        raise BadInput(files.notes[0])
    if not is_package and (not clear or unclear > 2 * clear):
        message = _("The wizard found no list of packages in {name}.").format(name=listing.file)
        raise BadInput(message, _("Choose the project’s whole folder instead."))


def _script_block(files: Files, name: str) -> Listing:
    listing = Listing(name)
    if block := _SCRIPT_BLOCK.search(files.code(name)[:20_000]):
        settings = load_toml(files, name, re.sub(r"(?m)^# ?", "", block[1]))
        listing.allow_python("".join(texts(settings.get("requires-python"))))
        for text in texts(settings.get("dependencies")):
            add_requirement(files, listing, text, line_of(name, text))
    return listing
