"""Questions at the keyboard. A bad answer is asked for again, and the end of input cancels."""

import sys
import unicodedata
from collections.abc import Callable, Sequence
from typing import TypeVar

from gpu_wizard.base import BadInput, Cancelled, _

T = TypeVar("T")

_YES_OR_NO = {"y": True, "yes": True, "是": True, "n": False, "no": False, "否": False}


def ask(question: str, default: str, understand: Callable[[str], T]) -> T:
    """`understand` gets "" for a bare Enter, and raises BadInput to ask again."""
    while True:
        try:
            return understand(_read(f"{question} [{default}] "))
        except BadInput as error:
            print(error, file=sys.stderr)


def yes_or_no(question: str, default: bool = True) -> bool:
    def understand(answer: str) -> bool:
        meaning = _YES_OR_NO.get(plain(answer)) if answer else default
        if meaning is None:
            raise BadInput(_("Please type y for yes or n for no."))
        return meaning

    return ask(question, "Y/n" if default else "y/N", understand)


def pick(labels: Sequence[str]) -> int:
    """The index of one label. Enter takes the first."""
    menu = "  ".join(f"{number}) {label}" for number, label in enumerate(labels, 1))
    return ask(menu, "1", lambda answer: index_of(answer or "1", len(labels)))


def index_of(answer: str, count: int) -> int:
    numbers = [str(number) for number in range(1, count + 1)]
    if plain(answer) not in numbers:
        raise BadInput(_("Please type a number from 1 to {count}.").format(count=count))
    return numbers.index(plain(answer))


def plain(answer: str) -> str:
    """Without the full-width letters, digits and commas of a Chinese keyboard."""
    return unicodedata.normalize("NFKC", answer).lower()


def _read(prompt: str) -> str:
    try:
        print(prompt, end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
    except KeyboardInterrupt:
        line = ""
    except UnicodeDecodeError:  # Backspace in some terminals erases part of a Chinese character
        raise BadInput(_("The wizard could not read that. Please type it again.")) from None
    if not line.endswith("\n"):
        print(file=sys.stderr)
        raise Cancelled
    return line.strip()
