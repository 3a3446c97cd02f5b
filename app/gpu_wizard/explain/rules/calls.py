"""Code that calls a library, or is read by a Python, of another version than it was written for."""

import builtins
from collections.abc import Iterator

from gpu_wizard.explain.case import Case, Match, is_a, one_of

_WRONG_ARGUMENTS = (
    r"got an unexpected keyword argument | \(\): incompatible function arguments"
    r"| \(\) (?:takes (?:from)?\d{1,2}(?:to\d{1,2})? positional argument"
    r"| missing \d required positional)"
    r"| values to unpack \(expected | Required argument '\w{1,40}' \(pos"
)
# Without those that are plainly typing mistakes.
_NEW_SYNTAX = "SyntaxError: (?!unterminated|EOL|unmatched|'|invalid character|expected)"
_NO_ATTRIBUTE = r"AttributeError: (?:type object)? '([\w.]{1,80})' (?:object)? has no attribute"


def changed_calls(case: Case) -> Iterator[Match]:
    """Code that somebody has published once worked, so a call that fails has changed since."""
    wrong_objects = (one for one in case.log.read(_NO_ATTRIBUTE) if not _is_plain_type(one[1]))
    for where in (*case.log.read(_WRONG_ARGUMENTS), *wrong_objects):
        frames = case.frames(where)
        if frames and not any(frame.path for frame in frames):  # typed in a moment ago
            continue
        is_arity = "positional" in where[0] or "unpack" in where[0]
        if is_arity and len(frames) == 1:  # as common a slip in one's own program as any
            continue
        # A module's __call__ or __getattr__ only passes the call on.
        inner = [frame.package for frame in frames if not frame.path.endswith("nn/modules/module")]
        order = ["dependency-mismatch", "framework-too-new-for-code"]
        line = case.log.tight[max(0, where.start() - 200) : where.end()]
        if "Tensor'" in where[0] or "load_state_dict()" in line or "torch.load(" in line:
            order.insert(0, "framework-too-old-for-code")
        elif inner and case.is_framework(inner[-1]) and not is_a("mostly_adds", inner[-1]):
            order.reverse()
        yield from one_of(where, *order)


def newer_syntax(case: Case) -> Iterator[Match]:
    """A file that somebody has published has no slips of typing."""
    for where in case.log.read(_NEW_SYNTAX):
        frames = case.frames(where)
        if frames and frames[-1].path:
            yield from one_of(where, "python-version-mismatch")


def _is_plain_type(name: str) -> bool:
    """Such a value in the wrong place is an ordinary mistake."""
    return hasattr(builtins, name) or name in ("NoneType", "Namespace", "numpy.ndarray", "function")
