"""One whole job, as both fronts see it: started from a wish, or continued from the journal."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from gpu_wizard.base import files
from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _
from gpu_wizard.catalog.catalog import Build, Catalog
from gpu_wizard.choose import Request, Wish, choose
from gpu_wizard.engine.events import Record, Stage
from gpu_wizard.engine.run import Run
from gpu_wizard.environments import probes
from gpu_wizard.explain import explained
from gpu_wizard.hardware.detect import describe, detect
from gpu_wizard.hardware.nvidia.plan import SystemPlan
from gpu_wizard.jobs.plan import Targets, environments_for, plan, proving
from gpu_wizard.model.environment import environments
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.pack import Pack


@dataclass(frozen=True, kw_only=True)
class Journal:
    """What was asked, and how far it got. The plan is derived again, so it needs no format."""

    wish: Wish
    machine: Machine
    detected: bool = True  # False when a file stood in for the machine
    catalog: str | None = None
    pack: str | None = None
    packed: dict[str, tuple[Build, ...]] = field(default_factory=dict)  # for when the stick is out
    network: Network = field(default_factory=Network)
    records: dict[str, Record] = field(default_factory=dict)


class Job:
    def __init__(self, home: Home, journal: Journal) -> None:
        self.home, self.journal = home, journal
        self.pack = Pack(Path(journal.pack)) if journal.pack else None
        catalog = _catalog(journal)
        if self.pack:
            journal = self.journal = replace(journal, packed=journal.packed or self.pack.builds())
            catalog = catalog.limited_to(journal.packed)
        self.choice = choose(journal.machine, journal.wish, catalog)
        self.environments = environments_for(self.choice, home)
        machine, network = journal.machine, journal.network
        system = SystemPlan(machine, catalog, self.choice, journal.wish, home, network, self.pack)
        explain = partial(explained, machine=machine)
        self.run = Run(plan(system), home, network, journal.records, self._save, explain)

    @classmethod
    def start(cls, home: Home, journal: Journal) -> "Job":
        """A Jupyter kernel that was asked for once stays, so its package must too."""
        wanted = {request.framework for request in journal.wish.requests}
        receipts = (each.receipt() for each in environments(home) if each.name in wanted)
        if any(receipt and receipt.outside for receipt in receipts):
            journal = replace(journal, wish=replace(journal.wish, jupyter=True))
        return cls(home, journal)

    @classmethod
    def last(cls, home: Home, machine: Machine | None = None) -> "Job | None":
        """The home's last job. One that has steps left is planned for the machine as it is now."""
        journal = files.load(home.journal, Journal)
        if journal is None:
            return None
        if machine is None and journal.detected and _has_steps_left(journal):
            machine = detect(_catalog(journal))
        earlier = cls(home, journal)
        if machine is None:
            return earlier
        journal = replace(journal, machine=machine)
        if earlier.choice.driver.action == "keep":
            return cls(home, journal)
        # A driver newer than the one planned for must not change what has been downloaded.
        same = tuple(
            Request(x.framework, x.build.version) if x.build and x.device == "cuda" else asked
            for x, asked in zip(earlier.choice.selections, journal.wish.requests, strict=True)
        )
        job = cls(home, replace(journal, wish=replace(journal.wish, requests=same)))
        return cls(home, journal) if any(each.refused for each in job.choice.selections) else job

    def replanned(self, **changes: Any) -> "Job":
        job = Job(self.home, replace(self.journal, records=self.run.records, **changes))
        job.run.tally = self.run.tally
        return job

    @property
    def is_unfinished(self) -> bool:
        return _has_steps_left(self.journal) and bool(
            self.run.in_state("pending", "failed", "blocked")
        )

    def check_choice(self) -> None:
        """Refuses a wish that cannot be met as asked, or of which nothing can be installed."""
        selections = (self.pack.explained(self.choice) if self.pack else self.choice).selections
        missing = [each for each in selections if not each.build]
        is_hopeless = len(missing) == len(selections)
        if refused := [each for each in missing if each.refused or is_hopeless or self.pack]:
            raise BadInput(" ".join(reason for each in refused for reason in each.reasons))
        if self.pack:
            for name, environment in self.environments.items():
                self.pack.lock_for(name, environment.recipe)  # raises if it lacks these files
        if self.journal.wish.system_cuda and "toolkit" not in self.environments:
            raise BadInput(_("A system-wide CUDA needs the toolkit among the frameworks."))
        if self.journal.wish.system_cuda and not self.journal.machine.admin:
            raise BadInput(
                _("A system-wide CUDA needs administrator rights, which you do not have."),
                _("Leave it out: the toolkit works from its own environment."),
            )

    def check_host(self) -> None:
        planned, here = self.journal.machine.platform, describe().platform
        if planned != here:
            message = _("This plan is for {planned}, but this computer is {here}.")
            remedy = _("Add --dry-run to see the steps, or make a pack for that computer.")
            raise BadInput(message.format(planned=planned, here=here), remedy)

    def as_json(self, commands: bool = False) -> dict[str, Any]:
        return {
            "steps": self.run.as_json(commands),
            "environments": {
                name: {"python": str(each.python), "activate": str(each.activation_script)}
                for name, each in self.environments.items()
            },
            "changed": any(self.run.steps[x].stage < Stage.VERIFY for x in self.run.performed),
            "notices": self.run.tally.notices,
            "downloaded_bytes": self.run.tally.downloaded_bytes,
        }

    def _save(self, records: dict[str, Record]) -> None:
        files.save(self.home.journal, replace(self.journal, records=records))


def targets_in_home(home: Home) -> Targets:
    receipts = {each: each.receipt() for each in environments(home)}
    return {
        each.name: (each.python, receipt.device) for each, receipt in receipts.items() if receipt
    }


def targets_in_python(python: Path, home: Home, machine: Machine, catalog: Catalog) -> Targets:
    """The frameworks in any Python, each with the device that it could use on this machine."""
    ours = {name: target for name, target in targets_in_home(home).items() if target[0] == python}
    if ours:
        return ours
    names = probes.describe(python)["frameworks"]
    if not names:
        raise BadInput(
            _("{python} has none of PyTorch, TensorFlow, JAX, CuPy or Taichi.").format(
                python=python
            ),
            _("Pick another Python, or let the wizard install a framework."),
        )
    choice = choose(replace(machine, admin=True), Wish(tuple(map(Request, names))), catalog)
    return {name: (python, choice[name].device.replace("none", "cuda")) for name in names}


@contextmanager
def verification(targets: Targets, machine: Machine) -> Iterator[Run]:
    """A run that only proves things, in a scratch home, so that it leaves nothing behind."""
    with tempfile.TemporaryDirectory(prefix="gpu-wizard-", ignore_cleanup_errors=True) as scratch:
        check_gpu = not targets and bool(machine.nvidia_gpus)
        yield Run(
            list(proving(targets, check_gpu=check_gpu)),
            Home.at(scratch),
            Network(),
            explain=partial(explained, machine=machine),
        )


def _has_steps_left(journal: Journal) -> bool:
    return any(record.state != "done" for record in journal.records.values())


def _catalog(journal: Journal) -> Catalog:
    return Catalog(Path(journal.catalog) if journal.catalog else None)
