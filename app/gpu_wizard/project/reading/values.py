"""Takes names, versions and tables from a file only where they are well formed."""

import re
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpu_wizard.project.reading import limits

ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")


def parse_requirement(text: str) -> Requirement | None:
    """Under its canonical name."""
    parsed = requirement_as_written(text)
    if not parsed or re.fullmatch(r"[0-9.-]+", parsed.name):  # a version that lost its package
        return None
    parsed.name = canonicalize_name(parsed.name)
    return parsed


def requirement_as_written(text: str) -> Requirement | None:
    # A marker's backslash escapes would be expanded, even to a line break.
    if len(text) > limits.LINE_LENGTH or "\\" in text or not text.replace("\t", "").isprintable():
        return None
    try:
        parsed = Requirement(text)
        if parsed.marker:
            parsed.marker.evaluate({"extra": ""})  # some parse, and then cannot be compared
    except (ValueError, LookupError, RecursionError):
        return None
    is_file = parsed.name.lower().endswith((*ARCHIVES, ".txt"))
    # After "===", and between a marker's quotes, any text may stand: even an option.
    is_odd = any(not limit.version[:1].isalnum() for limit in parsed.specifier)
    if parsed.url or is_file or is_odd or re.search(r"\s[-#]|[^ -~]", str(parsed)):
        return None
    return parsed


def valid_name(text: object) -> str | None:
    pattern = r"[A-Za-z0-9]([A-Za-z0-9._-]{0,98}[A-Za-z0-9])?"
    is_valid = isinstance(text, str) and re.fullmatch(pattern, text)
    return canonicalize_name(str(text)) if is_valid else None


def valid_version(text: object) -> str | None:
    try:
        return str(Version(text)) if isinstance(text, str) and len(text) < 100 else None
    except ValueError:
        return None


def table(value: object, *keys: str) -> dict[str, Any]:
    """What lies under these keys, or nothing where a file has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value[: limits.LIST_LINES + 1] if isinstance(value, list) else [value]


def texts(value: object) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]
