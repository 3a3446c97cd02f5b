import sys
import threading

import pytest

from gpu_wizard.jobs import wsl
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Request, Spec
from tests import machines
from tests.common import start_job
from tests.standins.wsl import Windows, releases


@pytest.mark.long
def test_wsl_is_set_up_across_a_restart_and_runs_the_linux_plan(
    home, serve, user_folder, monkeypatch
):
    windows = Windows(user_folder, monkeypatch)
    windows.provide(python3=f'exec "{sys.base_prefix}/bin/python3" "$@"')
    monkeypatch.setattr(wsl, "PYTHON", f"3.{sys.version_info.minor}")
    monkeypatch.setattr(wsl, "PLATFORM", "linux")
    spec = Spec((Request("jax"),), python="3.13", packages=("six",), wsl=True)
    network = Network(origins={"ubuntu": serve(releases()).url})
    job = start_job(home, machines.windows(machines.RTX_4090), spec, network)
    assert (job.choice["jax"].device, job.environments) == ("cuda", {})

    job.run.execute(lambda _event: None, threading.Event())
    assert job.run.awaits_restart

    windows.restart_with_wsl()
    job.run.execute(lambda _event: None, threading.Event())
    site = user_folder / "gpu-wizard/envs/jax/lib/python3.13/site-packages"
    assert (site / "six.py").exists(), job.run.records
    # It has no card here, so the plan inside ended on the CPU, which must not count as success.
    assert job.run.records["verify:jax"].problem.cause == "wsl-libcuda"
