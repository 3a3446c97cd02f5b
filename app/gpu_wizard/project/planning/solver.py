"""Picks a release of every package, and moves the project's own versions only where it must.

uv can only say that a list has no solution. This decides one package at a time, the firmest
first. It looks one step ahead, and when a package runs out of releases, the weakest of those that
limit it chooses again. uv checks the result when it is installed.
"""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import IntEnum
from functools import partial
from itertools import product

from packaging.utils import canonicalize_name
from packaging.version import Version

from gpu_wizard.base import WizardError, _
from gpu_wizard.base.requirements import any_version
from gpu_wizard.catalog import known_packages
from gpu_wizard.project.planning import ordering
from gpu_wizard.project.planning.demands import Demand, Kind, Slack, known_demands, parse_all
from gpu_wizard.project.planning.index import Release
from gpu_wizard.project.planning.supply import Offer, Supply, wheel_part
from gpu_wizard.project.planning.target import system_of

_MOST_TRIES, _MOST_COSTLY_TRIES = 40, 6  # releases of one package; a costly one has no listed wheel
_MOST_RETREATS, _MOST_STEPS = 6, 20_000
_READ_AHEAD = 6
# How far a package's own lines give way, and how far those of what it requires.
_SLACKS = sorted(product(Slack, Slack), key=lambda pair: (max(pair), *pair))


class Rank(IntEnum):
    """Which package is decided first, and which gives way in a conflict. The highest wins."""

    INDIRECT = 0
    LISTED = 1
    CORNERED = 2  # it found nothing while it deferred to its equals
    PINNED = 3
    FIXED = 4


@dataclass(frozen=True)
class _Attempt:
    """One set of concessions under which to look for a package's release."""

    own: Slack  # for the project's lines on this package
    others: Slack  # and on the packages that it requires
    compiling: bool
    heeds_known: bool  # the breaks that no metadata declares
    overrides: bool = False  # drops those of its limits on other packages that cannot be met


@dataclass
class Solver:
    supply: Supply
    as_of: date
    hints: Mapping[str, Version]  # to start from, in place of the date
    provided: Mapping[str, Version | None]  # installed by other means; "python" too
    never_compile: frozenset[str] = frozenset()

    demands: dict[str, list[Demand]] = field(default_factory=dict)
    chosen: dict[str, Offer] = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)
    refusals: dict[Release, Demand] = field(default_factory=dict)  # what each could not have
    ignored: dict[str, list[Demand]] = field(default_factory=dict)  # known breaks that remain
    _banned: set[Release] = field(default_factory=set)
    _cornered: set[str] = field(default_factory=set)
    _retreats: Counter[str] = field(default_factory=Counter)
    _extras: dict[str, frozenset[str]] = field(default_factory=dict)
    _prefetched: set[tuple[str, frozenset[str], date]] = field(default_factory=set)

    def solve(self, demands: Iterable[Demand]) -> None:
        """May be called again with more."""
        self._add(list(demands))
        for _step in range(_MOST_STEPS):
            waiting = [name for name in self.demands if self._is_waiting(name)]
            if not waiting:
                return
            self._decide(max(waiting, key=self._rank))
        raise WizardError("unsolvable", _("The project’s packages could not be made to agree."))

    def trial(self) -> "Solver":
        """A copy to try more demands on."""
        twin = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | set):
                setattr(twin, name, copy.copy(value))
        return twin

    def is_wanted(self, name: str) -> bool:
        return any(demand.installs for demand in self.demands.get(name, ()))

    def prefetch(self, demand: Demand, day: date | None = None) -> None:
        """Reads the likely release and all that it requires, side by side and ahead of need."""
        day = day or self.as_of
        key = demand.name, demand.extras, day
        if demand.installs and demand.name not in self.provided and key not in self._prefetched:
            self._prefetched.add(key)
            self.supply.index.ahead(self._read_ahead, demand, day)

    def _read_ahead(self, demand: Demand, day: date) -> None:
        name = demand.name
        left = self.supply.usable(name, compiling=False)
        for other in (*self.demands.get(name, ()), demand):
            left = left & self.supply.matching(name, other.specifier) or left
        ordered = self._in_order(name, left, day)
        if self._rank(name) == Rank.FIXED:  # only its metadata says which patch suits the framework
            self._read_side_by_side(ordered[1:])
        if ordered and (offer := self.supply.offer(ordered[0], compiling=False)):
            for needed in self._demands_of(offer, demand.extras):
                self.prefetch(needed, max(day, offer.release.date or day))

    def _read_side_by_side(self, releases: list[Release]) -> None:
        for release in releases[:_READ_AHEAD]:
            if release.wheel_for(self.supply.target.python):
                self.supply.index.ahead(partial(self.supply.offer, release, compiling=False))

    # Deciding

    def _is_waiting(self, name: str) -> bool:
        is_settled = name in self.chosen or name in self.provided or name in self.missing
        return not is_settled and self.is_wanted(name)

    def _rank(self, name: str) -> Rank:
        direct = [demand for demand in self.demands.get(name, ()) if not demand.by]
        if name in self.provided or any(one.kind == Kind.FIXED and one.installs for one in direct):
            return Rank.FIXED
        if any(demand.kind == Kind.LINE and demand.pin for demand in direct):
            return Rank.PINNED
        if name in self._cornered:
            return Rank.CORNERED
        return Rank.LISTED if self._is_listed(name) else Rank.INDIRECT

    def _decide(self, name: str) -> None:
        for attempt in self._attempts(name):
            if offer := self._first_fitting(name, attempt):
                self._accept(offer, attempt)
                return
        if self._rank(name) < Rank.CORNERED:
            self._cornered.add(name)
        else:
            self._give_way(name)

    def _attempts(self, name: str) -> Iterator[_Attempt]:
        """Any ready-made release is better than compiling, and that than a known break."""
        ways = (False,) if name in self.never_compile else (False, True)
        for heeds_known, compiling in product((True, False), ways):
            for own, others in _SLACKS:
                yield _Attempt(own, others, compiling, heeds_known)
        has_line = any(demand.line and demand.installs for demand in self.demands[name])
        if has_line and self._rank(name) >= Rank.CORNERED:
            yield _Attempt(
                Slack.NONE, Slack.NONE, compiling=False, heeds_known=False, overrides=True
            )

    def _first_fitting(self, name: str, attempt: _Attempt) -> Offer | None:
        supply, python = self.supply, self.supply.target.python
        left = self._allowed(name, attempt.own, compiling=attempt.compiling)
        candidates = self._in_order(name, left, self._day_for(name))
        if attempt.heeds_known:
            candidates = [it for it in candidates if self._meets_all(it, self._known(it), attempt)]
        costly = [release for release in candidates if not release.wheel_for(python)]
        dropped = costly[_MOST_COSTLY_TRIES:]
        candidates = [release for release in candidates if release not in dropped][:_MOST_TRIES]
        for number, release in enumerate(candidates):
            if number % _READ_AHEAD == 1:  # the first usually fits, so batches begin at the second
                self._read_side_by_side(candidates[number:])
            offer = supply.offer(release, compiling=attempt.compiling)
            if not offer:
                continue
            needed = list(self._demands_of(offer, self._extras_of(name)))
            for demand in needed:
                self.supply.index.ahead(supply.releases, demand.name)
            if attempt.heeds_known:  # now also for the packages that it would bring
                names = {demand.name for demand in needed}
                known = (demand for demand in self._known(release) if demand.name in names)
                needed += [replace(demand, installs=True) for demand in known]
            if attempt.overrides and not release.is_compiled:
                offer = self._overridden(offer, attempt)
                needed = list(self._demands_of(offer, self._extras_of(name)))
            if self._meets_all(release, needed, attempt):
                return offer
        return None

    def _overridden(self, offer: Offer, attempt: _Attempt) -> Offer:
        """Without the limits that cannot be met. uv would refuse that, so it becomes a part."""
        release = offer.release
        limits = self._demands_of(offer, self._extras_of(release.name))
        unmet = [demand for demand in limits if not self._can_meet(demand, attempt)]
        names = {demand.name for demand in unmet}
        file = release.wheel_for(self.supply.target.python)
        part = offer.part or (wheel_part(release, file, "pypi") if file else None)
        if not part or self.supply.extensions.framework in names:  # then it would hardly work
            return offer
        lines = (
            any_version(str(one)) if canonicalize_name(one.name) in names else str(one)
            for one in parse_all(offer.requirements, self._extras_of(release.name))
        )
        return Offer(release, tuple(lines), part, tuple(unmet))

    def _known(self, release: Release) -> list[Demand]:
        system = system_of(self.supply.target.machine)
        known = known_demands(release.name, release.version)
        return [demand for demand in known if known_packages.is_for_system(demand.name, system)]

    def _meets_all(self, release: Release, demands: Iterable[Demand], attempt: _Attempt) -> bool:
        for demand in demands:
            if not self._can_meet(demand, attempt):
                self.refusals[release] = demand
                return False
        return True

    def _can_meet(self, demand: Demand, attempt: _Attempt) -> bool:
        name = demand.name
        if name in self.provided:  # a repository's version number says little
            version = self.provided[name]
            return version is None or demand.allows(version)
        if not (demand.installs or self.is_wanted(name)):
            return True
        if (offer := self.chosen.get(name)) and demand.allows(offer.release.version):
            return True
        if name in self.missing:
            return not demand.installs
        # The last resort of a package that cannot be had ready-made is to compile it.
        compiling = name not in self.never_compile and (
            attempt.compiling or not self.supply.usable(name, compiling=False)
        )
        left = self._allowed(name, attempt.others, self._rank(demand.by), compiling=compiling)
        return bool(left & self.supply.matching(name, demand.specifier))

    def _allowed(
        self, name: str, slack: Slack, asker: Rank = Rank.INDIRECT, *, compiling: bool
    ) -> frozenset[Release]:
        """Packages weaker than the asker would make way for it. A hopeless wish is let go."""
        left = self.supply.usable(name, compiling=compiling) - self._banned
        for demand in sorted(self.demands.get(name, ()), key=lambda demand: demand.kind):
            if not demand.specifier:
                continue
            if not demand.is_hard:
                narrower = (left & self.supply.matching(name, it) for it in demand.fallbacks(slack))
                left = next(filter(None, narrower), left)
            elif not demand.by or self._rank(demand.by) >= asker:
                left &= self.supply.matching(name, demand.specifier)
        return left

    def _in_order(self, name: str, releases: Iterable[Release], day: date) -> list[Release]:
        demands, python = self.demands.get(name, ()), self.supply.target.python
        if self._rank(name) == Rank.FIXED:
            return ordering.near_date(releases, date.max)
        pins = (one.pin for one in demands if one.kind == Kind.LINE and one.pin and one.is_exact)
        if wanted := next(pins, self.hints.get(name)):
            return ordering.near_version(releases, wanted)
        ordered = ordering.near_date(releases, day)
        if known_packages.extension(name) or not self._is_listed(name):
            # Nobody asked for it by name, so a nearby wheel is better than running its setup.py.
            return ordering.wheels_first(ordered, python)
        return ordered

    def _day_for(self, name: str) -> date:
        """A package that had to be newer than the project brings dependencies of its own day."""
        askers = (self.chosen.get(demand.by) for demand in self.demands[name] if demand.installs)
        days = (offer.release.date for offer in askers if offer)
        return self.as_of if self._is_listed(name) else max([self.as_of, *filter(None, days)])

    def _is_listed(self, name: str) -> bool:
        """Whether it is asked for by name, and not only by another package."""
        return any(demand.installs and not demand.by for demand in self.demands.get(name, ()))

    def _extras_of(self, name: str) -> frozenset[str]:
        return frozenset(extra for demand in self.demands[name] for extra in demand.extras)

    def _demands_of(self, offer: Offer, extras: frozenset[str]) -> Iterator[Demand]:
        name, applies = offer.release.name, self.supply.target.applies
        lines = (line for line in parse_all(offer.requirements, extras) if applies(line, extras))
        demands = [Demand.of(line, Kind.PACKAGE, by=name) for line in lines]
        own = extras.union(*(demand.extras for demand in demands if demand.name == name))
        if own != extras:  # an extra may stand for others of the same package
            yield from self._demands_of(offer, own)
            return
        for demand in demands:
            # A source package's list is as rough as a project's, and uv never sees it.
            if demand.name != name and not (offer.part and known_packages.is_needless(demand.name)):
                yield demand

    # Keeping the books

    def _accept(self, offer: Offer, attempt: _Attempt) -> None:
        name = offer.release.name
        self.chosen[name], self._extras[name] = offer, self._extras_of(name)
        needed = list(self._demands_of(offer, self._extras[name]))
        brought = {demand.name for demand in needed}
        self.ignored[name] = []
        for demand in self._known(offer.release):
            installs = demand.installs or demand.name in brought
            if self._can_meet(replace(demand, installs=installs), attempt):
                needed.append(demand)
            else:
                self.ignored[name].append(demand)
        self._add(needed)

    def _add(self, demands: list[Demand]) -> None:
        for demand in demands:  # the lists are replaced, so that a trial's are its own
            self.demands[demand.name] = [*self.demands.get(demand.name, ()), demand]
        for demand in demands:
            if demand not in self.demands[demand.name]:  # its maker has just been pushed out
                continue
            self.prefetch(demand, self._day_for(demand.name))
            offer = self.chosen.get(demand.name)
            if offer and not demand.allows(offer.release.version):
                self._retreat(demand.name)
            elif offer and not demand.extras <= self._extras[demand.name]:
                self._extras[demand.name] |= demand.extras
                more = self._demands_of(offer, self._extras[demand.name])
                self._add([one for one in more if one not in self.demands.get(one.name, ())])

    def _withdraw(self, name: str) -> None:
        del self.chosen[name]
        self.ignored.pop(name, None)
        for other, demands in self.demands.items():
            if any(demand.by == name for demand in demands):
                self.demands[other] = [demand for demand in demands if demand.by != name]
        for orphan in [other for other in self.chosen if not self.is_wanted(other)]:
            if orphan in self.chosen:
                self._withdraw(orphan)

    def _give_way(self, name: str) -> None:
        """Nothing that is allowed works, so one of the packages that ask for it chooses again."""
        self._banned |= self._allowed(name, Slack.DESPITE_CODE, compiling=True)
        demands = [demand for demand in self.demands[name] if demand.by in self.chosen]
        left = self.supply.usable(name, compiling=True) - self._banned
        limiting = [one for one in demands if left - self.supply.matching(name, one.specifier)]
        askers = {demand.by for demand in limiting or demands if demand.installs or limiting}
        yielding = [asker for asker in reversed(self.chosen) if asker in askers]
        if not yielding:
            self.missing.add(name)
            return
        weakest = min(yielding, key=lambda asker: (self._rank(asker), self._retreats[asker]))
        self._retreat(weakest)

    def _retreat(self, name: str) -> None:
        """Two packages could otherwise push each other out for ever."""
        self._retreats[name] += 1
        if self._retreats[name] > _MOST_RETREATS:
            self._banned.add(self.chosen[name].release)
        self._withdraw(name)
