"""What a source package's own build wrote down: PKG-INFO and requires.txt."""

import re
from contextlib import suppress
from dataclasses import replace

from gpu_wizard.base import BadInput
from gpu_wizard.project.facts import Buildable
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.combining import source_folders
from gpu_wizard.project.reading.files import Files, join
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.packages import Package
from gpu_wizard.project.reading.pip_lines import add_requirement
from gpu_wizard.project.reading.quoting import line_of
from gpu_wizard.project.reading.values import valid_name, valid_version


def with_metadata(files: Files, package: Package) -> Buildable:
    """It outranks the scripts, whose lists can only be read in part."""
    fields: list[tuple[str, str]] = []
    with suppress(BadInput):
        head = files.text("PKG-INFO").partition("\n\n")[0]
        fields = re.findall(r"(?im)^(name|version|requires-dist):(.*)", head)
    values = {key.lower(): value.strip() for key, value in fields}
    package.name = valid_name(values.get("name")) or package.name
    package.version = valid_version(values.get("version")) or package.version
    listing = Listing("PKG-INFO")
    for key, value in fields[: limits.LIST_LINES]:
        if key.lower() == "requires-dist":
            add_requirement(files, listing, value, line_of(listing.file, value))
    if not listing.lines_read and (name := _requires_file(files, package.name)):
        with suppress(BadInput):
            package = _with_requires(files, name, package)
    buildable = package.buildable()
    return replace(buildable, needs=tuple(listing.needs)) if listing.lines_read else buildable


def _requires_file(files: Files, name: str | None) -> str | None:
    for home in source_folders(files, "."):
        for folder in sorted(files.folder(home).folders):
            stem = folder.removesuffix(".egg-info")
            file = join(home, f"{folder}/requires.txt")
            if stem != folder and name in (None, valid_name(stem)) and files.is_file(file):
                return file
    return None


def _with_requires(files: Files, name: str, package: Package) -> Package:
    sections = {"": Listing(name)}
    listing = sections[""]
    for text in map(str.strip, files.text(name).split("\n")[: limits.LIST_LINES]):
        if text.startswith("["):
            listing = sections.setdefault(text.strip("[]"), Listing(name))
        elif text:
            add_requirement(files, listing, text, line_of(name, text))
    package = replace(package, listing=Listing(name), extras={})
    for title, listing in sections.items():
        package.add_extra(title, listing)
    return package
