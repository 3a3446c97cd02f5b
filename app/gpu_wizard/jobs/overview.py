"""Each environment as a returning student sees it: what it holds, and how it stands."""

from dataclasses import dataclass
from datetime import date

from gpu_wizard.base import _
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Catalog
from gpu_wizard.environments.changing.carry import Before
from gpu_wizard.environments.changing.change import can_undo
from gpu_wizard.jobs import states, summary, upkeep
from gpu_wizard.model import settings
from gpu_wizard.model.build import CPU
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine


@dataclass(frozen=True)
class Overview:
    environment: Environment
    state: states.State
    status: str  # the state, in a few words
    can_undo: bool
    could_use_gpu: bool


def overviews(home: Home, machine: Machine, catalog: Catalog) -> list[Overview]:
    found = []
    for made in upkeep.described(home, catalog):
        state = states.state_of(made, machine, catalog)
        status = _last_test(made) if state.word == "ok" else state.label
        could_use_gpu = state.word != "broken" and bool(states.gpu_offer(made, machine, catalog))
        found.append(Overview(made, state, status, can_undo(made), could_use_gpu))
    return found


def missing_home(home: Home) -> str:
    """A sentence, if the folder with the student's environments has gone."""
    message = _("Your environments are in {path}, which cannot be found.")
    return message.format(path=home.root) if settings.is_missing(home) else ""


def contents(made: Environment, catalog: Catalog) -> list[str]:
    """Such as PyTorch 2.7.1, CUDA 12.8, Python 3.12."""
    titles = [catalog.frameworks[one.framework].label(one.build) for one in made.members]
    titles += dict.fromkeys(summary.device_title(one.build, catalog) for one in made.members)
    return [*titles, f"Python {made.recipe.python}"] if made.recipe.python else titles


def takes_packages(made: Environment, catalog: Catalog) -> bool:
    return any(catalog.installer_of(one.framework, one.build).importable for one in made.members)


def added_packages(made: Environment) -> tuple[str, ...]:
    """The student's own. It reads every conda record, which takes far longer than the state."""
    asked = map(package_name, made.asked.packages if made.asked else ())
    return tuple(sorted({*asked, *(package.name for package in Before(made).theirs)}))


def _last_test(made: Environment) -> str:
    on_gpu = any(member.build.device != CPU for member in made.members)
    day = date.fromtimestamp(made.proof_file.stat().st_mtime)
    text = _("{device} checked today") if day == date.today() else _("{device} checked on {date}")
    return text.format(device="GPU" if on_gpu else "CPU", date=day.isoformat())
