"""The known causes, read from resources/explain/causes/."""

from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import msgspec

from gpu_wizard.base import _, bundled_toml
from gpu_wizard.explain import shells
from gpu_wizard.model.results import Confidence

# What the wizard can do about a cause.
Offer = Literal["restart", "driver", "install", "project", "environments", "space"]
Check = Literal["python", "card", "monitor", "project"]  # what tells possibilities apart

FILES = ("driver", "libraries", "compiling", "installing", "running")  # deeper causes first


@dataclass(frozen=True)
class Finding:
    cause: str
    meaning: str
    fix: str
    evidence: str
    confidence: Confidence = "sure"
    needs: str = ""  # the requirement that `fix` installs

    @property
    def headline(self) -> str:
        forms = {"likely": _("Likely: {meaning}"), "possible": _("Possibly: {meaning}")}
        return forms.get(self.confidence, "{meaning}").format(meaning=self.meaning)

    def as_json(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if name != "needs"}

    def __str__(self) -> str:
        return f"{self.headline}\n  > {self.evidence}\n{self.fix}"


@dataclass(frozen=True, kw_only=True)
class Cause:
    """resources/explain/README.md describes the fields."""

    id: str
    meaning: str
    fix: str
    on: tuple[str, ...] = ()
    sure: tuple[str, ...] = ()
    likely: tuple[str, ...] = ()
    possible: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    codes: tuple[int, ...] = ()
    run: tuple[str, ...] = ()
    needs: str = ""
    set: dict[str, str] = field(default_factory=dict)
    prepend: dict[str, str] = field(default_factory=dict)
    unset: str = ""
    variable: str = ""
    cure: Literal["build", "driver", "windows"] | None = None
    offers: tuple[Offer, ...] = ()
    frameworks: tuple[str, ...] = ()
    check: Check | Literal[""] = "python"

    def finding(
        self,
        evidence: str,
        shell: shells.Shell,
        unset: str = "",
        needs: str = "",
        python: str = "python",
    ) -> Finding:
        needs = needs or self.needs
        commands = [shells.running(self.run, shell)] if self.run else []
        if needs:
            commands.append(shells.running((python, "-m", "pip", "install", needs), shell))
        commands += [shells.setting(name, value, shell) for name, value in self.set.items()]
        commands += [f"export {name}={value}:${name}" for name, value in self.prepend.items()]
        if unset or self.unset:
            commands.append(shells.unsetting(unset or self.unset, shell))
        fix = "\n    ".join([_(self.fix), *commands])
        return Finding(self.id, _(self.meaning), fix, evidence, needs=needs)


@cache
def all_causes() -> tuple[Cause, ...]:
    tables = (bundled_toml("explain", "causes", f"{name}.toml") for name in FILES)
    return msgspec.convert([one for table in tables for one in table["cause"]], tuple[Cause, ...])


def cause(cause_id: str) -> Cause | None:
    """The last entry with this id, which is the general one."""
    return {known.id: known for known in all_causes()}.get(cause_id)


def offers(cause_id: str) -> tuple[Offer, ...]:
    """Also for the wizard's own failures, which resources/failures.toml describes."""
    if not (known := cause(cause_id)):
        own = (one for source in bundled_toml("failures.toml").values() for one in source.items())
        alike = (entry for code, entry in own if entry.get("cause", code) == cause_id)
        return next((tuple(entry.get("offers", ())) for entry in alike), ())
    if not known.cure:
        return known.offers
    return (*known.offers, "driver" if known.cure == "driver" else "install")
