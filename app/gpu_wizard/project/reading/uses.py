"""Finds watched names, such as "numpy.float", under whatever name the code has for them."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from gpu_wizard.project.facts import Line
from gpu_wizard.project.reading.quoting import line_of
from gpu_wizard.project.reading.source import TESTED, Imported, Source

_MOST_MATCHES = 200  # of one alias in one file


class Uses:
    def __init__(self, watched: Collection[str]) -> None:
        self.found: dict[str, Line] = {}
        self._watched = set(watched)
        self._above = {start for name in watched for start in _starts(name)[:-1]}
        self._tops = {name.partition(".")[0] for name in watched}

    def search(self, file: str, source: Source, imports: Sequence[Imported]) -> None:
        places: list[tuple[int, str]] = []
        aliases: dict[str, str] = {}
        for imported in imports:
            top = imported.module.partition(".")[0]
            whole = ".".join(filter(None, (imported.module, imported.name)))
            alias = imported.alias or imported.name
            aliases[alias or top] = whole if alias else top
            if top in self._tops and imported.certainty < TESTED:
                places += ((imported.place, name) for name in self._wanted(whole))
        for alias, target in aliases.items():
            if target in self._above:
                places += self._through(source, alias, target)
        for place, name in sorted(places):
            if name not in self.found:
                number, text = source.line_at(place)
                self.found[name] = line_of(file, text, number)

    def _wanted(self, dotted: str) -> list[str]:
        return [
            name for name in _starts(dotted) if name in self._watched and name not in self.found
        ]

    def _through(self, source: Source, alias: str, target: str) -> list[tuple[int, str]]:
        below = f"{target}."
        rests = [
            name.removeprefix(below)
            for name in self._watched
            if name.startswith(below) and name not in self.found
        ]
        if not rests:
            return []
        code, places = source.code, []
        pattern = rf"{re.escape(alias)}\.(?:{'|'.join(map(re.escape, sorted(rests)))})\b[\w.]*"
        for found in islice(re.finditer(pattern, code), _MOST_MATCHES):
            place = found.start()
            is_whole = not (code[place - 1].isalnum() or code[place - 1] in "_.")
            if is_whole and source.certainty(place) < TESTED:
                dotted = target + found[0].removeprefix(alias)
                places += [(place, name) for name in self._wanted(dotted)]
        # "tf = tf.compat.v1" gives the alias a new meaning, and "np.float = float" mends the gap.
        if places and re.search(rf"\n[ \t]*+{re.escape(alias)} ?= ?\w+\.", code):
            return []
        return [
            (place, name) for place, name in places if not _is_assigned(code, alias, target, name)
        ]


def _is_assigned(code: str, alias: str, target: str, name: str) -> bool:
    return f"{alias}{name.removeprefix(target)} = " in code


def _starts(dotted: str) -> list[str]:
    parts = dotted.split(".")[:10]
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]
