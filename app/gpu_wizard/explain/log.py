"""A log, squeezed so that colours, quoting and line wrapping cannot hide a message."""

import re
from bisect import bisect_right
from collections import deque
from functools import cache, cached_property
from itertools import accumulate

from gpu_wizard.explain.excerpt import lines_of

GAP = ".{0,160}?"

_IGNORED = re.compile("[\\s\0│┃┌└\ufeff]+")
_QUOTES = str.maketrans(dict.fromkeys('"`\u2018\u2019“”', "'"))
_EVIDENCE_LINES, _EVIDENCE_LETTERS, _MOST_READ = 3, 400, 12
_MISSING_BEFORE = (
    r"((could ?not|couldnt|cannot|cant|failed to|unable to|did not|error) "
    r"(load|locate|find|open|dlopen|execute|run|invoke)(ing)? | no such file or directory"
    r"| command not found: | 找不到 | 无法(加载|找到|打开|将))[^,;]{0,80}$"
)
_MISSING_AFTER = (
    r"[\w.:)\]-]{0,24}? (cannot (open|be (found|loaded))|(was |is |command )?not (found|installed)"
    r"| (failed: )?no such file | is missing | could not be (found|loaded|located)"
    r"| is not recognized | executable file not found"
    r"| 不是内部或外部命令 | 未找到命令 | 没有那个文件)"
)
_SYSTEMS = {
    "wsl": "/usr/lib/wsl/ | microsoft-standard-wsl | /mnt/c/",
    "windows": r"[a-z]:/(users|program|windows) | winerror | \.dll",
    "macos": r"\.dylib | macosx_1 | /opt/homebrew/ | /library/frameworks/ | -darwin\.so",
    "linux": r"\.so[.:] | /(home|usr|root)/[^:]{0,80}lib/python3",
}


@cache
def pattern(signature: str) -> re.Pattern[str]:
    bare = signature.replace(" ?", "").replace(" ", "").replace("_", "")
    return re.compile(bare.replace("…", GAP))


class Log:
    """Two forms of the log, both without any white space.

    `tight` keeps case, quotes and underscores, so that `read` can take names from it. `text` has
    lost those too, so that `find` can match a wording however it was spelled.
    """

    def __init__(self, text: str) -> None:
        self._lines = lines_of(text)
        bare = (_IGNORED.sub("", line).translate(_QUOTES) for line in self._lines)
        tight = [line.replace("\\\\", "/").replace("\\", "/") for line in bare]
        self._ends = list(accumulate(map(len, tight)))
        self.tight = "".join(tight) + "\0"  # something for a closing [^…] to match
        self._kept = [at for at, letter in enumerate(self.tight) if letter not in "'_"]
        # "İ" is the one letter whose lower case is longer.
        self.text = self.tight.replace("'", "").replace("_", "").replace("İ", "I").lower()

    def find(self, signature: str) -> re.Match[str] | None:
        return pattern(signature).search(self.text)

    def read(self, expression: str) -> list[re.Match[str]]:
        """The last few matches in `tight`. Spaces in the expression are ignored."""
        found = re.finditer(expression.replace(" ", "").replace("…", GAP), self.tight, re.I)
        return list(deque(found, _MOST_READ))

    def find_missing(self, signature: str) -> re.Match[str] | None:
        """A file or program that is said to be missing, in any of the ways of saying so."""
        for match in pattern(signature).finditer(self.text):
            start = max(0, match.start() - 130)
            before = pattern(_MISSING_BEFORE).search(self.text, start, match.start())
            if before or pattern(_MISSING_AFTER).match(self.text, match.end()):
                return match
        return None

    def span(self, match: re.Match[str]) -> tuple[int, int]:
        """In `tight`, for a match in either form."""
        if match.string is self.tight:
            return match.span()
        return self._kept[match.start()], self._kept[match.end() - 1] + 1

    def to_line_end(self, match: re.Match[str], group: int | str) -> str:
        """The group, cut off where its line ended. In `tight`, a name runs into the next line."""
        line = min(bisect_right(self._ends, match.start(group)), len(self._ends) - 1)
        return match[group][: self._ends[line] - match.start(group)]

    def evidence(self, match: re.Match[str]) -> str:
        begin, end = self.span(match)
        first, last = (bisect_right(self._ends, at) for at in (begin, max(begin, end - 2)))
        text = " ".join(line.strip() for line in self._lines[first : last + 1][:_EVIDENCE_LINES])
        offset = begin - (self._ends[first - 1] if first else 0)
        start = offset if len(text) > _EVIDENCE_LETTERS and offset > _EVIDENCE_LETTERS // 2 else 0
        return text[start : start + _EVIDENCE_LETTERS]

    @cached_property
    def system(self) -> str | None:
        """Where it came from, which for a teacher is another computer."""
        return next((name for name, signature in _SYSTEMS.items() if self.find(signature)), None)
