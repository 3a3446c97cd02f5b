"""Which builds can live in one environment, and with which Python."""

from collections.abc import Sequence

from gpu_wizard.base import numbers
from gpu_wizard.catalog import Catalog, Framework
from gpu_wizard.model.build import Build

Option = tuple[Framework, Build]

_USUAL_PYTHON = 12  # 3.12: what most course material and packages support


def python_for(builds: Sequence[Build]) -> str | None:
    """The one nearest to the usual that all of them support."""
    spans = [build.python.partition("-") for build in builds]
    oldest = max(numbers(low)[1] for low, _dash, _high in spans)
    newest = min(numbers(high or low)[1] for low, _dash, high in spans)
    return f"3.{max(oldest, min(_USUAL_PYTHON, newest))}" if oldest <= newest else None


def first_agreeing(options: Sequence[Sequence[Option]], catalog: Catalog) -> list[Build] | None:
    """One build from each list."""
    if not options:
        return []
    for option in options[0]:
        rest = [[one for one in later if _agree(option, one, catalog)] for later in options[1:]]
        if all(rest) and (builds := first_agreeing(rest, catalog)) is not None:
            return [option[1], *builds]
    return None


def _agree(first: Option, second: Option, catalog: Catalog) -> bool:
    (framework, build), (other, other_build) = first, second
    vendor = catalog.vendor(build.device)
    is_same_vendor = vendor is catalog.vendor(other_build.device)
    return (
        python_for((build, other_build)) is not None
        and framework.can_share(build, other, other_build)
        and other.can_share(other_build, framework, build)
        and (not is_same_vendor or vendor.libraries_agree(build, other_build))
    )
