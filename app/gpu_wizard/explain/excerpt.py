"""Cuts a long log down to what may matter, in linear time, so that no log takes long to explain."""

import re
from collections.abc import Iterator

MOST_LETTERS = 400_000  # a log up to this size is read whole
_COLOURS = re.compile(r"(?:\x1b|←|\\x1b|\\u001b|\\033)\[[0-9;?]{0,20}[A-Za-z]")
_TROUBLE = (
    *("error", "exception", "fatal", "fail", "warn", "not ", "n't", "no ", "unable", "missing"),
    *("killed", "out of", "cuda", "nvidia", "gpu", "nvrm", "version"),
    *("错误", "失败", "无法", "找不到"),
)
_END = MOST_LETTERS // 8  # letters that are kept whole, at the start and at the end
_ROOM = (MOST_LETTERS - 2 * _END) // len(_TROUBLE) // 2  # for one word, from one end
_BEFORE, _AFTER = 600, 400  # letters around a line, for its traceback
_BLOCK, _DIGITS = 2**18, b"0123456789"


def lines_of(text: str) -> list[str]:
    if len(text) > MOST_LETTERS:
        text = _excerpt(text)
    return _COLOURS.sub("", text).splitlines()


def _excerpt(text: str) -> str:
    """Its two ends, and the first and last places of each word that may signal trouble."""
    text = "\n".join(_without_repeats(text))
    lowered = text.encode("ascii", "replace").lower().decode()  # which keeps every position
    spans = [(0, _END), (max(0, len(text) - _END), len(text))]
    for word in _TROUBLE:
        spans += _places(word, lowered if word.isascii() else text)
    parts, reached = [], 0
    for start, end in sorted(spans):
        if end > reached:
            parts.append(text[reached:end] if start <= reached else "\n" + text[start:end])
            reached = end
    return "".join(parts)


def _without_repeats(text: str) -> Iterator[str]:
    """Most of a long log repeats, with other numbers. Blocks keep the table of lines small."""
    start, last = 0, len(text) - _END
    while start < last:
        end = text.find("\n", min(start + _BLOCK, last)) + 1 or len(text)
        block = text[start:end].encode("utf-8", "replace")
        shapes, lines = block.translate(None, _DIGITS).split(b"\n"), block.split(b"\n")
        yield b"\n".join(dict(zip(shapes, lines, strict=True)).values()).decode()
        start = end
    yield text[start:]


def _places(word: str, text: str) -> Iterator[tuple[int, int]]:
    ahead, back = 0, len(text)
    for _place in range(_ROOM // (_BEFORE + _AFTER)):
        first, last = text.find(word, ahead, back), text.rfind(word, ahead, back)
        if first < 0:
            return
        yield from ((max(0, at - _BEFORE), at + _AFTER) for at in (first, last))
        ahead, back = first + _AFTER, last
