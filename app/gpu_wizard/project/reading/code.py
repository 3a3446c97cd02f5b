"""What a project's scripts and notebooks import, use and install."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from gpu_wizard.base import BadInput
from gpu_wizard.project.facts import Import, Line
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.commands import Shell
from gpu_wizard.project.reading.files import Files, parent
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.notebooks import read_notebook
from gpu_wizard.project.reading.own_modules import STANDARD, OwnModules
from gpu_wizard.project.reading.source import ALWAYS, GUARDED, SOMETIMES, TESTED, Imported, Source
from gpu_wizard.project.reading.uses import Uses

_SIDE_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:(?:unit_?)?tests?|testing|docs?|examples?|demos?|samples|tutorials?|bench(?:marks?)?"
    r"|(?:third|3rd)[_-]?party|extern(?:al)?s?|vendor(?:ed)?|submodules|deploy(?:ment)?|docker"
    r"|legacy|deprecated|contrib|build)/"
)
_TOOLING = ("setup.py", "conftest.py", "noxfile.py", "versioneer.py")
_USES: dict[int, Literal["always", "sometimes", "guarded"]] = {
    ALWAYS: "always",
    SOMETIMES: "sometimes",
    TESTED: "sometimes",
    GUARDED: "guarded",
}


@dataclass
class Code:
    imports: list[Import] = field(default_factory=list)
    uses: dict[str, Line] = field(default_factory=dict)
    listings: list[Listing] = field(default_factory=list)  # of the main notebooks' commands


@dataclass
class _Scanned:
    file: str
    imports: list[Imported]
    is_side: bool
    is_script: bool


def is_in_side_folder(name: str) -> bool:
    return bool(_SIDE_FOLDER.search(name))


def read_code(
    files: Files, names: Sequence[str], own: OwnModules, watched: Collection[str], home: str
) -> Code:
    tooling = {name for name in names if name.rpartition("/")[2] in _TOOLING}
    side = tooling | {name for name in names if is_in_side_folder(name.removeprefix(f"{home}/"))}
    if all(name in side or name.endswith("__init__.py") for name in names):
        side = tooling
    code, uses, scanned = Code(), Uses(watched), []
    import_count = 0
    main_first = sorted(names, key=lambda name: name in side)
    for count, name in enumerate(main_first):
        is_full = import_count > limits.IMPORTS or files.bytes_read > limits.TOTAL_BYTES
        if is_full or count >= limits.CODE_FILES:
            files.note_limit()
            break
        try:
            text = _text(files, name, [] if name in side else code.listings)
        except BadInput as error:
            if files.may_leave:  # it is the one file that the user chose
                raise
            files.note(str(error))
            continue
        if "import" not in text:
            continue
        source = Source(text)
        imports = list(islice(source.imports(), limits.FILE_IMPORTS))
        import_count += len(imports)
        if "sys.path" in source.code or "addsitedir" in source.code:
            own.follow_path_changes(name, text)
        stem = name.rpartition("/")[2].removesuffix(".py")
        if any(imported.module.partition(".")[0] == stem for imported in imports):
            own.wrappers.add(name)
        if watched and name not in side:
            uses.search(name, source, imports)
        outer = [found for found in imports if found.module.partition(".")[0] not in STANDARD]
        is_script = "__main__" in text or name.endswith(".ipynb") or "print " in source.code
        scanned.append(_Scanned(name, outer, name in side, is_script))
    code.imports, code.uses = _third_party(scanned, own), uses.found
    return code


def _text(files: Files, name: str, listings: list[Listing]) -> str:
    if not name.lower().endswith(".ipynb"):
        return files.code(name, is_listed=True)
    notebook, listing = read_notebook(files, name), Listing(name)
    if len(listings) < limits.LISTS:
        shell = Shell(files, parent(name))
        for command in notebook.commands[: limits.LISTS]:
            shell.run(listing, command)
        listing.take_python(notebook.python)
        listings.append(listing)
    return notebook.code


def _third_party(scanned: list[_Scanned], own: OwnModules) -> list[Import]:
    strongest: dict[str, tuple[int, str]] = {}
    users: dict[str, set[str]] = {}
    submodules: dict[str, set[str]] = {}
    for source in scanned:
        for imported in source.imports:
            if own.has(imported, source.file, source.is_script):
                continue
            top = imported.module.partition(".")[0]
            certainty = max(imported.certainty, SOMETIMES if source.is_side else ALWAYS)
            if top not in strongest or certainty < strongest[top][0]:
                strongest[top] = (certainty, source.file)
            users.setdefault(top, set()).add(source.file)
            if certainty == ALWAYS and imported.module != top:
                submodules.setdefault(top, set()).add(imported.module)
    return [
        Import(top, file, _USES[certainty], len(users[top]), tuple(sorted(submodules.get(top, ()))))
        for top, (certainty, file) in sorted(strongest.items())
    ]
