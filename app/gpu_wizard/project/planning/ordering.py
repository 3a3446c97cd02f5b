"""The order in which to try a package's releases: the nearest to what the authors had, first."""

from collections.abc import Iterable
from datetime import date, timedelta

from packaging.version import Version

from gpu_wizard.project.planning.index import Release

_FURTHEST_BACK, _MOST_BACK = timedelta(days=730), 15
_STEP_BACK = 10  # series. An earlier release may lack what the project uses.


def near_version(releases: Iterable[Release], wanted: Version) -> list[Release]:
    """Later ones count as nearer, and another series is entered at its last patch."""
    ascending = sorted(releases, key=lambda release: release.version)
    own = wanted.release[:2]
    series = sorted({own, *(release.version.release[:2] for release in ascending)})
    steps_to = {other: place - series.index(own) for place, other in enumerate(series)}

    def distance(numbered: tuple[int, Release]) -> tuple[bool, int, int, int]:
        number, release = numbered
        public, steps = Version(release.version.public), steps_to[release.version.release[:2]]
        if public == wanted:
            within_series = 0, -number
        elif steps == 0 and public > wanted:
            within_series = 1, number  # the later patches, upwards
        else:
            within_series = 2, -number  # the others, from the last patch downwards
        is_last_resort = public != wanted and _is_last_resort(release)
        return is_last_resort, steps if steps >= 0 else _STEP_BACK - steps, *within_series

    return [release for _number, release in sorted(enumerate(ascending), key=distance)]


def near_date(releases: Iterable[Release], day: date) -> list[Release]:
    """The newest of that day, a few before it, the later ones, and then the rest."""
    descending = sorted(releases, key=lambda release: release.version, reverse=True)
    usual = [release for release in descending if not _is_last_resort(release)]
    earlier = [release for release in usual if (release.date or day) <= day]
    later = [release for release in reversed(usual) if (release.date or day) > day]
    newest_day = earlier[0].date if earlier else None
    oldest = (newest_day or day) - _FURTHEST_BACK
    recent = [release for release in earlier[:_MOST_BACK] if (release.date or day) >= oldest]
    return list(dict.fromkeys((*recent, *later, *earlier, *descending)))


def wheels_first(ordered: list[Release], python: str) -> list[Release]:
    """But not those from years before the best release."""
    oldest = ordered[0].date - _FURTHEST_BACK if ordered and ordered[0].date else date.min

    def is_good_wheel(one: Release) -> bool:
        is_recent = (one.date or oldest) >= oldest
        return is_recent and one.wheel_for(python) is not None and not _is_last_resort(one)

    return sorted(ordered, key=is_good_wheel, reverse=True)


def _is_last_resort(release: Release) -> bool:
    return release.version.is_prerelease or release.is_yanked
