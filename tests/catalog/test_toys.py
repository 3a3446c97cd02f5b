"""A new framework and a new vendor each take one module and some data, and no other change."""

import threading
from pathlib import Path

import pytest

from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.hardware.vendors import VENDORS
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.machine import Gpu
from tests import machines
from tests.catalog.toy_framework import Abacus
from tests.catalog.toy_vendor import Acme
from tests.common import said

TOYS = Catalog((*FRAMEWORKS, Abacus()), (*VENDORS, Acme()), Path(__file__).with_name("toys.toml"))
ACME = machines.linux(Gpu("Acme 2", "ac3e:0002"), driver=None)


def job_for(home, machine, *words):
    return Job.start(Workspace(home, TOYS, machine), parse_spec(words, TOYS), machine)


@pytest.mark.parametrize(
    ("machine", "variant"),
    [
        (ACME, "beads"),
        (machines.linux(Gpu("Acme 1", "ac3e:0001"), driver=None), "cpu"),
        (machines.linux(machines.RTX_4090), "cu126"),
        (machines.linux(), "cpu"),
    ],
)
def test_the_build_follows_the_card(home, machine, variant):
    recipe = job_for(home, machine, "Suanpan").choice["abacus"].recipe
    assert recipe.wheels == (f"abacus-{variant}==2.0.0",)


def test_they_are_planned_beside_a_known_framework(home):
    job = job_for(home, ACME, "abacus", "torch")
    steps = job.run.steps
    assert "using Beads" in said(job.choice["abacus"].reasons, "result")
    own = [step.kind for step in steps.values() if step.environment == job.environments["abacus"]]
    assert own == ["resolve", "download", "create", "install", "configure", "verify"]
    assert steps["configure:abacus"].activation().values == {"ABACUS_DEVICE": "beads"}
    assert steps["verify:abacus"].needs == ("configure:abacus", "oil")
    assert steps["verify:torch"].needs == ("configure:torch",)


def test_their_job_is_stored_and_continued(home):
    job = job_for(home, ACME, "abacus")
    job.run.execute(lambda _event: None, threading.Event(), only=["oil"])
    again = Job.last(Workspace(home, TOYS))
    assert (again.choice, again.run.records["oil"].state) == (job.choice, "done")
