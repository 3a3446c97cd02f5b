"""Really installs projects for an RTX 3060, and then loads their imports with the network cut off.

python -m tests.manual.projects HOME FOLDER...

It needs no card, so the frameworks' own proofs are left out. Each environment is then removed,
unless it has failed.
"""

import sys
import threading
from pathlib import Path

from gpu_wizard.base import WizardError
from gpu_wizard.engine.step import Stage
from gpu_wizard.environments import prove_project
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.jobs import projects
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Gpu
from gpu_wizard.model.network import Network
from gpu_wizard.project.planning.plan import Options
from tests import machines

MACHINE = machines.linux(Gpu("GeForce RTX 3060", cc="8.6"))
OFFLINE = ["unshare", "--map-root-user", "--net"]


def set_up(folder, workspace):
    plan = projects.plan(folder, Options(registries_only=True), workspace, MACHINE)
    job = Job.start(workspace, plan.spec, MACHINE)
    job.run.execute(lambda _event: None, threading.Event(), until=Stage.INSTALL)
    job.run.execute(lambda _event: None, threading.Event(), [f"verify:{plan.name}/project"])
    imports, failed = job.run.tally.verification.imports, job.run.in_state("failed")
    facts = (plan.date, plan.choice.selections[0].title, f"Python {plan.setup.python}")
    counts = f"{len(plan.packages)} packages, {len(plan.setup.parts)} built"
    loaded = f"{sum(not error for error in imports.values())} of {len(imports)} imports load"
    print(folder.name, *facts, counts, loaded, sep=", ")
    for notice in job.run.tally.notices:
        print("   ", notice)
    for step in failed:
        problem = job.run.records[step.id].problem
        print("   ", step.id, problem.message, problem.details[-1500:])
    if not failed:
        uninstall(workspace.home, plan.name)


def main(home, *folders):
    commands = prove_project.ProveProject.commands
    prove_project.ProveProject.commands = lambda step: [OFFLINE + commands(step)[0]]
    network = Network().with_origins(["makers=http://127.0.0.1:9"])
    workspace = Workspace(Home.at(home), load_catalog(), MACHINE, network=network)
    for folder in folders:
        try:
            set_up(Path(folder), workspace)
        except WizardError as error:
            print(f"{folder}: {error}")
        sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
