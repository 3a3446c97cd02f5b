"""Asks a source's origin first, and its mirrors only if the origin gives no answer."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar
from urllib.parse import urlsplit

from gpu_wizard.base import WizardError, _
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.engine.context import Context, is_unsolvable

Answer = TypeVar("Answer")

# uv takes a package that it may not see for one that does not exist, and only hints at that.
_LOCKED_OUT = re.compile(r"\b40[13]\s+(Unauthorized|Forbidden)")


class Lacking(WizardError):
    """The address answered, and what was asked for is not there."""


def from_any_address(source: str, ask: Callable[[str], Answer], context: Context) -> Answer:
    """The origin's "no" is final. A mirror's is not, since it may be out of date."""
    addresses, silent = context.network.addresses(source), context.tally.silent_addresses
    failures, denials = dict[str, WizardError](), dict[str, WizardError]()
    # One that has failed before in this run goes last, so that its time-out is paid once.
    for address in sorted(addresses, key=lambda address: (source, address) in silent):
        if denials and (source, address) in silent:
            break
        try:
            answer = ask(address)
        except WizardError as error:
            if not _is_denial(error):
                failures[address] = error
                silent.add((source, address))
            elif address == addresses[0]:
                raise
            else:
                denials[address] = error
            continue
        if address != addresses[0]:
            _tell_of_mirror(source, address, context)
        return answer
    for address, denial in denials.items():
        _tell_of_mirror(source, address, context)
        raise denial
    raise _most_telling([failures[address] for address in addresses])


def _is_denial(error: WizardError) -> bool:
    problem = error.problem
    has_no_solution = problem.cause in UNEXPLAINED and is_unsolvable(problem)
    return isinstance(error, Lacking) or (
        has_no_solution and not _LOCKED_OUT.search(problem.details)
    )


def _most_telling(errors: list[WizardError]) -> WizardError:
    """Silence says the least. Among equals the origin's counts, and the details hold the rest."""
    chosen = min(errors, key=lambda error: error.problem.cause == "download-timeout")
    others = (error.problem.message for error in errors if error is not chosen)
    details = "\n".join([chosen.problem.details, *others]).strip()
    return WizardError.of(replace(chosen.problem, details=details))


def _tell_of_mirror(source: str, address: str, context: Context) -> None:
    notice = _(
        "{source} did not respond, "
        "so the list of files and their checksums came from {host} instead."
    )
    context.notify(notice.format(source=source, host=urlsplit(address).hostname))
