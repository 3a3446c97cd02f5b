"""What the first release wrote and offered, from tests/data/release_1."""

import json
from pathlib import Path

RELEASE = Path(__file__).parent / "data/release_1"
FROZEN_CATALOG = RELEASE / "catalog.toml"


def restore(name, target, root):
    """Copies a stored file or folder, as if it had been written under `root`."""
    source = RELEASE / name
    for path in filter(Path.is_file, source.rglob("*")) if source.is_dir() else [source]:
        copy = target / path.relative_to(source)
        if copy.suffix == ".txt" and copy.name != "constraints.txt":  # kept from linters' sight
            copy = copy.with_suffix("")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(path.read_text("utf-8").replace("@ROOT@", str(root)), "utf-8")
    return target


def _walk(value, path=""):
    """Each key's path, with its value. A framework's name becomes "*"."""
    if isinstance(value, dict):
        for key, inner in value.items():
            below = f"{path}.{'*' if key in ('taichi', 'torch') else key}"
            yield below[1:], inner
            yield from _walk(inner, below)
    elif isinstance(value, list):
        for inner in value:
            yield from _walk(inner, f"{path}[]")


def missing_keys(command, document):
    """The released keys that the JSON lacks, but for those inside a null or an empty list."""
    released = json.loads((RELEASE / "json-keys.json").read_text())[command]
    found = dict(_walk(document))
    empty = tuple(f"{key}{sign}" for key, value in found.items() if not value for sign in ".[")
    return [key for key in released if key not in found and not key.startswith(empty)]
