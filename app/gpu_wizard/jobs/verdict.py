"""A finished verification in two lines: what works where, and the details."""

from collections.abc import Sequence

from gpu_wizard.base import _
from gpu_wizard.jobs import device_table, summary
from gpu_wizard.model.build import CPU
from gpu_wizard.model.results import Verification


def headline(found: Verification) -> str:
    results = list(found.frameworks.values())
    cards = {check.gpus[0].name for check in device_table.checks(found) if check.gpus}
    card = summary.short_name(cards.pop()) if len(cards) == 1 else "GPU"
    if not results:
        return _("Your {card} passed its test").format(card=card)
    on_cpu = [result.device == CPU for result in results]
    titles = list(dict.fromkeys(result.title for result in results))
    if any(on_cpu) and not all(on_cpu):
        return _("Everything works, but some of it runs on the CPU")
    if all(on_cpu):
        one, many = _("{name} is running on the CPU"), _("Everything is running on the CPU")
    else:
        one, many = _("{name} is running on your {card}"), _("Everything is running on your {card}")
    return (one if len(titles) == 1 else many).format(name=titles[0], card=card)


def details(found: Verification, contents: Sequence[str]) -> str:
    """`contents` describes the environment, if there is just one and it is ours."""
    results = found.frameworks.values()
    versions = contents or [f"{result.title} {result.version}" for result in results]
    timed = (summary.training(result) for result in results if result.speed_up)
    loaded = _("The project’s imports load correctly") if found.imports else ""
    return " · ".join(filter(None, (*versions, loaded, next(timed, "").rstrip(".\u3002"))))
