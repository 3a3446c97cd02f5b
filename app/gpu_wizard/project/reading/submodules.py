"""Git submodules, which a ZIP download and a plain clone leave empty."""

import re
from collections.abc import Collection

from gpu_wizard.base import _
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.files import Files, ancestors, join


def is_empty_submodule(files: Files, name: str) -> bool:
    """Also a folder inside one."""
    nearest = next(filter(files.is_folder, [name, *ancestors(name)]), ".")
    return nearest != "." and not files.folder(nearest).entries


def empty_submodule(name: str) -> str:
    return _(
        "The folder {name} is empty. It is probably a git submodule, which a ZIP download leaves "
        "out. Download the project again with “git clone --recursive”."
    ).format(name=name)


def note_empty_submodules(files: Files, home: str, said: Collection[str]) -> None:
    """Code often reaches one through sys.path, and then no line names it."""
    text = files.start_or_empty(join(home, ".gitmodules"))
    for path in re.findall(r"(?m)^[ \t]*+path ?= ?(.+)", text)[: limits.PACKAGES]:
        folder = files.inside(home, path.strip())
        if folder and not files.folder(folder).entries and empty_submodule(folder) not in said:
            files.note(empty_submodule(folder))
