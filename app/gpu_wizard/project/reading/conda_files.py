"""conda's environment.yml, written by hand or exported."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from gpu_wizard.base import BadInput, _
from gpu_wizard.base.text import MistakeInFile
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.conda_specs import add_conda_spec
from gpu_wizard.project.reading.files import Files
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.pip_files import PipReader
from gpu_wizard.project.reading.quoting import line_of

_DEEPEST = 20
_ONLY_IN_EXPORTS = ("ca-certificates", "_libgcc_mutex", "vs2015_runtime")


def read_conda_file(files: Files, name: str) -> Listing:
    listing = Listing(name)
    # YAML forbids the tabs that people indent with.
    text, pip = files.text(name).expandtabs(4), PipReader(files, listing)
    is_export = any(word in text for word in _ONLY_IN_EXPORTS)
    try:
        for keys, value, number in _list_items(text):
            line = line_of(name, value, number)
            if keys == ("dependencies", "pip"):
                pip.take(" ".join(value.split()), line)
            elif keys == ("dependencies",) and listing.has_room(line):
                add_conda_spec(listing, value, line, is_export)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        mistake = BadInput(_("This is not valid YAML."), _("Check the spaces at the line’s start."))
        place = Path(files.shown(name))
        raise MistakeInFile.at(place, mark.line + 1 if mark else 1, mistake) from None
    return listing


def _list_items(text: str) -> Iterator[tuple[tuple[str, ...], str, int]]:
    """Each with the keys above it, and its line.

    The parser's events build nothing, so an alias cannot multiply, and 1.10 stays text.
    """
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    is_mapping: list[bool] = []
    keys: list[str | None] = []  # for each open collection, the key whose value is being read
    for count, event in enumerate(yaml.parse(text, loader)):
        if count > 4 * limits.LIST_LINES or len(keys) > _DEEPEST:
            raise ValueError
        if isinstance(event, yaml.CollectionStartEvent):
            is_mapping.append(isinstance(event, yaml.MappingStartEvent))
            keys.append(None)
        elif isinstance(event, yaml.CollectionEndEvent):
            del is_mapping[-1], keys[-1]
            if keys:
                keys[-1] = None
        elif isinstance(event, yaml.NodeEvent) and keys:
            value = getattr(event, "value", "")
            if is_mapping[-1]:
                keys[-1] = value.lower() if keys[-1] is None else None
            elif value.strip():
                number = event.start_mark.line + 1 if event.start_mark else 0
                yield tuple(filter(None, keys)), value, number
