"""The lock files of uv, Poetry, PDM and Pipenv, and the standard's pylock.toml."""

import json
import re
from typing import Any
from urllib.parse import parse_qsl

from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.files import Files
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.quoting import line_of
from gpu_wizard.project.reading.toml_lists import add_entry, load_toml
from gpu_wizard.project.reading.values import items, table, texts

LOCK_NAME = re.compile(r"(?i)(uv|poetry|pdm|pipfile)\.lock|pylock(\.[\w-]+)?\.toml")
# Nine tenths of a lock are the files of each release, which take a second to parse.
_FILE_ROW = re.compile(r'\n +\{ ?(?:url|file|name = "[^"\n]*\.whl", \w+) = "[^\n]*\},?(?=\n)')


def read_lock(files: Files, name: str) -> Listing:
    text, listing = files.text(name, limits.LOCK_BYTES), Listing(name)
    if text.lstrip().startswith("{"):
        if len(text) > limits.PARSED_BYTES:
            raise files.too_large(name, limits.PARSED_BYTES)
        try:
            data = table(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise files.unreadable(name, error) from None
        entries = [table(entry) | {"name": key} for key, entry in table(data, "default").items()]
        for version in texts(table(data, "_meta", "requires").get("python_version")):
            listing.take_python(version)
    else:
        data = load_toml(files, name, _FILE_ROW.sub("", text))
        entries = [
            _entry(table(entry)) for entry in items(data.get("package", data.get("packages")))
        ]
        listing.allow_python("".join(texts(data.get("requires-python"))))
    for entry in items(entries):
        if isinstance(package := entry.get("name"), str):
            line = line_of(name, package + "".join(texts(entry.get("version"))))
            add_entry(files, listing, package, entry, line)
    return listing


def _entry(package: dict[str, Any]) -> dict[str, Any]:
    """In Pipenv's form. It is empty for the project itself, and for its developers' tools."""
    source, vcs = table(package, "source"), table(package, "vcs")
    groups = {*texts(package.get("groups")), *texts(package.get("category"))}
    if "virtual" in source or (groups and not groups & {"main", "default"}):
        return {}
    entry = {key: package[key] for key in ("name", "marker", "markers") if key in package}
    forks = texts(package.get("resolution-markers"))
    if forks and len(either := " or ".join(f"({fork})" for fork in forks)) < 400:
        entry["marker"] = either
    if isinstance(git := source.get("git"), str):
        address, _hash, commit = git.partition("#")
        address, _mark, query = address.partition("?")
        subdirectory = dict(parse_qsl(query)).get("subdirectory")
        return entry | {"git": address, "rev": commit, "subdirectory": subdirectory}
    if source.get("type") == "git" or vcs:
        place = vcs or source
        revision = place.get("commit-id") or place.get("resolved_reference")
        return entry | {
            "git": place.get("url"),
            "rev": revision,
            "subdirectory": place.get("subdirectory"),
        }
    if "git" in package:
        return entry | {"git": package["git"], "rev": package.get("revision")}
    paths = [source.get(key) for key in ("editable", "directory", "path")]
    paths += [table(package, "directory").get("path"), table(package, "archive").get("url")]
    paths.append(source.get("url") if source.get("type") != "legacy" else None)
    if found := texts(paths):
        return entry | {"path": found[0], "editable": "editable" in source}
    return entry | {"version": "".join(f"=={version}" for version in texts(package.get("version")))}
