"""Writes a plan's own steps as a script that needs no GPU Wizard on the computer that runs it."""

import hashlib
import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from msgspec import structs

from gpu_wizard import __version__
from gpu_wizard.base import _, files, resource
from gpu_wizard.base.actions import Action, Call, Write
from gpu_wizard.engine.privileged import Elevate
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.fetch import fetch_in_script
from gpu_wizard.environments.install import CreateEnvironment
from gpu_wizard.hardware.windows_parts import needs_long_paths
from gpu_wizard.jobs import wsl
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.choice import sentences
from gpu_wizard.model.home import Home
from gpu_wizard.model.journal import Record
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Spec
from gpu_wizard.script import preparing
from gpu_wizard.script.shells import SHELLS, Shell

USUAL_HOME = "~/gpu-wizard"
_A_USER_FOLDER = r"C:\Users\twenty-letters-long-"
_LONG_ENOUGH = 160  # every framework needs long paths in a home of this length


def job_to_export(workspace: Workspace, spec: Spec, machine: Machine, home: str) -> Job:
    """Planned inside the workspace's scratch home. Windows' long paths depend on the real one."""
    stand_in = str(workspace.home.root / "the home")
    if machine.long_paths is False:
        length = min(len(home.replace("~", _A_USER_FOLDER)), _LONG_ENOUGH)
        stand_in, as_long = stand_in.ljust(length, "_"), Home(Path("_" * length))
        choice = workspace.choose(machine, spec)
        if not needs_long_paths(choice, machine, as_long, workspace.catalog):
            machine = replace(machine, long_paths=None)
    return Job.start(replace(workspace, home=Home.at(stand_in)), spec, machine)


class Export:
    def __init__(self, job: Job) -> None:
        job.check_choice()
        self._job, self._steps = job, list(job.run.steps.values())
        self._in_wsl = {}
        for step in self._steps:
            if type(step).script is Step.script:  # refuses before anything is fetched
                step.script(Network())
            if isinstance(step, wsl.InstallInWsl):
                self._in_wsl[step.id] = Export(_job_inside(step, job))

    def preparation(self) -> Iterator[Run]:
        """What must run here, in stand-in homes, before there is a text."""
        yield Run(preparing.steps(self._steps), self._job.home, self._job.journal.network)
        for export in self._in_wsl.values():
            yield from export.preparation()

    def steps(self) -> list[dict[str, str]]:
        home = re.escape(str(self._job.home.root)) + r"[\\/]?"
        return [{"id": step.id, "title": re.sub(home, "", step.title)} for step in self._steps]

    def text(self, shell_name: str, home: str) -> str:
        job, shell = self._job, SHELLS[shell_name](self._job.home.root)
        heading = _("Written by GPU Wizard {version} for {system}. It is safe to run again.")
        about = [heading.format(version=__version__, system=job.journal.machine.system_name)]
        for chosen in job.choice.selections:
            about.append(f"{chosen.title}: {' '.join(sentences(chosen.reasons))}")
        preludes = ["prelude"]
        if any(step.admin for step in self._steps):
            preludes.append("administrator")
        blocks = list(self._blocks(shell))  # first, since the opening carries the edits they use
        parts = [shell.opening + "\n".join("# " + " ".join(line.split()) for line in about)]
        parts.append(shell.home(home))
        for name in preludes:
            parts.append(resource("script", name + shell.suffix).read_text("utf-8").strip())
        parts += ["# ---- The plan. ----", shell.spell(self._opening(shell.edit_modules)), *blocks]
        return "\n\n".join(parts) + "\n"

    def _opening(self, edit_modules: Mapping[Path, ModuleType]) -> Iterator[Action]:
        job = self._job
        yield Call("begin", [job.journal.machine.platform])
        yield Call("set_variables", list(map("=".join, job.home.variables().items())))
        for environment in job.environments.values():
            hashes = sorted(file.sha256 or "" for file in environment.required_lock().artifacts)
            digest = hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:16]
            yield Call("claim", [environment.prefix, digest])
        for path, module in edit_modules.items():
            yield Write(path, inspect.getsource(module))
        if job.environments:  # there are none where everything goes into WSL
            yield fetch_in_script("micromamba", preparing.micromamba(job.home), job.journal.network)
            yield Call("unpack_micromamba")

    def _blocks(self, shell: Shell) -> Iterator[str]:
        network = self._job.journal.network.without_secrets()
        # An edit runs in an environment's Python, so the first one may have to be created early.
        creations = (step for step in self._steps if isinstance(step, CreateEnvironment))
        uncreated = next(creations, None)
        for step, listed in zip(self._steps, self.steps(), strict=True):
            lines = [shell.spell([Call("step", [listed["title"]])])]
            if inner := self._in_wsl.get(step.id):
                lines.append(shell.spell([Write(wsl.SCRIPT, inner.text("bash", USUAL_HOME))]))
            own = shell.spell(step.script(network), as_root=isinstance(step, Elevate))
            if step is uncreated:
                uncreated = None
            elif uncreated and shell.edit_modules:
                lines.append(shell.spell(uncreated.script(network)))
                uncreated = None
            yield "\n".join(filter(None, [*lines, own]))
        yield shell.spell(self._records())
        if pythons := [Call("say", [made.python]) for made in self._job.environments.values()]:
            yield shell.spell([Call("step", [_("Ready. Use this Python:")]), *pythons])

    def _records(self) -> Iterator[Action]:
        """So that GPU Wizard, if it ever comes to that computer, knows what is done."""
        for step in self._steps:
            if isinstance(step, CreateEnvironment):
                yield from step.script_ending()
        journal, records = self._job.journal, {step.id: Record("done") for step in self._steps}
        machine = replace(journal.machine, disks=(), software=())  # those name the user's folders
        network = journal.network.without_secrets()
        told = structs.replace(
            journal, records=records, machine=machine, network=network, catalog=None, pack=None
        )
        yield Write(self._job.home.journal, files.document_text(told))


def _job_inside(step: wsl.InstallInWsl, job: Job) -> Job:
    """Planned for the driver that Windows will have by then."""
    driver = job.choice.driver
    ubuntu = replace(job.journal.machine.inside_wsl(), long_paths=None, vc_runtime=None)
    if driver.action != "keep":
        ubuntu = replace(ubuntu, driver=f"{driver.target}.999", driver_fault=None)
    home = Home.at(f"{job.home.root} of {step.selection.environment} in WSL")
    return Job.start(Workspace(home, job.catalog, network=job.journal.network), step.spec, ubuntu)
