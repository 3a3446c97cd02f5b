"""One whole job, as both fronts see it: started from a spec, or continued from the journal."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs

from gpu_wizard.base import BadInput, _, files
from gpu_wizard.catalog import Catalog, PlanInputs
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Stage
from gpu_wizard.environments.prove import Probe
from gpu_wizard.explain import explained
from gpu_wizard.hardware.detect import describe, detect
from gpu_wizard.jobs import agreed, keeping_gpu, passwords, remembered
from gpu_wizard.jobs.changes import Changes
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.jobs.plan import environments_for, plan
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model import learned
from gpu_wizard.model.environment import Environment, find
from gpu_wizard.model.home import Home
from gpu_wizard.model.journal import CourseNote, Journal, Record
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Spec


class Job:
    def __init__(self, home: Home, catalog: Catalog, journal: Journal) -> None:
        assert journal.choice
        self.home, self.catalog, self.journal, self.choice = home, catalog, journal, journal.choice
        self.pack = Pack(Path(journal.pack), catalog) if journal.pack else None
        self.environments = environments_for(self.choice, catalog, home, journal.asked)
        machine, network = journal.machine, journal.network
        inputs = PlanInputs(machine, catalog, self.choice, journal.spec, home, network)
        steps = plan(inputs, self.pack, journal.asked)
        explain = partial(explained, machine=machine, catalog=catalog)
        self.changes = Changes(steps, home, catalog)
        self.run = Run(steps, home, network, journal.records, self._save, explain, self.changes)

    @classmethod
    def start(cls, workspace: Workspace, spec: Spec, machine: Machine) -> "Job":
        home, catalog, pack = workspace.home, workspace.catalog, workspace.pack
        spec, asked = remembered.completed(spec, workspace, machine)
        journal = Journal(
            spec=spec,
            asked=asked,
            machine=machine,
            choice=workspace.choose(machine, spec),
            detected=workspace.given_machine is None,
            catalog=str(catalog.file) if catalog.file else None,
            pack=str(pack.folder) if pack else None,
            packed=pack.builds() if pack else {},
            network=workspace.network,
            course=workspace.course.name if workspace.course else "",
        )
        return cls(home, catalog, journal)

    @classmethod
    def last(cls, workspace: Workspace) -> "Job | None":
        """The home's last job, with the builds that were agreed, on the machine as it is now."""
        home, catalog, machine = workspace.home, workspace.catalog, workspace.given_machine
        journal = files.load(home.journal, Journal)
        if journal and journal.catalog and not catalog.file:
            catalog = load_catalog(Path(journal.catalog)).knowing(learned.load(home))
        if journal is None or not agreed.is_sound(journal, catalog):
            return None
        if machine is None and journal.detected and journal.has_steps_left:
            machine = detect(catalog)
        journal = passwords.restored(journal, home)
        choice = journal.choice or agreed.recovered(journal, catalog, home)
        journal = structs.replace(journal, choice=choice, machine=machine or journal.machine)
        return cls(home, catalog, agreed.refreshed(journal, catalog))

    def replanned(self) -> "Job":
        """With titles and reasons in the present language."""
        journal = structs.replace(self.journal, records=self.run.records, network=self.run.network)
        job = Job(self.home, self.catalog, agreed.refreshed(journal, self.catalog))
        job.run.tally = self.run.tally
        return job

    @property
    def is_unfinished(self) -> bool:
        due = self.run.in_state("pending", "failed", "blocked")
        return self.journal.has_steps_left and bool(due)

    @property
    def ready(self) -> list[Environment]:
        """The environments whose frameworks have proved themselves."""
        proofs = (step for step in self.run.steps.values() if isinstance(step, Probe))
        unproven = {
            step.environment for step in proofs if self.run.records[step.id].state != "done"
        }
        return [made for made in self.environments.values() if made not in unproven]

    def discard(self) -> None:
        """Takes back what is half done, and no longer offers to continue. Downloads stay."""
        self.changes.abandon()
        if self.home.journal.exists():
            with self.home.locked():
                files.remove(self.home.journal)
                passwords.forget(self.home)

    def check_choice(self) -> None:
        """Refuses a spec that cannot be met as asked, or of which nothing can be installed."""
        missing = [chosen for chosen in self.choice.selections if not chosen.build]
        is_hopeless = not any(self.choice.builds)
        # An environment must not lose a framework because that cannot run today.
        spec, is_strict = self.journal.spec, is_hopeless or self.pack
        refused = [
            one
            for one in missing
            if one.refused or is_strict or one.environment in self.environments
        ]
        if refused:
            said = dict.fromkeys(reason.text for chosen in refused for reason in chosen.reasons)
            is_remembered = any(one.nearest and self._is_held(one.environment) for one in refused)
            hint = _(
                "The versions you asked for earlier still apply. "
                "Add --upgrade to allow other versions."
            )
            raise BadInput(" ".join(said), hint if is_remembered and not spec.upgrade else "")
        made = self.environments.values()
        keeping_gpu.check(made, spec, self.journal.machine, self.catalog)
        if self.pack:
            for environment in made:  # raises if it lacks these files
                self.pack.lock_for(environment)
        if not spec.system_cuda:
            return
        members = (member for environment in made for member in environment.members)
        if not any(self.catalog.frameworks[one.framework].system_wide for one in members):
            raise BadInput(
                _("To install CUDA for the whole system, also choose the CUDA Toolkit (“toolkit”).")
            )
        if not self.journal.machine.admin:
            message = _(
                "Installing CUDA for the whole system needs administrator rights, "
                "which you do not have."
            )
            raise BadInput(
                message,
                _(
                    "You can leave this option out. "
                    "The toolkit also works from its own environment."
                ),
            )

    def _is_held(self, name: str) -> bool:
        """Whether this job asks for a version, or a Python, that an earlier one asked for."""
        made, now = find(self.home, name), self.journal.spec.asked_of(name)
        if not (made and made.asked):
            return False
        same = set(map(str, made.asked.requests)) & {
            str(one) for one in now.requests if one.version
        }
        return bool(same) or bool(now.python and now.python == made.asked.python)

    def check_host(self) -> None:
        planned, here = self.journal.machine.platform, describe().platform
        if planned != here:
            message = _("This plan is for {planned}, but this computer is {here}.")
            remedy = _(
                "Add --dry-run to preview the steps, or make an offline pack for that computer."
            )
            raise BadInput(message.format(planned=planned, here=here), remedy)
        self.home.check_usable(self.environments)

    def as_json(self, commands: bool = False) -> dict[str, Any]:
        run = self.run
        return {
            "steps": run.as_json(commands),
            "environments": {
                name: {"python": str(made.python), "activate": str(made.activation_script)}
                for name, made in self.environments.items()
            },
            "changed": any(run.steps[step_id].stage < Stage.VERIFY for step_id in run.performed),
            "changes": list(map(vars, self.changes.differences)),
            "notices": run.tally.notices,
            "downloaded_bytes": run.tally.downloaded_bytes,
        }

    def _save(self, records: dict[str, Record]) -> None:
        journal = structs.replace(self.journal, records=records, network=self.run.network)
        passwords.save_apart(journal, self.home)
        learned.keep(self.home, self.catalog.learned_for(self.choice))
        note = CourseNote(journal.course, tuple(self.environments))
        if journal.course and files.load(self.home.course_note, CourseNote) != note:
            files.save(self.home.course_note, note)
