"""Writes a plan's own steps as a script that needs no GPU Wizard on the computer that runs it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gpu_wizard import __version__
from gpu_wizard.base.bundled import resource
from gpu_wizard.base.i18n import _
from gpu_wizard.choose import Wish
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Options
from gpu_wizard.jobs.wsl import InstallInWsl
from gpu_wizard.model.machine import Machine
from gpu_wizard.script import environments, places, renderers, wsl
from gpu_wizard.script.preparing import preparation
from gpu_wizard.script.shells import SHELLS, Call, Comment, Line

USUAL_HOME = "~/gpu-wizard"

_A_USER_FOLDER = r"C:\Users\twenty-letters-long-"
_LONG_ENOUGH = 160  # every framework needs long paths in a home of this length


def job_to_export(options: Options, wish: Wish, machine: Machine, home: str, scratch: str) -> Job:
    """Planned in a stand-in home. Windows' long paths depend on the length of the real one."""
    stand_in = str(stand_in_home(scratch))
    if machine.long_paths is False:
        length = min(len(home.replace("~", _A_USER_FOLDER)), _LONG_ENOUGH)
        stand_in, as_long = (x.ljust(length, "_") for x in (stand_in, Path(scratch).anchor))
        if "long-paths" not in replace(options, home_folder=as_long).job(wish, machine).run.steps:
            machine = replace(machine, long_paths=None)
    return replace(options, home_folder=stand_in).job(wish, machine)


def stand_in_home(scratch: str) -> Path:
    """Its space gets it quoted wherever any home might need to."""
    return Path(scratch, "the home")


class Export:
    """Refuses at once a plan with a step that no script can do."""

    def __init__(self, job: Job) -> None:
        job.check_choice()
        self._job, self._steps = job, list(job.run.steps.values())
        self._renderers = [renderers.renderer_for(step) for step in self._steps]
        self._in_wsl = {
            step.id: Export(wsl.job_inside(step, job))
            for step in self._steps
            if isinstance(step, InstallInWsl)
        }

    def preparation(self) -> Iterator[Run]:
        """What must run here, in stand-in homes, before there is a text."""
        yield Run(preparation(self._job), self._job.home, self._job.journal.network)
        for export in self._in_wsl.values():
            yield from export.preparation()

    def steps(self) -> list[dict[str, str]]:
        return [{"id": step.id, "title": self._title(step)} for step in self._steps]

    def text(self, shell_name: str, home: str) -> str:
        job, shell = self._job, SHELLS[shell_name]
        heading = _("Written by GPU Wizard {version} for {system}. It is safe to run again.")
        about = [
            heading.format(version=__version__, system=job.journal.machine.system_name),
            *(f"{each.title}: {' '.join(each.reasons)}" for each in job.choice.selections),
        ]
        preludes = ["prelude", *["administrator"] * any(step.admin for step in self._steps)]
        parts = [
            shell.opening + "\n".join(shell.line(Comment(text)) for text in about),
            shell.home(home),
            *(resource("script", x + shell.suffix).read_text("utf-8").strip() for x in preludes),
            shell.line(Comment("---- The plan. ----")),
            *("\n".join(map(shell.line, block)) for block in self._blocks()),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _blocks(self) -> Iterator[list[Line]]:
        yield list(environments.opening(self._job))
        for step, render in zip(self._steps, self._renderers, strict=True):
            block: list[Line] = [Call("step", self._title(step))]
            if inner := self._in_wsl.get(step.id):
                block.append(Call("save", wsl.SCRIPT, text=inner.text("bash", USUAL_HOME)))
            yield [*block, *render(step, self._job)]
        yield list(environments.closing(self._job))

    def _title(self, step: Step) -> str:
        return places.without_home(step.title, self._job.home)
