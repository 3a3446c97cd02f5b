"""The known causes, read from resources/causes.toml."""

import tomllib
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache

import msgspec

from gpu_wizard.base.bundled import resource
from gpu_wizard.base.i18n import _
from gpu_wizard.explain import shells
from gpu_wizard.explain.log import Log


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


@dataclass(frozen=True)
class Clue:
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

    def clue_in(self, log: Log, *systems: str) -> Clue | None:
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
                return Clue(self, certainty, log.evidence(match))
        return None

    def finding(self, evidence: str, shell: shells.Shell, unset: str = "") -> Finding:
        commands = [shells.running(self.run, shell)] if self.run else []
        commands += [shells.setting(name, value, shell) for name, value in self.set.items()]
        commands += [f"export {name}={value}:${name}" for name, value in self.prepend.items()]
        commands += [shells.unsetting(name, shell) for name in (unset or self.unset,) if name]
        return Finding(self.id, _(self.meaning), "\n    ".join([_(self.fix), *commands]), evidence)


@cache
def all_causes() -> tuple[Cause, ...]:
    table = tomllib.loads(resource("causes.toml").read_text("utf-8"))
    return msgspec.convert(table["cause"], tuple[Cause, ...])


def cause(cause_id: str) -> Cause | None:
    """The last entry with this id, which is the general one."""
    return next((each for each in reversed(all_causes()) if each.id == cause_id), None)
