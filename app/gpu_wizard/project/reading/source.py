"""One Python file's imports. Patterns are twenty times quicker than parsing, and forgive more."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

# How sure code is to run: at the top of a file, in a function or branch, under a test of a version,
# or in a "try". A watched name counts only in the first two, where nothing guards against its loss.
ALWAYS, SOMETIMES, TESTED, GUARDED = range(4)

_NOT_CODE = re.compile(
    r'#[^\n]*+|"""(?>[^"\\]++|\\.|"(?!""))*+"""|'
    r"'''(?>[^'\\]++|\\.|'(?!''))*+'''|"
    r'"(?>[^"\\\n]++|\\.)*+"?|'
    r"'(?>[^'\\\n]++|\\.)*+'?|\\.",
    re.DOTALL,
)
_IMPORT = re.compile(r"import\b[ \t]*+(?:\(([^()]{0,5000}+)\)|([^\n;]{0,2000}+))")
_BEFORE_IMPORT = re.compile(r"[ \t]*+(.*[:;])?[ \t]*+(?:from[ \t]++([\w.]++)[ \t]++)?")
_NAME = re.compile(r"\s*+([\w.]++|\*)(?:\s++as\s++(\w++))?\s*+")
_HEADER = re.compile(
    r"\n([ \t]{0,99}+)"
    r"(try|except|finally|else|elif|if|def|async|class|with|for|while|case)\b([^\n]*+)"
)
_TESTS_A_VERSION = re.compile(r"(?i)version|hasattr|TYPE_CHECKING|torch_(?:major|minor)|\bpy[23]\b")
_LONGEST_LINE, _LONGEST_GUARD = 500, 5_000


class Imported(NamedTuple):
    module: str  # dotted
    name: str  # what "from" takes out of it, or nothing
    alias: str
    place: int
    certainty: int


class _Block(NamedTuple):
    start: int
    indent: int
    certainty: int
    outer: "_Block | None"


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
        line_start = self.code.rfind("\n", 0, place)
        count = bisect_right(self._blocks, line_start, key=lambda block: block.start)
        block = self._blocks[count - 1] if count else None
        if block and block.start == line_start:  # as in "try: import a"
            return block.certainty
        before = self.code[line_start + 1 : min(place, line_start + _LONGEST_LINE)]
        indent = len(before) - len(before.lstrip(" \t"))
        while block:
            if block.indent < indent and not self._is_ended_guard(block, line_start):
                return block.certainty
            block = block.outer
        return ALWAYS

    def _is_ended_guard(self, block: _Block, place: int) -> bool:
        """A statement's continued line may be indented just after a guard has ended."""
        if block.certainty < TESTED:
            return False
        dedent = re.compile(rf"\n[ \t]{{0,{block.indent}}}[A-Za-z_]")
        return bool(dedent.search(self.code, max(block.start + 1, place - _LONGEST_GUARD), place))

    @cached_property
    def _blocks(self) -> list[_Block]:
        blocks: list[_Block] = []
        for header in _HEADER.finditer(self.code):
            indent, earlier = len(header[1]), ALWAYS
            outer = blocks[-1] if blocks else None
            while outer and outer.indent >= indent:
                earlier, outer = outer.certainty, outer.outer
            own = _certainty_under(header[2], header[3], earlier)
            certainty = max(own, outer.certainty) if outer else own
            blocks.append(_Block(header.start(), indent, certainty, outer))
        return blocks

    def line_at(self, place: int) -> tuple[int, str]:
        """The number and the text of the line that a place in `code` came from."""
        for gap in _NOT_CODE.finditer(self.text):
            if gap.start() >= place:
                break
            place += len(gap[0]) - 1
        start = self.text.rfind("\n", 0, place) + 1
        line = self.text[start : start + _LONGEST_LINE].partition("\n")[0]
        return self.text.count("\n", 0, start), line


def _certainty_under(keyword: str, rest: str, earlier: int) -> int:
    """`earlier` is that of the block before it, which an "else" belongs to."""
    if keyword in ("try", "except") or (keyword == "with" and "suppress" in rest):
        return GUARDED
    if keyword in ("if", "elif") and _TESTS_A_VERSION.search(rest):
        return TESTED
    if keyword in ("else", "elif"):
        return max(earlier, SOMETIMES)
    return ALWAYS if keyword in ("class", "with", "finally") else SOMETIMES
