"""Finds where in a dropped folder the project really starts."""

from collections import Counter
from collections.abc import Sequence

from gpu_wizard.project.reading import lists
from gpu_wizard.project.reading.code import is_in_side_folder
from gpu_wizard.project.reading.files import Files, join


def find_home(files: Files, code: Sequence[str]) -> str:
    """The project's folder, or the one below that holds its lists, as after unzipping."""
    home = "."
    for _level in range(3):
        if lists.has_lists(files, home):
            break
        counts = Counter(_top_folder(name.removeprefix(f"{home}/")) for name in code)
        children = sorted(
            (name for name in files.folder(home).folders if name[0] != "-"),
            key=lambda name: (-counts[name], name),
        )
        if not (children and _is_wrapper(files, home, children, counts)):
            return _folder_with_lists(files, home, children, counts) or home
        home = join(home, children[0])
    return home


def _top_folder(name: str) -> str:
    return name.partition("/")[0] if "/" in name else "."


def _is_wrapper(files: Files, home: str, children: list[str], counts: Counter[str]) -> bool:
    if lists.readmes(files, home) or counts["."] or len(counts or children) != 1:
        return False
    inner = join(home, children[0])
    return "__init__.py" not in files.folder(inner).files or lists.has_lists(files, inner)


def _folder_with_lists(
    files: Files, home: str, children: list[str], counts: Counter[str]
) -> str | None:
    """`counts` has the number of scripts in each of the children."""
    for child in children[:20]:
        inner = join(home, child)
        if is_in_side_folder(f"{child}/") or files.folder(inner).is_environment:
            continue
        # Beside other code, a setup.py is an extension's, and a list is a copied project's.
        holds_most = 2 * counts[child] > counts.total()
        is_copied = counts["."] and counts[child] and not holds_most
        if holds_most and lists.has_lists(files, inner):
            return inner
        if not is_copied and lists.ranked_lists(files, inner):
            return inner
    return None
