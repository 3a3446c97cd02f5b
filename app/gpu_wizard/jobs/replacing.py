"""What an install would change in an environment that exists, for the student to decide on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from gpu_wizard.base import _
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Catalog
from gpu_wizard.environments.changing.carry import Before
from gpu_wizard.jobs import upkeep
from gpu_wizard.jobs.job import Job
from gpu_wizard.model.environment import Environment, Member


@dataclass(frozen=True)
class Replacement:
    name: str
    lines: tuple[str, ...]
    only_adds: bool
    spare_name: str  # a free one, for keeping both


def replacements(job: Job) -> Iterator[Replacement]:
    for wanted in job.environments.values():
        present = wanted.installed()
        if not (present and present.has_been_ready and present.recipe.python):
            continue
        present = upkeep.with_members(present, job.catalog)
        pairs = list(_differences(present, wanted, job.catalog))
        if not pairs:
            continue
        lines = [
            f"{old} → {new}" if old else _("Adds {name}").format(name=new) for old, new in pairs
        ]
        if theirs := Before(wanted).theirs:
            lines.append(
                _("The packages that you added ({count}) are kept.").format(count=len(theirs))
            )
        only_adds = not any(old for old, _new in pairs)
        yield Replacement(wanted.name, tuple(lines), only_adds, _spare_name(wanted))


def _differences(old: Environment, new: Environment, catalog: Catalog) -> Iterator[tuple[str, str]]:
    def label(member: Member) -> str:
        return (
            f"{catalog.frameworks[member.framework].label(member.build)} ({member.build.variant})"
        )

    earlier = {member.framework: member for member in old.members}
    for member in new.members:
        before = earlier.get(member.framework)
        if not before or before.identity != member.identity:
            yield label(before) if before else "", label(member)
    if old.recipe.python != new.recipe.python:
        yield f"Python {old.recipe.python}", f"Python {new.recipe.python}"
    lines = {package_name(line): line for line in old.recipe.wheels}
    for line in new.asked.packages if new.asked else ():
        if line not in old.recipe.wheels:
            yield lines.get(package_name(line), ""), line
    then, now = old.recipe.project, new.recipe.project
    if now and (not then or then.folder != now.folder):
        yield then.folder if then else "", now.folder


def _spare_name(wanted: Environment) -> str:
    stem = f"{wanted.name[:40]}-{wanted.members[0].build.version}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not (wanted.home.envs / name).exists())
