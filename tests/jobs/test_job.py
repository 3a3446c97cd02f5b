"""A continued job installs what was agreed, and an environment has a name of its own."""

import json
import threading
from dataclasses import replace

import pytest

from gpu_wizard.base import files, i18n
from gpu_wizard.choose import choose
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.verifying import targets_in_home
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.spec import Request, Spec
from tests import machines
from tests.common import CATALOG, said, spec_of, start_job

DESKTOP = machines.linux(machines.RTX_4090)
NEWER = """
[[torch]]
version = "9.0.0"
python = "3.10-3.14"
builds = [{ variant = "cu130", on = ["linux-64"], cuda = "13.0", kernels = "8.0" }]

[[torch]]"""


def stored(job):
    job.run.execute(lambda _event: None, threading.Event(), only=[])
    return job


@pytest.fixture
def newer(tmp_path):
    path = tmp_path / "newer.toml"
    path.write_text(CATALOG.file.read_text("utf-8").replace("\n[[torch]]", NEWER, 1), "utf-8")
    assert choose(DESKTOP, spec_of(["torch"]), load_catalog(path))["torch"].build.version == "9.0.0"
    return load_catalog(path)


@pytest.mark.parametrize("driver_before", ["580.95.05", None])
def test_a_newer_catalog_does_not_change_what_was_agreed(home, newer, driver_before):
    agreed = stored(start_job(home, replace(DESKTOP, driver=driver_before), spec_of(["torch"])))
    continued = Job.last(Workspace(home, newer, DESKTOP))
    assert continued.choice.selections == agreed.choice.selections
    assert continued.run.steps["install:torch"].title == "Install PyTorch 2.16.0"
    assert "driver" not in continued.run.steps


def test_a_run_of_the_first_release_is_kept_to_its_lock(home, newer):
    job = stored(start_job(home, DESKTOP, spec_of(["torch"]), given=True))
    environment = job.environments["torch"]
    files.save(environment.lock_file, Lock(environment.recipe, ()))
    document = json.loads(home.journal.read_text())
    del document["choice"]
    document["records"]["resolve:torch"]["state"] = "done"
    home.journal.write_text(json.dumps(document))
    continued = Job.last(Workspace(home, newer))
    assert continued.choice.builds == job.choice.builds
    assert continued.run.records["resolve:torch"].state == "done"


def test_the_stored_reasons_follow_the_language(home):
    stored(start_job(home, DESKTOP, spec_of(["torch"]), given=True))
    i18n.set_language("zh_CN")
    assert "驱动" in said(Job.last(Workspace(home, CATALOG)).choice.driver.reasons)


def test_one_framework_can_fill_two_environments(home):
    requests = (Request("torch", "2.1", environment="vision"), Request("torch", environment="nlp"))
    stored(start_job(home, DESKTOP, Spec(requests), given=True))
    steps = Job.last(Workspace(home, CATALOG)).run.steps
    wheels = [steps[f"install:{name}"].environment.recipe.wheels[0] for name in ("vision", "nlp")]
    assert wheels == ["torch==2.1.2", "torch==2.16.0"]
    assert steps["verify:nlp"].commands()[0][::2] == [str(home.envs / "nlp/bin/python"), "torch"]
    made = steps["create:nlp"].environment
    made.note(members=made.members)
    (target,) = targets_in_home(Workspace(home, CATALOG))
    assert (target.environment.name, target.framework.name) == ("nlp", "torch")


def test_a_catalog_file_counts_for_the_pci_table_too(cli, driver, tmp_path):
    driver(nvml="nvmlDeviceGetCudaComputeCapability:3")
    (tmp_path / "pci.toml").write_text('format = 1\npci = { "8.6" = "2335" }')
    assert (
        cli("detect", "--json", "--catalog", tmp_path / "pci.toml").json["gpus"][0]["cc"] == "8.6"
    )
