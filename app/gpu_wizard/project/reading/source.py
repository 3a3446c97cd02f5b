"""One Python file's imports. Patterns are twenty times quicker than parsing, and forgive more."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

# How sure code is to run. Under a test of a version, it is an import's "sometimes" and no "use".
ALWAYS, SOMETIMES, TESTED, GUARDED = range(4)

_NOT_CODE = re.compile(
    r'#[^\n]*+|"""(?:[^"\\]++|\\.|"(?!""))*+"""|'
    r"'''(?:[^'\\]++|\\.|'(?!''))*+'''|"
    r'"(?:[^"\\\n]++|\\.)*+"?|'
    r"'(?:[^'\\\n]++|\\.)*+'?|\\.",
    re.DOTALL,
)
_IMPORT = re.compile(r"import\b[ \t]*+(?:\(([^()]{0,5000}+)\)|([^\n;]{0,2000}+))")
_BEFORE_IMPORT = re.compile(r"[ \t]*+(.*[:;])?[ \t]*+(?:from[ \t]++([\w.]++)[ \t]++)?")
_NAME = re.compile(r"\s*+([\w.]++|\*)(?:\s++as\s++(\w++))?\s*+")
_HEADER = re.compile(
    r"\n([ \t]{0,99}+)(try|except|finally|else|elif|if|def|async|class|with|for|while|case)\b([^\n]*+)"
)
_TESTS_A_VERSION = re.compile(r"(?i)version|hasattr|TYPE_CHECKING|torch_(?:major|minor)|\bpy[23]\b")
_LONGEST_LINE, _LONGEST_GUARD = 500, 5_000


class Imported(NamedTuple):
    module: str  # dotted
    name: str  # what "from" takes out of it, or nothing
    alias: str
    place: int
    certainty: int


class Source:
    def __init__(self, text: str) -> None:
        self.text = "\n" + text
        self.code = _NOT_CODE.sub(" ", self.text)  # without comments and strings

    def imports(self) -> Iterator[Imported]:
        for found in _IMPORT.finditer(self.code):
            place = found.start()
            start = self.code.rfind("\n", max(0, place - _LONGEST_LINE), place) + 1
            before = _BEFORE_IMPORT.fullmatch(self.code, start, place) if start else None
            if not before or (before[2] or "").startswith("."):
                continue
            is_plain = not before[1] and self.code[start] not in " \t"
            certainty = ALWAYS if is_plain else self.certainty(place)
            for part in (found[1] or found[2] or "").split(","):
                if not (name := _NAME.fullmatch(part)):
                    continue
                module, taken = (before[2], name[1]) if before[2] else (name[1], "")
                if module.isascii() and all(map(str.isidentifier, module.split("."))):
                    yield Imported(module, taken, name[2] or "", place, certainty)

    def certainty(self, place: int) -> int:
        starts, blocks = self._blocks
        line_start = self.code.rfind("\n", 0, place)
        index = bisect_right(starts, line_start) - 1
        if index >= 0 and starts[index] == line_start:  # as in "try: import a"
            return blocks[index][1]
        before = self.code[line_start + 1 : min(place, line_start + _LONGEST_LINE)]
        indent = len(before) - len(before.lstrip(" \t"))
        while index >= 0:
            outer_indent, certainty, outer = blocks[index]
            # A statement's continued line may be indented just after a guard has ended.
            dedent = re.compile(rf"\n[ \t]{{0,{outer_indent}}}[A-Za-z_]")
            start = max(starts[index] + 1, place - _LONGEST_GUARD)
            has_ended = certainty >= TESTED and dedent.search(self.code, start, line_start)
            if outer_indent < indent and not has_ended:
                return certainty
            index = outer
        return ALWAYS

    @cached_property
    def _blocks(self) -> tuple[list[int], list[tuple[int, int, int]]]:
        """Where each starts; and its indent, its certainty and the block that it is in."""
        starts: list[int] = []
        blocks: list[tuple[int, int, int]] = []
        for header in _HEADER.finditer(self.code):
            indent, word, outer, earlier = len(header[1]), header[2], len(blocks) - 1, ALWAYS
            while outer >= 0 and blocks[outer][0] >= indent:
                _indent, earlier, outer = blocks[outer]
            if word in ("try", "except") or (word == "with" and "suppress" in header[3]):
                own = GUARDED
            elif word in ("if", "elif") and _TESTS_A_VERSION.search(header[3]):
                own = TESTED
            elif word in ("else", "elif"):
                own = max(earlier, SOMETIMES)
            else:
                own = ALWAYS if word in ("class", "with", "finally") else SOMETIMES
            starts.append(header.start())
            blocks.append((indent, max(own, blocks[outer][1]) if outer >= 0 else own, outer))
        return starts, blocks

    def line_at(self, place: int) -> tuple[int, str]:
        """The number and the text of the line that a place in `code` came from."""
        for gap in _NOT_CODE.finditer(self.text):
            if gap.start() >= place:
                break
            place += len(gap[0]) - 1
        start = self.text.rfind("\n", 0, place) + 1
        line = self.text[start : start + _LONGEST_LINE].partition("\n")[0]
        return self.text.count("\n", 0, start), line
