"""Asks a source's origin first, and its mirrors only if that fails."""

from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from gpu_wizard.base import WizardError, _
from gpu_wizard.engine.context import Context

Answer = TypeVar("Answer")


def from_any_address(source: str, ask: Callable[[str], Answer], context: Context) -> Answer:
    addresses, silent = context.network.addresses(source), context.tally.silent_addresses
    errors = []
    # One that has failed before in this run goes last, so that its time-out is paid once.
    for address in sorted(addresses, key=lambda address: (source, address) in silent):
        try:
            answer = ask(address)
        except WizardError as error:
            errors.append(error)
            silent.add((source, address))
            continue
        if address != addresses[0]:
            notice = _(
                "{source} did not respond, "
                "so the list of files and their checksums came from {host} instead."
            )
            context.notify(notice.format(source=source, host=urlsplit(address).hostname))
        return answer
    raise errors[-1]
