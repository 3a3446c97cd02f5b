"""The known causes, read from resources/causes.toml."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import Literal

import msgspec

from gpu_wizard.base import _, bundled_toml
from gpu_wizard.explain import shells
from gpu_wizard.explain.log import Log

Offer = Literal["restart", "driver", "install", "space"]  # what the wizard can do about a cause


class Certainty(IntEnum):
    MAYBE = 1
    LIKELY = 2
    SURE = 3


@dataclass(frozen=True)
class Finding:
    cause: str
    meaning: str
    fix: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.meaning}\n  > {self.evidence}\n{self.fix}"


@dataclass(frozen=True)
class Match:
    cause: "Cause"
    certainty: Certainty
    evidence: str


@dataclass(frozen=True, kw_only=True)
class Cause:
    id: str
    meaning: str
    fix: str
    on: tuple[str, ...] = ()
    sure: tuple[str, ...] = ()
    likely: tuple[str, ...] = ()
    maybe: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    run: tuple[str, ...] = ()
    set: dict[str, str] = field(default_factory=dict)
    prepend: dict[str, str] = field(default_factory=dict)
    unset: str = ""
    cure: Literal["build", "driver", "windows"] | None = None
    offers: tuple[Offer, ...] = ()
    frameworks: tuple[str, ...] = ()

    def match(self, log: Log, *systems: str) -> Match | None:
        applies = not self.on or any(system in self.on for system in systems)
        searches = [(Certainty.SURE, log.find, self.sure)]
        if applies:
            searches += [
                (Certainty.LIKELY, log.find, self.likely),
                (Certainty.LIKELY, log.find_missing, self.missing),
                (Certainty.MAYBE, log.find, self.maybe),
            ]
        for certainty, search, signatures in searches:
            if match := next(filter(None, map(search, signatures)), None):
                return Match(self, certainty, log.evidence(match))
        return None

    def finding(self, evidence: str, shell: shells.Shell, unset: str = "") -> Finding:
        commands = [shells.running(self.run, shell)] if self.run else []
        commands += [shells.setting(name, value, shell) for name, value in self.set.items()]
        commands += [f"export {name}={value}:${name}" for name, value in self.prepend.items()]
        if unset or self.unset:
            commands.append(shells.unsetting(unset or self.unset, shell))
        return Finding(self.id, _(self.meaning), "\n    ".join([_(self.fix), *commands]), evidence)


@cache
def all_causes() -> tuple[Cause, ...]:
    return msgspec.convert(bundled_toml("causes.toml")["cause"], tuple[Cause, ...])


def cause(cause_id: str) -> Cause | None:
    """The last entry with this id, which is the general one."""
    return {known.id: known for known in all_causes()}.get(cause_id)


def offers(cause_id: str) -> tuple[Offer, ...]:
    """Also for the wizard's own failures, which resources/failures.toml describes."""
    if not (known := cause(cause_id)):
        own = (one for source in bundled_toml("failures.toml").values() for one in source.items())
        alike = (entry for code, entry in own if entry.get("cause", code) == cause_id)
        return next((tuple(entry.get("offers", ())) for entry in alike), ())
    cured: tuple[Offer, ...] = ("driver" if known.cure == "driver" else "install",)
    return known.offers + cured if known.cure else known.offers
