"""Reads a project: its lists, its code and its date. Nothing in it is run."""

import os
from collections.abc import Collection
from pathlib import Path

from gpu_wizard.base.text import cannot_read
from gpu_wizard.project.facts import Buildable, Project
from gpu_wizard.project.reading.files import Files
from gpu_wizard.project.reading.folder import read_folder
from gpu_wizard.project.reading.metadata import with_metadata
from gpu_wizard.project.reading.packages import find_package
from gpu_wizard.project.reading.single_file import read_single_file


def read_project(path: Path, watched: Collection[str] = ()) -> Project:
    """A folder, or one file. `watched` are the dotted names to look for in its code."""
    try:
        path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps the name that the user sees)
        path.stat()
        if is_folder := path.is_dir():
            os.scandir(path).close()
    except (OSError, ValueError) as error:
        raise cannot_read(path, error) from None
    if is_folder:
        files = Files(path)
        project = read_folder(files, watched)
    else:
        files = Files(path.parent, may_leave=True)
        project = read_single_file(files, path.name, watched)
    project.name = "".join(filter(str.isprintable, project.name)).lstrip("- ") or "project"
    project.notes = files.notes
    return project


def read_package(folder: Path) -> Buildable | None:
    """An unpacked source package or a cloned repository, without looking at its code."""
    files = Files(folder)
    package = find_package(files, ".")
    return with_metadata(files, package) if package else None
