"""Versions stay text, so that 580.95.05 keeps its zero, and compare as tuples of numbers."""

import re
from functools import cache

Numbers = tuple[int, ...]


@cache
def numbers(version: str) -> Numbers:
    """The first dotted number in the text: "Ubuntu 24.04" gives (24, 4)."""
    found = re.search(r"[0-9]{1,9}(\.[0-9]{1,9})*", version)
    return tuple(map(int, found[0].split("."))) if found else ()


@cache
def at_least(version: str, floor: str) -> bool:
    """Missing parts count as zero, so that "14" reaches "14.0"."""
    return numbers(version) + (0,) * len(numbers(floor)) >= numbers(floor)


def starts_with(version: str, prefix: str) -> bool:
    return numbers(version)[: len(numbers(prefix))] == numbers(prefix)


def within(version: str, span: str) -> bool:
    """Whether the version lies in "3.9-3.13" (3.13.2 does), "7.5-" or "3.12"."""
    low, dash, high = span.partition("-")
    ceiling = numbers(high if dash else low)
    return at_least(version, low) and numbers(version)[: len(ceiling)] <= ceiling


def minor(version: str) -> str:
    return ".".join(map(str, numbers(version)[:2]))


def branch(driver: str) -> int:
    """Windows drivers number upwards from their branch: 581.57 belongs to 580."""
    return numbers(driver)[0] // 5 * 5
