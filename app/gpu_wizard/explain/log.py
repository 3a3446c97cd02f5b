"""A log, squeezed so that colours, quoting and line wrapping cannot hide a message."""

import re
from bisect import bisect_right
from functools import cache, cached_property
from itertools import accumulate

GAP = ".{0,160}?"

_COLOURS = re.compile(r"(?:\x1b|←|\\x1b|\\u001b|\\033)\[[0-9;?]{0,20}[A-Za-z]")
_IGNORED = re.compile("[\\s\0\"'`\u2018\u2019“”│┌└\ufeff]+")
_EVIDENCE_LINES, _EVIDENCE_LETTERS = 3, 400
_MISSING_BEFORE = (
    r"((could ?not|couldnt|cannot|cant|failed to|unable to|did not|error) "
    r"(load|locate|find|open|dlopen|execute|run|invoke)(ing)? | no such file or directory"
    r"| not found | missing | is required | 找不到 | 无法(加载|找到|打开|将))[^,;]{0,80}$"
)
_MISSING_AFTER = (
    r"[\w.:)\]-]{0,24}? (cannot (open|be (found|loaded))|(was |is |command )?not (found|installed)"
    r"| no such file | is missing | could not be (found|loaded|located) | is not recognized"
    r"| executable file not found | 不是内部或外部命令 | 未找到命令 | 没有那个文件)"
)
_SYSTEMS = {
    "wsl": "/usr/lib/wsl/ | microsoft-standard-wsl | /mnt/c/",
    "windows": r"[a-z]:/(users|program|windows) | winerror | \.dll",
    "macos": r"\.dylib | macosx_1 | /opt/homebrew/ | /library/frameworks/",
    "linux": r"\.so[.:] | /lib/python3",
}


@cache
def pattern(signature: str) -> re.Pattern[str]:
    return re.compile(signature.replace(" ?", "").replace(" ", "").replace("…", GAP))


class Log:
    def __init__(self, text: str) -> None:
        lines = dict.fromkeys(_COLOURS.sub("", text).splitlines())  # most of a long log repeats
        self._lines = list(lines)
        bare = (_IGNORED.sub("", line).lower() for line in lines)
        squeezed = [line.replace("\\\\", "/").replace("\\", "/") for line in bare]
        self._ends = list(accumulate(map(len, squeezed)))
        self.text = "".join(squeezed) + "\0"  # something for a closing [^…] to match

    def find(self, signature: str) -> re.Match[str] | None:
        return pattern(signature).search(self.text)

    def find_missing(self, signature: str) -> re.Match[str] | None:
        """A file or program that is said to be missing, in any of the ways of saying so."""
        for match in pattern(signature).finditer(self.text):
            start = max(0, match.start() - 130)
            before = pattern(_MISSING_BEFORE).search(self.text, start, match.start())
            if before or pattern(_MISSING_AFTER).match(self.text, match.end()):
                return match
        return None

    def evidence(self, match: re.Match[str]) -> str:
        first, last = (bisect_right(self._ends, at) for at in (match.start(), match.end() - 2))
        text = " ".join(line.strip() for line in self._lines[first : last + 1][:_EVIDENCE_LINES])
        offset = match.start() - (self._ends[first - 1] if first else 0)
        start = offset if len(text) > _EVIDENCE_LETTERS and offset > _EVIDENCE_LETTERS // 2 else 0
        return text[start : start + _EVIDENCE_LETTERS]

    @cached_property
    def system(self) -> str | None:
        """Where it came from, which for a teacher is another computer."""
        return next((name for name, signature in _SYSTEMS.items() if self.find(signature)), None)
