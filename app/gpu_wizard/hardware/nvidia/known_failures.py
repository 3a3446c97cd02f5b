"""Builds that have code for a card, and are known to fail on it all the same."""

from collections.abc import Iterator

from gpu_wizard.base import N_, _, within
from gpu_wizard.catalog import Framework, Situation
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.hardware.nvidia.cards import nvidia_cards
from gpu_wizard.model.build import Build

_FAILS = {
    "some-operations": N_(
        "Some of its operations fail on the {card}, which is newer than its CUDA."
    ),
    "crash": N_("It is known to crash on the {card}."),
}
_IN_DOUBT = {
    "unproven": N_(
        "Earlier versions crash on the {card}, and nobody has confirmed yet that this one works."
    )
}


def flaws(framework: Framework, build: Build, situation: Situation) -> Iterator[str]:
    return _sentences_for(_FAILS, framework, build, situation)


def doubts(framework: Framework, build: Build, situation: Situation) -> Iterator[str]:
    return _sentences_for(_IN_DOUBT, framework, build, situation)


def _sentences_for(
    sentences: dict[str, str], framework: Framework, build: Build, situation: Situation
) -> Iterator[str]:
    for failure in situation.catalog.table(tables.FAILURES):
        if failure.symptom in sentences and _concerns(failure, framework, build):
            cards = (card for card in nvidia_cards(situation.cards) if within(card.cc, failure.cc))
            yield from (_(sentences[failure.symptom]).format(card=card.name) for card in cards)


def _concerns(failure: tables.KnownFailure, framework: Framework, build: Build) -> bool:
    is_its_own = failure.framework == framework.name
    return (
        (is_its_own or not (failure.framework or build.driver_only))
        and within(build.version, failure.versions)
        and within(build.cuda or "", failure.cuda)
    )
