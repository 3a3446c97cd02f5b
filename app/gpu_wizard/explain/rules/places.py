"""An error whose words say little, read by the place where it arose."""

import re
from collections.abc import Iterator

from gpu_wizard.base import bundled_toml
from gpu_wizard.explain.case import Case, Match, as_last_resort, facts, found, one_of
from gpu_wizard.explain.log import pattern
from gpu_wizard.explain.tracebacks import last_error

_REACH = 2500
_OF_PROGRAMMING = re.compile("(Name|Attribute|Type|Import)Error", re.IGNORECASE)


def missing_programs(case: Case) -> Iterator[Match]:
    """Windows does not name the program that it could not start, but the calling code does."""
    for where in case.log.read(r"\[(?:Win)?Error 2\]"):
        around = case.log.tight[max(0, where.start() - _REACH) : where.end() + 400]
        shown = (cause for sign, cause in facts("programs").items() if re.search(sign, around))
        if cause := next(shown, "system-library-missing" if "subprocess" in around else None):
            yield from one_of(where, cause)


def long_paths(case: Case) -> Iterator[Match]:
    """Windows says that such a file does not exist."""
    for where in case.log.read(r"No such file or directory: '?[a-z]:/[^:']{255}"):
        yield found("long-paths", "likely", where)


def where_it_arose(case: Case) -> Iterator[Match]:
    """A package that fails while it is being imported has not yet seen the student's data."""
    where = last_error(case.log)
    frames = case.frames(where) if where else []
    loading = [frame.package for frame in frames if frame.package and frame.is_importing]
    if not (where and frames and frames[-1].package):
        return
    if not loading:
        # One library calling another, with a slip that no released code would have on its own.
        kind = case.log.tight[max(0, where.start() - 12) : where.end()]
        if _OF_PROGRAMMING.search(kind) and not case.is_framework(frames[-1].package):
            yield from as_last_resort(where, "dependency-mismatch")
        return
    package = loading[-1]
    if package in facts("namesakes") and frames[-1].path.endswith(f"-packages/{package}"):
        yield from as_last_resort(where, "wrong-package-name")
    elif case.is_extension(package):
        yield from as_last_resort(where, "extension-mismatch", "dependency-mismatch")
    else:
        yield from as_last_resort(where, "dependency-mismatch", "broken-framework")


def what_it_is_about(case: Case) -> Iterator[Match]:
    """The last error's subject, for a wording that nobody has listed."""
    errors = case.log.read(r"(?:error|exception|fatal|failed|E\d{4}).{1,300}")
    for where in reversed(errors[-2:]):
        said = where[0].replace("'", "").replace("_", "").lower()
        for topic in bundled_toml("explain", "facts.toml")["topic"]:
            if all(pattern(words).search(said) for words in topic["words"]):
                yield from as_last_resort(where, *topic["causes"])
                return
