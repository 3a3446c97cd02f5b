"""The errors that a fixed wording or a number gives away. resources/explain/ lists them."""

import re
from collections.abc import Iterator

from gpu_wizard.catalog.vendor import Find
from gpu_wizard.explain.case import Case, Match
from gpu_wizard.explain.causes import all_causes

_NUMBER = (
    r"(?:cuda (?:runtime|driver)? (?:error|failure) | cudaGetDeviceCount (?:returned|… error)"
    r"| cuInit … error) [:=(]{0,2} (?:code=?)? (\d{1,3})(?![\d.])"
)


def known_wordings(case: Case) -> Iterator[Match]:
    log = case.log
    for cause in all_causes():
        if where := _first(log.find, cause.sure):
            yield Match(cause, "sure", where)
        elif cause.on and case.system not in cause.on and case.machine.os not in cause.on:
            continue  # on another system, only a sure wording counts
        elif where := _first(log.find, cause.likely) or _first(log.find_missing, cause.missing):
            yield Match(cause, "likely", where)
        elif where := _first(log.find, cause.possible):
            yield Match(cause, "possible", where)


def _first(find: Find, signatures: tuple[str, ...]) -> re.Match[str] | None:
    return next(filter(None, map(find, signatures)), None)


def error_numbers(case: Case) -> Iterator[Match]:
    """A number says what went wrong, but seldom why."""
    for where in case.log.read(_NUMBER):
        fitting = (cause for cause in all_causes() if int(where[1]) in cause.codes)
        yield from (Match(cause, "possible", where) for cause in fitting)
