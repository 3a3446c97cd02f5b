"""Finds a folder's lists, puts them in order of trust, and gives each to its reader."""

import re
from collections.abc import Collection, Iterator

from gpu_wizard.project.reading.commands import is_install_script
from gpu_wizard.project.reading.files import Files, join, parent
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.locks import LOCK_NAME, read_lock
from gpu_wizard.project.reading.packages import PACKAGE_LISTS, Package, find_package
from gpu_wizard.project.reading.pip_files import is_for_developers, read_requirements
from gpu_wizard.project.reading.readme import README_NAME, read_readme
from gpu_wizard.project.reading.toml_lists import read_pipfile

_REQUIREMENTS = r"requ?ire?ments?|reqs?|dependencies|deps|freeze"
_ENVIRONMENT = r"environ?ments?|enviroment|envs?|conda"
_LIST_FOLDER = re.compile(rf"(?i){_REQUIREMENTS}|{_ENVIRONMENT}")
_NOT_PROSE = re.compile(r"(?i)\.(py|sh|bat|ps1|pdf|html|ipynb|png|ya?ml|toml|log)$")
_PLAIN = re.compile(rf"{_REQUIREMENTS}|{_ENVIRONMENT}|txt|pip|python|in")
_USUAL = re.compile(
    r"gpu|cuda\d*|cu\d+|nvidia|base|main|core|common|runtime|prod\w*|default|train\w*"
)
_ELSEWHERE = re.compile(
    r"cpu|mac\w*|osx|mps|m1|arm\w*|rocm|amd|dml|directml|xpu|ipex|npu|tpu|jetson"
)
_SAME_PROJECT = re.compile(r"all|full|linux|win\w*|py\d*|\d+|lock\w*|frozen|versions?|old|new")
_MOST = 12  # lists of one folder
_CONDA_KEY = re.compile(r"(?im)^dependencies ?:")
_YAML = (".yml", ".yaml")

# Ranks. A list for some side purpose, such as requirements-web.txt, follows the package's own.
PIP, CONDA, PACKAGE, PIPFILE, SIDE, LOCK = range(6)
# Within a rank: requirements.txt, .in, one that the README names, -gpu.txt, -linux.txt.
_BARE, _UNCOMPILED, _NAMED, _FOR_USUAL, _VARIANT = range(5)
_SIDE_PIP, _SIDE_CONDA, _FOR_ELSEWHERE = range(3)


def read_list(files: Files, name: str) -> tuple[Listing, Package | None]:
    """One file of any form, known by its name or else by its look."""
    base = name.rpartition("/")[2].lower()
    if LOCK_NAME.fullmatch(base) or (base.endswith(".lock") and "requirements" not in base):
        return read_lock(files, name), None
    if base.endswith((".toml", ".cfg", ".py")):
        package = find_package(files, parent(name), only=name)
        return (package.listing if package else Listing(name)), package
    if base == "pipfile":
        return read_pipfile(files, name), None
    if base.endswith(_YAML) or _CONDA_KEY.search(files.text(name)):
        from gpu_wizard.project.reading.conda_files import read_conda_file  # yaml is slow to load

        return read_conda_file(files, name), None
    if base.endswith((".md", ".rst", ".markdown", ".sh")) or base.startswith("readme"):
        return read_readme(files, name, parent(name), ()), None
    return read_requirements(files, name), None


def ranked_lists(files: Files, home: str, named: Collection[str] = ()) -> list[tuple[int, str]]:
    """The best first. Those `named` are the ones that the README says to install."""
    folder = files.folder(home)
    names = {join(home, name) for name in folder.files}
    for child in filter(_LIST_FOLDER.fullmatch, folder.folders):
        if not (inner := files.folder(join(home, child))).is_environment:
            names.update(join(home, f"{child}/{name}") for name in inner.files)
    names.update(filter(files.is_file, named))
    ranks = ((_rank(name.removeprefix(f"{home}/"), name in named), name) for name in names)
    best = sorted((rank, name.count("/"), len(name), name) for rank, name in ranks if rank)
    return [(rank[0], name) for rank, _depth, _length, name in best[:_MOST]]


def _rank(path: str, is_named: bool) -> tuple[int, int] | None:
    stem, _dot, suffix = path.lower().rpartition(".")
    if path.lower() == "pipfile":
        return PIPFILE, _BARE
    if suffix in ("lock", "toml") and LOCK_NAME.fullmatch(path):
        return LOCK, _BARE
    if suffix in ("txt", "in", "pip"):
        kind, is_list = PIP, re.search(rf"(?<![a-z])({_REQUIREMENTS}|conda|env\w*)(?![a-z])", stem)
    elif f".{suffix}" in _YAML:
        kind, is_list = CONDA, re.search(rf"{_ENVIRONMENT}|{_REQUIREMENTS}", stem)
    else:
        return None
    if not (is_list or is_named):
        return None
    words = [word for word in re.findall(r"[a-z0-9]+", stem) if not _PLAIN.fullmatch(word)]
    if is_for_developers(stem):
        return None
    if not words:
        return kind, _UNCOMPILED if suffix == "in" else _BARE
    if any(map(_ELSEWHERE.fullmatch, words)):
        return SIDE, _FOR_ELSEWHERE
    if is_named:
        return kind, _NAMED
    if any(map(_USUAL.fullmatch, words)):
        return kind, _FOR_USUAL
    if all(map(_SAME_PROJECT.fullmatch, words)):
        return kind, _VARIANT
    return SIDE, _SIDE_PIP if kind == PIP else _SIDE_CONDA


def unnamed_conda_files(files: Files, home: str) -> Iterator[str]:
    """Some are called after the project, among YAML files that are settings."""
    names = sorted(name for name in files.folder(home).files if name.lower().endswith(_YAML))
    for name in names[:_MOST]:
        if _CONDA_KEY.search(files.start_or_empty(join(home, name))):
            yield join(home, name)


def readmes(files: Files, home: str) -> list[str]:
    """An INSTALL file first, since a README that has one points to it. A script last."""
    found = []
    docs = sorted(files.folder(home).folders & {"doc", "docs"})
    for folder in (home, *(join(home, child) for child in docs)):
        for name in filter(README_NAME.fullmatch, files.folder(folder).files):
            is_readme, is_install = name[0] in "Rr", name[0] in "Ii"
            if not _NOT_PROSE.search(name) and (folder == home or not is_readme):
                order = (folder != home, not is_install, not is_readme)
                found.append((order, len(name), join(folder, name)))
    best = {order: name for order, _length, name in sorted(found, reverse=True)}
    scripts = (name for name in files.folder(home).files if is_install_script(name))
    plainest = sorted(scripts, key=lambda name: (len(name), name))[:1]
    return [*(best[order] for order in sorted(best)), *(join(home, name) for name in plainest)]


def has_lists(files: Files, home: str) -> bool:
    is_package = any(name in files.folder(home).files for name in PACKAGE_LISTS)
    return is_package or bool(ranked_lists(files, home))
