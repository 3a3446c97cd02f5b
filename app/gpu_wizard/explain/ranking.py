"""Weighs what the rules have found against each other and against the machine."""

import re
from dataclasses import replace

from gpu_wizard.catalog.vendor import Tiebreak
from gpu_wizard.explain import causes
from gpu_wizard.explain.case import Case, Match
from gpu_wizard.explain.tracebacks import error_after_warning, has_traceback, is_in_a_warning
from gpu_wizard.model.results import CONFIDENCES

_MOST_POSSIBILITIES = 4
_ABOUT_A_CARD = re.compile("cuda|cudnn|cublas|gpu|nvidia|numpy|device", re.IGNORECASE)


def ranked(matches: list[Match], case: Case, has_hint: bool) -> list[Match]:
    """Either causes that the log shows, or possibilities. A hint outranks the second kind."""
    harmless = [match for match in matches if match.cause.id == "harmless"]
    faults = [match for match in matches if match not in harmless]
    looks_harmless = bool(harmless) and not has_traceback(case.log)
    if looks_harmless or not all(match.is_last_resort for match in faults):
        faults = [match for match in faults if not match.is_last_resort]
    if looks_harmless and not faults and not has_hint:
        return [replace(match, confidence="likely") for match in harmless]
    faults = _without_ruled_out(_weighed(faults, case), case)
    if shown := [match for match in faults if match.confidence != "possible"]:
        order = {cause.id: place for place, cause in enumerate(causes.all_causes())}
        shown.sort(key=lambda match: (CONFIDENCES.index(match.confidence), order[match.cause.id]))
        return shown
    kept = list(dict.fromkeys(match.cause.id for match in faults))[:_MOST_POSSIBILITIES]
    return [] if has_hint else [match for match in faults if match.cause.id in kept]


def _weighed(matches: list[Match], case: Case) -> list[Match]:
    doubts = {cause for match in matches for cause in match.doubts}
    # Sorted first, so that a demoted match leads the possibilities, unless a rule has doubted it.
    matches = sorted(
        matches, key=lambda match: match.confidence == "possible" or match.cause.id in doubts
    )
    likely = (match for match in matches if match.confidence == "likely")
    weak = [match for match in likely if match.cause.id in doubts or _is_weak(match, matches, case)]
    matches = [_possible(match) if match in weak else match for match in matches]
    for vendor in case.catalog.vendors:
        for tiebreak in vendor.tiebreaks(case.log.find, case.machine, case.catalog):
            matches = _settle(matches, tiebreak)
    # The error that stopped the program outranks the warnings on the way there.
    passing = [match for match in matches if _is_passing_warning(match, case)]
    return [*(match for match in matches if match not in passing), *map(_possible, passing)]


def _without_ruled_out(matches: list[Match], case: Case) -> list[Match]:
    """A variable that was not set caused nothing, unless the log itself is sure of it."""
    if case.variables is None:
        return matches
    doubtful = (match for match in matches if match.confidence != "sure" and match.cause.variable)
    ruled_out = [match for match in doubtful if match.cause.variable not in case.variables]
    # The guesses that it had beaten, on the same words, are no better for its going.
    spans = [case.log.span(one.where) for one in ruled_out if one.confidence == "likely"]
    guesses = (match for match in matches if match.confidence == "possible")
    ruled_out += [match for match in guesses if case.log.span(match.where) in spans]
    return [match for match in matches if match not in ruled_out]


def _possible(match: Match) -> Match:
    return replace(match, confidence="possible")


def _is_weak(match: Match, matches: list[Match], case: Case) -> bool:
    span = case.log.span(match.where)
    if match.cause.missing and is_in_a_warning(case.log, span[0]):
        return True  # a program that only warns of a missing library may do well without it
    # Two causes that rest on the very same words cannot both be likely, unless the system decides.
    others = (other for other in matches if other.cause.id != match.cause.id)
    rivals = (other for other in others if other.confidence == "likely")
    return not match.cause.on and any(case.log.span(rival.where) == span for rival in rivals)


def _is_passing_warning(match: Match, case: Case) -> bool:
    error = error_after_warning(case.log, case.log.span(match.where)[0])
    return error is not None and not _ABOUT_A_CARD.search(error)


def _settle(matches: list[Match], tiebreak: Tiebreak) -> list[Match]:
    """Replaces the rivals by the one that the facts point to, unless the log itself is sure."""
    rivals, decide = tiebreak
    contest = [match for match in matches if match.cause.id in rivals]
    undecided = contest and all(match.confidence != "sure" for match in contest)
    winner = causes.cause(decide() or "") if undecided else None
    if winner is None:
        return matches
    settled = [match for match in matches if match not in contest]
    settled.insert(matches.index(contest[0]), Match(winner, "likely", contest[0].where))
    return settled
